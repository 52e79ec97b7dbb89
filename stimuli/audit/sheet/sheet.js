// Browsers allow only so many players at once, so clips load while they are near the screen.
const nearby = new IntersectionObserver((entries) => {
  for (const { target: video, isIntersecting } of entries) {
    if (isIntersecting) video.src = video.dataset.src;
    else video.removeAttribute("src");
    video.load();
  }
}, { rootMargin: "600px" });

for (const figure of document.querySelectorAll("figure")) {
  const video = figure.querySelector("video");
  nearby.observe(video);
  // A clip waits on its most telling picture, and plays from the start.
  video.addEventListener("play", () => { video.currentTime = 0; }, { once: true });
  // The browser's controls would cover the bottom of the game, so they wait for a click.
  const start = () => { if (!video.controls) { video.play(); setTimeout(() => { video.controls = true; }); } };
  video.addEventListener("click", start);
  video.addEventListener("keydown", (event) => { if (event.key === "Enter") start(); });
  video.addEventListener("timeupdate", () => {
    if (!video.readyState) return;
    for (const panel of figure.querySelector(".cues").children) {
      const cues = [...panel.children];
      const current = cues.findLast((cue) => cue.dataset.start <= video.currentTime);
      for (const cue of cues) cue.hidden = cue !== current;
    }
  });
}
