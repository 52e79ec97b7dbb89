// Browsers allow only so many players at once, so there is one, which takes a picture's place.
const video = Object.assign(document.createElement("video"), { controls: true, muted: true, playsInline: true });
let replaced;

for (const picture of document.querySelectorAll("[data-clip]")) {
  picture.addEventListener("click", () => {
    if (replaced) replaced.hidden = false;
    replaced = picture;
    picture.hidden = true;
    picture.after(video);
    video.poster = picture.querySelector("img").src;
    video.src = picture.dataset.clip;
    video.focus();
    video.play();
  });
}

video.addEventListener("timeupdate", () => {
  for (const panel of video.parentElement.querySelector(".cues").children) {
    const cues = [...panel.children];
    const current = cues.findLast((cue) => cue.dataset.start <= video.currentTime);
    for (const cue of cues) cue.hidden = cue !== current;
  }
});
