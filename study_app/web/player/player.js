// The one player of every clip. It draws all the words around the picture, and knows what was seen.

import { loadClip } from "./clips.js";
import { button, element, say } from "./elements.js";

const UNSEEN_ALLOWANCE_SECONDS = 0.25;
const START_DELAY_MS = 400;

export class Player {
  watchSeconds = 0;
  replays = 0;
  watched = false;

  #clip;
  #onWatched;
  #counted = 0;
  #loading = 0;
  #video = element("video", { muted: true, playsInline: true, disablePictureInPicture: true });
  #labels = element("div.panels.labels");
  #cues = element("div.panels.cues");
  #markers = element("div.markers");
  #message = element("p");
  #retry = button(".primary", say("player.retry"), () => this.#load(true));
  #cover = element("div.cover", { role: "status" }, this.#message, this.#retry);
  #toggle = button(".toggle", say("player.play"), () => this.#playOrPause());
  #replay = button("", say("player.replay"), () => this.#playFromStart());
  #scrub = element("input", { type: "range", max: 100, value: 0, "aria-label": say("player.position") });

  /** `onWatched` is called once, when a clip has been on the screen from start to end. */
  constructor(signal, onWatched) {
    const video = this.#video;
    this.#onWatched = onWatched;
    const timeline = element("div.timeline", {}, this.#scrub, this.#markers);
    this.element = element(
      "div.player",
      { role: "group", "aria-label": say("player.clip") },
      this.#labels,
      element("div.picture", {}, video, this.#cover),
      this.#cues,
      element("div.controls", {}, this.#toggle, this.#replay, timeline),
    );
    const on = (target, type, handle) => target.addEventListener(type, handle, { signal });
    on(video, "play", () => this.#drawEachFrame());
    on(video, "playing", () => (this.#cover.hidden = true));
    on(video, "pause", () => this.#draw());
    on(video, "timeupdate", () => this.#draw());
    on(video, "ended", () => this.#ended());
    on(video, "error", () => this.#showCover("player.failed"));
    on(video, "click", () => this.#playOrPause());
    // The browser's own menu would offer to speed the clip up.
    on(video, "contextmenu", (event) => event.preventDefault());
    on(this.#scrub, "input", () => this.#seek((this.#scrub.value / 100) * video.duration));
    // What plays in a hidden tab is not seen.
    on(document, "visibilitychange", () => document.hidden && video.pause());
    signal.addEventListener("abort", () => this.#unload());
  }

  show(clip, autoplay = true) {
    this.#clip = { ...clip, autoplay };
    this.element.style.setProperty("--aspect", clip.aspect);
    this.element.style.setProperty("--widest", clip.widest);
    this.element.style.setProperty("--panels", clip.panels.length);
    this.#labels.replaceChildren(...clip.panels.map((text) => element("div", {}, text)));
    this.#cues.replaceChildren(...clip.panels.map(() => element("div")));
    this.#markers.replaceChildren(...clip.markers.map((marker, n) => this.#marker(marker, n)));
    this.#load(false);
  }

  #marker({ text, start, end }, number) {
    const marker = element(number ? "div.marker.later" : "div.marker", {}, element("span", {}, text));
    marker.style.left = `${(100 * start) / this.#clip.seconds}%`;
    marker.style.width = `${(100 * (end - start)) / this.#clip.seconds}%`;
    return marker;
  }

  async #load(retrying) {
    this.#unload();
    const turn = this.#loading;
    this.#showCover("player.loading");
    try {
      const blob = await loadClip(this.#clip.url, retrying);
      if (turn !== this.#loading) return;
      this.#video.src = URL.createObjectURL(blob);
    } catch {
      if (turn === this.#loading) this.#showCover("player.failed");
      return;
    }
    this.#cover.hidden = true;
    this.#enableControls(true);
    if (retrying) this.#toggle.focus();
    if (!(this.#clip.autoplay || retrying)) return;
    // A moment on the first frame lets the eye find the picture.
    setTimeout(() => {
      const untouched = turn === this.#loading && !this.#video.played.length;
      if (untouched && !document.hidden) this.#play();
    }, START_DELAY_MS);
  }

  #unload() {
    this.#loading += 1;
    this.#counted = 0;
    URL.revokeObjectURL(this.#video.src);
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  #showCover(key) {
    const blocked = key === "player.blocked";
    this.#message.textContent = say(key);
    this.#retry.hidden = key === "player.loading";
    this.#retry.textContent = say(blocked ? "player.play" : "player.retry");
    // Only a play() inside the click itself gets past a browser that blocks autoplay.
    this.#retry.onclick = () => (blocked ? this.#play() : this.#load(true));
    this.#cover.hidden = false;
    this.#enableControls(blocked);
  }

  #enableControls(enabled) {
    for (const control of [this.#toggle, this.#replay, this.#scrub]) control.disabled = !enabled;
  }

  #play() {
    this.#video.play().catch((error) => {
      if (error.name === "NotAllowedError") this.#showCover("player.blocked");
      else if (error.name !== "AbortError") this.#showCover("player.failed");
    });
  }

  #playOrPause() {
    if (this.#video.ended) this.#playFromStart();
    else if (this.#video.paused) this.#play();
    else this.#video.pause();
  }

  #playFromStart() {
    if (this.#video.played.length) this.replays += 1;
    this.#seek(0);
    this.#play();
  }

  #seek(seconds) {
    if (!Number.isFinite(seconds)) return;
    this.#countWatching();
    this.#video.currentTime = this.#counted = seconds;
    this.#draw();
  }

  #countWatching() {
    const now = this.#video.currentTime;
    if (!this.#video.seeking) this.watchSeconds += Math.max(0, now - this.#counted);
    this.#counted = now;
  }

  #ended() {
    const { played, duration, videoWidth } = this.#video;
    this.#draw();
    if (!videoWidth) return this.#showCover("player.failed");
    let seen = 0;
    for (let range = 0; range < played.length; range++) {
      seen += played.end(range) - played.start(range);
    }
    if (!this.watched && seen >= duration - UNSEEN_ALLOWANCE_SECONDS) {
      this.watched = true;
      this.#onWatched();
    }
  }

  #drawEachFrame() {
    this.#draw();
    if (!this.#video.paused) requestAnimationFrame(() => this.#drawEachFrame());
  }

  #draw() {
    const { currentTime, duration, paused } = this.#video;
    this.#countWatching();
    setText(this.#toggle, say(paused ? "player.play" : "player.pause"));
    this.#scrub.value = (100 * currentTime) / duration || 0;
    // The last cue stays up once the clip has ended.
    const time = Math.min(currentTime, this.#clip.seconds - 0.001);
    Array.from(this.#cues.children).forEach((line, panel) => {
      const cue = this.#clip.cues.findLast((c) => c.panel === panel && c.start <= time && time < c.end);
      setText(line, cue?.text ?? "");
    });
  }
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
