// One step's page: its clips, its questions, and the measures of how it was answered.

import { loadClip, loadPoster } from "./video/clips.js";
import { Figures } from "./video/figures.js";
import { ignoreEarlierClicks } from "./double_clicks.js";
import { keepDraft } from "./drafts.js";
import { button, element, paragraphs, privateCodeNote, say } from "./elements.js";
import { Measures } from "./measures.js";
import { ask } from "./questions.js";
import * as scripts from "./steps/index.js";
import { viewer } from "./video/viewer.js";

/**
 * `signal` aborts when the page is left. `onAnswer` gets what to send to the server, and resolves
 * once that has replied. The page starts from its `draft`, if there is one.
 *
 * The script of the step's kind may add elements (`content`, `belowFirstQuestion`, `aboveClip`), a
 * `layout` class, an `obstacle()` to answering, an input that stays open as a `wayOut`,
 * `onWatched()` and `confirm(send)`.
 */
export function stepPage(page, draft, signal, onAnswer) {
  const measures = new Measures(page.step, signal);
  let isEarly = true;
  let hasSkipped = false;

  const questions = page.questions.map(ask);
  draft?.entered.forEach((state, place) => questions[place].restore(state));
  const hint = element("p.hint", { role: "status" });
  const next = element("button.primary", { type: "submit" }, say("page.next"));
  const caption = element("p.caption");
  const player = page.clips.length > 0 && viewer(page.clips, signal, measures, onEnded);
  const figures = page.clips.some((clip) => clip.text || clip.figures) ? new Figures(signal, refresh) : null;
  const own = scripts[page.script]?.({ page, questions, measures, refresh, clipTabs: () => clipTabs(page.clips, review) }) ?? {};

  function obstacle() {
    const mustStillWatch = page.must_watch && !measures.watched;
    if (page.must_watch && figures && !figures.areDrawn) return say("player.loading");
    return own.obstacle?.() || (mustStillWatch ? say(hasSkipped ? "page.skipped" : "page.watch_first") : "");
  }

  function refresh() {
    hint.textContent = obstacle();
    for (const input of questions.flatMap((question) => question.inputs)) {
      input.disabled = input !== own.wayOut && Boolean(obstacle());
    }
    next.disabled = isEarly || (Boolean(obstacle()) && !own.wayOut?.checked);
  }

  function onEnded(isAllSeen) {
    hasSkipped = !isAllSeen;
    if (isAllSeen && !measures.watched) {
      if (page.must_watch) measures.restartClock();
      measures.markWatched();
      own.onWatched?.();
    }
    refresh();
  }

  function keepEntered(unsent = null) {
    keepDraft(page, { entered: questions.map((question) => question.entered()), unsent });
  }

  async function send(answer) {
    keepEntered(answer);
    await onAnswer(answer);
    if (!signal.aborted) keepEntered(); // It was refused, so a reload must not send it again.
  }

  function onsubmit(event) {
    event.preventDefault();
    const amiss = questions.filter((question) => !question.check());
    if (amiss.length) return goTo(amiss[0]);
    const answer = {
      step: page.step,
      values: questions.map((question) => question.read()),
      watched: measures.watched,
      timing: measures.timing(event.timeStamp),
    };
    if (own.confirm) own.confirm(() => send(answer));
    else send(answer);
  }

  /** Enter in a field leads to the next question. It sends only the option of a page's sole question. */
  function onkeydown(event) {
    const { key, target, isComposing } = event;
    if (key !== "Enter" || target.tagName !== "INPUT" || isComposing) return;
    if (questions.length === 1 && target.type === "radio" && target.checked) return;
    event.preventDefault();
    const place = questions.findIndex((question) => question.inputs.includes(target));
    if (questions[place].check() && questions[place + 1]) goTo(questions[place + 1]);
  }

  function showClip(clip, autoplay) {
    player.show(clip, autoplay);
    caption.textContent = clip.caption;
    figures?.show(clip);
  }

  function review(clip) {
    measures.replays += 1;
    showClip(clip, true);
  }

  window.addEventListener("resize", refresh, { signal });

  const isReview = Boolean(page.clips[0]?.tab);
  if (player) showClip(page.clips[0], page.must_watch);
  const current = player ? loadClip(page.clips[0].url) : Promise.resolve();
  current.then(() => Promise.all(page.preload.flatMap((url) => [loadClip(url), loadPoster(url)]))).catch(() => {});

  const form = element(
    "form",
    { noValidate: true, autocomplete: "off", onsubmit, onkeydown, onchange: refresh, oninput: () => keepEntered() },
    paragraphs(page.body),
    page.agent && element("p.agent", {}, page.agent),
    privateCodeNote(page),
    !player && page.help && element("div.note", {}, paragraphs(page.help)),
    own.content,
    player && !isReview && caption,
    figures?.element,
    questions.map((question, place) => [question.field, !place && own.belowFirstQuestion]).flat(),
    element("div.actions", {}, next, hint),
    page.rules && helpBox(".rules", say("instructions.reminder"), page.rules),
    player && page.help && helpBox("", say("teaching.help"), page.help),
  );
  refresh();
  if (draft?.unsent) queueMicrotask(() => send(draft.unsent));
  const stage = player && element("div.stage", {}, element("div.screen", {}, own.aboveClip, player.elements), isReview && caption);
  const content = element(player ? "div.with-clip" : "div.text-only", {}, stage, form);
  content.style.setProperty("--figure", `${page.clips[0]?.widest_figure ?? 0}px`);
  if (own.layout) content.classList.add(own.layout);
  ignoreEarlierClicks(content).then(() => {
    isEarly = false;
    refresh();
  });
  return content;
}

function goTo({ field, inputs }) {
  (inputs.find((input) => input.checked) ?? inputs[0]).focus({ preventScroll: true });
  field.scrollIntoView({ block: "nearest" });
}

function clipTabs(clips, onChosen) {
  const tabs = clips.map((clip) =>
    button("", clip.tab, () => {
      mark(clip);
      onChosen(clip);
    }),
  );
  const mark = (shown) => tabs.forEach((tab, n) => tab.setAttribute("aria-pressed", clips[n] === shown));
  mark(clips[0]);
  return element("div.tabs", {}, tabs);
}

function helpBox(selector, title, text) {
  return element(`details${selector}`, {}, element("summary", {}, title), paragraphs(text));
}

/** Opens the game's rules, unless that makes the page scroll. */
export function unfoldRules(content) {
  const box = content.querySelector(".rules");
  if (!box) return;
  box.open = true;
  box.open = document.documentElement.scrollHeight <= innerHeight;
}
