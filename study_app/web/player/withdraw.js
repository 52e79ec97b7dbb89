// The dialog in which a participant has their answers deleted.

import { button, element, paragraphs, say } from "./elements.js";

/**
 * `withdraw(code, onDelay, cancel)` resolves with the text of a problem, or with nothing once it is
 * done. Closing the dialog stops it from being sent again.
 */
export function withdrawalDialog(knownCode, withdraw) {
  const code = element("input", { value: knownCode ?? "", maxLength: 100, autocomplete: "off", dir: "ltr" });
  const closed = new AbortController();
  const problem = element("p.problem", { role: "alert" });
  const confirm = element("button.danger", { type: "submit" }, say("withdraw.confirm"));
  const cancel = button("", say("withdraw.cancel"), () => dialog.close());
  cancel.autofocus = true;

  async function onsubmit(event) {
    event.preventDefault();
    // A disabled button would lose the focus, and Escape would then go to Streamlit.
    cancel.focus();
    confirm.disabled = true;
    const onDelay = () => (problem.textContent = say("withdraw.not_sent"));
    problem.textContent = (await withdraw(code.value, onDelay, closed.signal)) ?? "";
    confirm.disabled = false;
    if (!problem.textContent) dialog.close();
  }

  function onclose() {
    closed.abort();
    dialog.remove();
  }

  const dialog = element(
    "dialog",
    { "aria-label": say("withdraw.title"), onclose },
    element("h2", {}, say("withdraw.title")),
    paragraphs(say("withdraw.body")),
    element(
      "form",
      { onsubmit },
      element("label", {}, element("span.prompt", {}, say("withdraw.code")), code),
      problem,
      element("div.actions", {}, cancel, confirm),
    ),
  );
  return dialog;
}
