// Builds the page. Strings become text nodes, never markup, so an entry such as <b> stays text.

const SVG = "http://www.w3.org/2000/svg";
const LONG_TEXT = 14;

export const byId = (id) => document.getElementById(id);

/** An attribute that is a function is a listener, and one that is false or null is left out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `#icon-${name}` }));

export const iconButton = (name, label, click) =>
  html("button", { class: "plain", "aria-label": label, title: label, click }, icon(name));

/** A user's text inside a sentence, isolated so that its direction cannot reorder the rest. */
export const quoted = (text) => `“\u2068${text}\u2069”`;

export const count = (number, singular, plural = `${singular}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? singular : plural}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Leaves the same text alone, which a screen reader would otherwise announce again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setStatus(element, text, { isWarning = false } = {}) {
  setText(element, text);
  element.classList.toggle("is-warning", isWarning);
}

export function setLargeText(element, text) {
  setText(element, text);
  element.classList.toggle("is-long", text.length > LONG_TEXT);
}

export const smallButton = (text, label, click) =>
  html("button", { class: "small", type: "button", "aria-label": label, click }, text);

const elementsOf = new WeakMap();

/**
 * Gives `parent` a child for each item, and returns them. The child of an item that has not changed
 * is neither made again nor moved, and so keeps the focus.
 */
export function showList(parent, items, make) {
  const before = elementsOf.get(parent);
  const keyed = items.map((item) => [JSON.stringify(item), item]);
  const elements = new Map(keyed.map(([key, item]) => [key, before?.get(key) ?? make(item)]));
  elementsOf.set(parent, elements);
  for (const [key, element] of before ?? []) if (!elements.has(key)) element.remove();
  let next = parent.firstElementChild;
  for (const element of elements.values()) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
  return [...elements.values()];
}

/** Shows a dialog's form until `save` has accepted its fields, or the user cancels. */
export function ask(dialog, values, save) {
  const [form, status] = [dialog.querySelector("form"), dialog.querySelector(".status")];
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  setText(status, "");
  form.elements.cancel.onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await save(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      setStatus(status, error.message, { isWarning: true });
    }
  };
  dialog.showModal();
}
