// Requests to the server. Streamlit drops what is sent while its socket is down, so each request
// is sent again until its reply comes. The server stores a repeated answer once.

import { randomHex, token } from "./memory.js";

const CONNECT_WAIT_MS = 15_000;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 8000;

/**
 * Resolves with the reply, or with null once `cancel` aborts. `onDelay` is called while no reply
 * has come in good time.
 */
export function request(message, onDelay, cancel) {
  const id = randomHex(8);
  const listening = new AbortController();
  let wait = FIRST_WAIT_MS;
  let timer;
  let sent = 0;

  function send() {
    clearTimeout(timer);
    if (!window.studyBridge) {
      timer = setTimeout(onDelay, CONNECT_WAIT_MS);
      return;
    }
    window.studyBridge.send({ ...message, id, token, query: location.search, sent: ++sent });
    timer = setTimeout(() => {
      onDelay();
      // A new request cancels the server's reply to the last, so leave a slow server more time.
      wait = Math.min(wait * 1.5, LONGEST_WAIT_MS);
      send();
    }, wait);
  }

  return new Promise((resolve) => {
    function finish(reply) {
      clearTimeout(timer);
      listening.abort();
      resolve(reply);
    }
    function receive({ detail: reply }) {
      if (!sent) return send();
      if (reply?.id !== id) return;
      if (reply.retry) onDelay();
      else finish(reply);
    }
    window.addEventListener("study-reply", receive, { signal: listening.signal });
    cancel?.addEventListener("abort", () => finish(null), { signal: listening.signal });
    if (message.action === "open") fetchPage(message).then((reply) => reply?.page && finish(reply));
    send();
  });
}

/** Opening stores nothing, so it need not wait for Streamlit's script. If it fails, the socket serves. */
function fetchPage(message) {
  const body = new URLSearchParams({ ...message, token, query: location.search });
  return fetch("open", { method: "POST", body }).then((response) => response.json()).catch(() => null);
}
