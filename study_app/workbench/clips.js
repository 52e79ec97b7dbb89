// The cues under a clip's panels. Streamlit calls this again whenever the data change.
const TICK_MILLISECONDS = 50;
const timers = new WeakMap();

function nearestVideo(element) {
  return element && (element.querySelector("video") ?? nearestVideo(element.parentElement));
}

// Streamlit's own autoplay is spent by a video's first render, even one that React throws away.
function startOnce(video) {
  if (video.paused && video.played.length === 0) video.play().catch(() => {});
}

export default function ({ data, parentElement: root }) {
  const row = Object.assign(document.createElement("div"), { className: "cues" });
  const lines = data.panels.map(() => Object.assign(document.createElement("div"), { dir: "auto" }));
  row.append(...lines);
  root.querySelector(".cues")?.remove();
  root.append(row);

  // The video is looked for each time, as Streamlit may draw it later or replace it.
  function update() {
    const video = nearestVideo(root.host);
    if (data.autoplay && video) startOnce(video);
    const time = data.stillAt ?? video?.currentTime ?? 0;
    data.panels.forEach((cues, panel) => {
      const text = cues.findLast((cue) => cue.start <= time)?.text ?? "";
      if (lines[panel].textContent !== text) lines[panel].textContent = text;
    });
  }

  clearInterval(timers.get(root));
  update();
  const timer = setInterval(update, TICK_MILLISECONDS);
  timers.set(root, timer);
  return () => clearInterval(timer); // This call's own: Streamlit may clean up after the next.
}
