// A still picture, in the place of a clip. It counts as seen once it is drawn.

import { MissingClip, loadClip } from "./clips.js";
import { button, element, say } from "../elements.js";

export class Picture {
  #url;
  #onShown;
  #image = element("img");
  #message = element("p");
  #retry = button(".primary", say("player.retry"), () => this.#load(true));
  #cover = element("div.cover", { role: "status" }, this.#message, this.#retry);
  #labels = element("div.panels.labels");
  #notes = element("div.panels.cues");
  element = element("div.player", {}, this.#labels, element("div.picture", {}, this.#image, this.#cover), this.#notes);

  constructor(signal, onShown) {
    this.#onShown = onShown;
    signal.addEventListener("abort", () => this.unload());
  }

  show({ url, alt, aspect, widest, panels, cues }) {
    this.element.style.setProperty("--panels", panels.length);
    this.#labels.replaceChildren(...panels.map((label) => element("div", {}, label)));
    this.#notes.replaceChildren(...cues.map((cue) => element("div", {}, cue.text)));
    this.#labels.hidden = this.#notes.hidden = !panels.length;
    this.element.style.setProperty("--aspect", aspect);
    this.element.style.setProperty("--widest", widest);
    this.#url = url;
    this.#image.alt = alt;
    this.#load(false);
  }

  unload() {
    this.#url = null;
    URL.revokeObjectURL(this.#image.src);
  }

  async #load(retrying) {
    const url = this.#url;
    this.#showCover("picture.loading");
    try {
      const blob = await loadClip(url, retrying);
      if (url !== this.#url) return;
      this.#image.src = URL.createObjectURL(blob);
      await this.#image.decode();
    } catch (error) {
      if (url === this.#url) this.#showCover(error instanceof MissingClip ? "player.missing" : "picture.failed");
      return;
    }
    this.#cover.hidden = true;
    this.#onShown();
  }

  #showCover(key) {
    this.#message.textContent = say(key);
    this.#retry.hidden = key === "picture.loading";
    this.#cover.hidden = false;
  }
}
