// The Words step: the entries, how they sound, their language and a grammar.

import { call } from "../api.js";
import { ask, byId, count, html, iconButton, quoted } from "../dom.js";
import { setStatus, setText, showList } from "../dom.js";
import { edit } from "../edits.js";
import { state } from "../state.js";
import { drawModelStatus, drawNotes } from "./model-status.js";

const DIGITS = "zero one two three four five six seven eight nine".split(" ");

const [newWords, language, grammar] = ["new-words", "language", "grammar"].map(byId);
/** The grammar from which the text in its field began. */
let grammarWas = "";
let isChoosingLanguage = false;

export function enter() {
  if (!state.entries.length) newWords.focus();
}

export function draw() {
  if (!isChoosingLanguage && language.value !== (state.language ?? "")) {
    language.value = state.language ?? "";
  }
  if (state.grammar !== grammarWas && grammar.value.trim() === grammarWas) {
    grammar.value = grammarWas = state.grammar;
    byId("grammar-card").open = true;
  }
  setText(byId("entries-title"), count(state.entries.length, "entry", "entries"));
  drawModelStatus(byId("words-model"));
  drawNotes(byId("word-notes"));
  const canTry = state.model || state.entries.some((entry) => entry.phones.length);
  const next = byId("words-next");
  Object.assign(next, { href: canTry ? "#test" : "#record", hidden: !state.entries.length });
  setText(next, canTry ? "Try it" : "Record takes");
  const counts = new Map();
  for (const { entries } of state.takes) {
    for (const entry of new Set(entries)) counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  const entries = state.entries.map((entry) => ({ ...entry, takes: counts.get(entry.name) ?? 0 }));
  showList(byId("word-list"), entries, row);
}

function row(entry) {
  const { name, spellings, phones, fault, takes } = entry;
  const typed = spellings.filter((spelling) => !spelling.startsWith("/")).map(quoted);
  const sound = fault ?? [...typed, ...phones.map(inSlashes)].join(" ");
  function remove() {
    byId("entries-title").focus();
    const others = takes ? ` and ${count(takes, "take")}` : "";
    return edit("entry/remove", { entry: name }, `Removed ${quoted(name)}${others}.`);
  }
  return html(
    "li",
    { class: "entry word" },
    html("h3", {}, html("bdi", {}, name)),
    html("p", { class: fault ? "sound is-warning" : "sound" }, sound),
    html(
      "div",
      { class: "tools" },
      html("span", { class: "hint figure" }, takes && count(takes, "take")),
      iconButton("edit", `Change ${quoted(name)}`, () => change(entry)),
      iconButton("remove", `Remove ${quoted(name)}`, remove),
    ),
  );
}

const inSlashes = (phones) => `/${phones}/`;

function change({ name, spellings, phones }) {
  byId("copy-phones").hidden = !phones.length;
  byId("copy-phones").onclick = () => (byId("spellings").value = phones.map(inSlashes).join("\n"));
  ask(byId("entry-dialog"), { name, spellings: spellings.join("\n") }, (fields) => {
    const renamed = fields.name === name ? "" : ` to ${quoted(fields.name)}`;
    return edit("entry/change", { entry: name, ...fields }, `Changed ${quoted(name)}${renamed}.`);
  });
}

/** A fault stays beside the text that has it. */
function onSubmit(form, save) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const fault = await save().catch((error) => error.message);
    setStatus(form.querySelector(".status"), fault ?? "", { isWarning: true });
  });
}

onSubmit(byId("words-form"), async () => {
  const text = newWords.value;
  await edit("entries/add", { text }, "Added the words.");
  if (newWords.value === text) newWords.value = "";
});

onSubmit(byId("grammar-form"), async () => {
  try {
    await edit("grammar", { jsgf: grammar.value, was: grammarWas }, "Saved the grammar.");
  } finally {
    grammarWas = state.grammar;
  }
});

language.addEventListener("change", async () => {
  isChoosingLanguage = true;
  try {
    await edit("language", { language: language.value }, "Changed the language.");
  } finally {
    isChoosingLanguage = false;
    draw();
  }
});

byId("add-digits").addEventListener("click", () => {
  const typed = newWords.value.trim();
  const isOneLine = typed.includes(",") && !typed.includes("\n");
  newWords.value = [typed, ...DIGITS].filter(Boolean).join(isOneLine ? ", " : "\n");
});

call("languages").then((names) => {
  const sorted = Object.entries(names).sort(([, a], [, b]) => a.localeCompare(b));
  language.append(...sorted.map(([value, name]) => html("option", { value }, name)));
  if (state.folder) draw();
});
