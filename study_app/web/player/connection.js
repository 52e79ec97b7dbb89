// Requests to the server. Streamlit drops what is sent while its socket is down, so each request
// is sent again until its reply comes. The server stores a repeated answer once.

const CONNECT_WAIT_MS = 15_000;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 8000;
// By its link, so that two people with different recruiter ids can share a browser.
const STORAGE_KEY = `osf-study ${location.pathname}${location.search}`;
const isPreview = new URLSearchParams(location.search).has("preview");

function randomHex(bytes) {
  const numbers = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(numbers, (number) => number.toString(16).padStart(2, "0")).join("");
}

function withStorage(use) {
  try {
    return isPreview ? null : use(localStorage);
  } catch {
    return null; // Storage may be blocked. A reload then still resumes, from the tab's history.
  }
}

// The token is in no address, so a copied link never passes a session on.
const token =
  history.state?.token ?? withStorage((storage) => storage.getItem(STORAGE_KEY)) ?? randomHex(16);
history.replaceState({ token }, "");

/** Whether a new tab in this browser should find this session. */
export function rememberSession(remember) {
  withStorage((storage) => {
    if (remember) storage.setItem(STORAGE_KEY, token);
    else if (storage.getItem(STORAGE_KEY) === token) storage.removeItem(STORAGE_KEY);
  });
}

/** Resolves with the reply. `onDelay` is called while none has come in good time. */
export function request(message, onDelay) {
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
    function receive({ detail: reply }) {
      if (!sent) return send();
      if (reply?.id !== id) return;
      if (reply.retry) return onDelay();
      clearTimeout(timer);
      listening.abort();
      resolve(reply);
    }
    window.addEventListener("study-reply", receive, { signal: listening.signal });
    send();
  });
}
