// The cues under a clip's panels. Streamlit calls this again whenever the data change.
const TICK_MILLISECONDS = 50;
const timers = new WeakMap();

function nearestVideo(element) {
  return element && (element.querySelector("video") ?? nearestVideo(element.parentElement));
}

export default function ({ data, parentElement: root }) {
  const row = Object.assign(document.createElement("div"), { className: "cues" });
  const lines = data.panels.map(() => Object.assign(document.createElement("div"), { dir: "auto" }));
  row.append(...lines);
  root.querySelector(".cues")?.remove();
  root.append(row);

  // The video is looked for each time, as Streamlit may draw it later or replace it.
  function update() {
    const time = data.stillAt ?? nearestVideo(root.host)?.currentTime ?? 0;
    data.panels.forEach((cues, panel) => {
      const text = cues.findLast((cue) => cue.start <= time)?.text ?? "";
      if (lines[panel].textContent !== text) lines[panel].textContent = text;
    });
  }

  const stop = () => clearInterval(timers.get(root));
  stop();
  update();
  timers.set(root, setInterval(update, TICK_MILLISECONDS));
  return stop;
}
