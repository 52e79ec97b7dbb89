// A ranking of the periods. Each has its picture, and a rank that is given again leaves its holder.

import { element } from "player/elements.js";
import { posterOf } from "player/video/clips.js";

export default function ranking({ page, questions, clipTabs }) {
  questions.forEach((question, place) => {
    const clip = page.clips.find(({ tab }) => tab === page.questions[place].text);
    if (clip) question.field.querySelector("legend").after(reminder(clip));
    question.field.addEventListener("input", () => {
      const rivals = questions.filter((other) => other !== question && other.read() === question.read());
      for (const rival of rivals) rival.inputs.forEach((input) => (input.checked = false));
    });
  });
  return { layout: "questionnaire", aboveClip: page.clips.length > 0 && clipTabs() };
}

/** The clip's picture and figures in small. They are beside the page in full, with their labels. */
function reminder(clip) {
  const sources = [posterOf(clip.url), ...(clip.figures ?? []).map(({ url }) => url)];
  const picture = (src) => element("img", { src, alt: "", onerror: ({ target }) => target.remove() });
  return element("div.reminder", {}, sources.map(picture));
}
