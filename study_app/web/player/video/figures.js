// What an explainer puts beside a clip: its own words, and figures at their own size.

import { MissingClip, loadClip } from "./clips.js";
import { button, element, say } from "../elements.js";

const LEAST_READABLE_SCALE = 0.85;

export class Figures {
  #onChange;
  #images = [];
  #text = element("p.caption");
  #list = element("div");
  #message = element("p.hint", { role: "status" });
  #retry = button(".primary", say("player.retry"), () => this.#load(true));
  #sizes = new ResizeObserver(() => this.#offerToEnlarge());
  element = element("div.beside", {}, this.#text, this.#list, this.#message, this.#retry);
  /** A clip does not count as seen without its figures. */
  areDrawn = true;

  constructor(signal, onChange) {
    this.#onChange = onChange;
    this.#sizes.observe(this.#list);
    signal.addEventListener("abort", () => {
      this.#sizes.disconnect();
      this.#unload();
    });
  }

  show({ text = "", figures = [] }) {
    this.#unload();
    this.element.hidden = !(text || figures.length);
    this.#text.textContent = text;
    this.#images = figures.map((figure) => ({ ...figure, image: element("img", { alt: figure.alt, width: figure.width, height: figure.height }) }));
    this.#list.replaceChildren(...this.#images.map(({ label, image }) => element("figure", {}, label && element("figcaption", {}, label), frameFor(image))));
    this.#load(false);
  }

  #unload() {
    for (const { image } of this.#images.splice(0)) URL.revokeObjectURL(image.src);
    this.#images = [];
  }

  async #load(retrying) {
    const images = this.#images;
    this.areDrawn = !images.length;
    this.#tell("");
    if (this.areDrawn) return;
    try {
      for (const { url, image } of images) {
        const blob = await loadClip(url, retrying);
        if (images !== this.#images) return;
        image.src = URL.createObjectURL(blob);
        await image.decode();
      }
    } catch (error) {
      if (images === this.#images) this.#tell(say(error instanceof MissingClip ? "player.missing" : "player.failed"));
      return;
    }
    if (images !== this.#images) return;
    this.areDrawn = true;
    this.#offerToEnlarge();
    this.#onChange();
  }

  #tell(problem) {
    this.#message.textContent = problem;
    this.#retry.hidden = !problem;
  }

  #offerToEnlarge() {
    for (const { image, width } of this.#images) {
      const isShrunk = this.#list.clientWidth < LEAST_READABLE_SCALE * width;
      image.parentElement.disabled = !isShrunk;
    }
  }
}

/** A figure that had to shrink can be tapped to its own size, and then scrolls sideways. */
function frameFor(image) {
  const frame = button(".figure", "", () => frame.setAttribute("aria-expanded", frame.getAttribute("aria-expanded") !== "true"));
  frame.append(image);
  frame.disabled = true;
  return element("div.sideways", {}, frame);
}
