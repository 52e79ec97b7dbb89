// Building the page. Strings only ever become text nodes, so no wording can turn into markup.

const settings = JSON.parse(document.getElementById("settings").textContent);

export function say(key, values = {}) {
  return settings.text[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** `element("p.note", { hidden: true }, "text")`. Keys with a dash, and `role`, are attributes. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") made.setAttribute(key, value);
    else made[key] = value;
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function button(selector, text, onclick) {
  return element(`button${selector}`, { type: "button", onclick }, text);
}

export function paragraphs(text) {
  const parts = (text ?? "").split(/\n\s*\n/).map((part) => part.trim());
  return parts.filter(Boolean).map((part) => element("p", {}, part));
}
