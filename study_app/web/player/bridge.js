// The Streamlit component. It runs again with each reply, and hands it to connection.js.
export default function ({ data, setTriggerValue }) {
  window.studyBridge = { send: (request) => setTriggerValue("request", request) };
  window.dispatchEvent(new CustomEvent("study-reply", { detail: data }));
}
