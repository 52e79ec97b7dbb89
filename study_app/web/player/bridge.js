// The Streamlit component. It runs again with each reply, and hands it to connection.js.
export default function ({ data, setTriggerValue }) {
  window.studyBridge = { send: (request) => setTriggerValue("request", request) };
  const reply = JSON.parse(new TextDecoder().decode(data));
  window.dispatchEvent(new CustomEvent("study-reply", { detail: reply }));
}
