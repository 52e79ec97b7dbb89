// The dialog in which a participant has their answers deleted.

import { button, element, paragraphs, say } from "./elements.js";

/** `withdraw(code)` resolves with the text of a problem, or with nothing once it is done. */
export function withdrawalDialog(knownCode, withdraw) {
  const code = element("input", { value: knownCode ?? "", maxLength: 100, autocomplete: "off" });
  const problem = element("p.problem", { role: "alert" });
  const confirm = element("button.danger", { type: "submit" }, say("withdraw.confirm"));
  const cancel = button("", say("withdraw.cancel"), () => dialog.close());
  cancel.autofocus = true;

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = cancel.disabled = true;
    problem.textContent = (await withdraw(code.value)) ?? "";
    confirm.disabled = cancel.disabled = false;
    if (!problem.textContent) dialog.close();
  }

  const dialog = element(
    "dialog",
    { "aria-label": say("withdraw.title"), onclose: () => dialog.remove() },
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
