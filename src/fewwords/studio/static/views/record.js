// The Record step: prompts for takes, and records each as it is spoken.

import { Listener } from "../audio/listener.js";
import { byId, count, html, icon, quoted } from "../dom.js";
import { setLargeText, setText, showList, smallButton } from "../dom.js";
import { undo } from "../edits.js";
import { keep, waitingTakes } from "../outbox.js";
import { entryNames, ownTakes, refresh, setTab, state, tab, textOf } from "../state.js";
import { forgetSkips, nextPrompt, oneMoreRound, planProgress, skip } from "./prompts.js";
import { redo, takeChip } from "./take-chip.js";
import { drawTakes } from "./take-list.js";

const WORD_PAUSE_SECONDS = 0.6;
const STRING_PAUSE_SECONDS = 1.2;

const [toggleButton, speakerField] = [byId("record-toggle"), byId("speaker")];
/** The `entries` to say, the take that it `replaces`, and whether it `isAlone`. Null when done. */
let prompt = null;
/** The prompt that was showing when the speaker began, and who that was. */
let answered = null;
/** A take that another step has asked for, until this one is shown. */
let requested = null;

const listener = new Listener(byId("prompter"), {
  onToggle: draw,
  onSpeech: () => (answered = { prompt, speaker: tab.speaker }),
  onUtterance: save,
});

export function enter() {
  for (const name of ["speaker", "rounds", "strings"]) byId(name).value = tab[name];
  (tab.speaker ? toggleButton : speakerField).focus();
  if (requested) recordOne(requested);
  requested = null;
}

export function leave() {
  listener.stop();
}

export function draw() {
  // While the microphone is on, a change of prompt could mislabel what is about to be said.
  const isGone = prompt?.entries.some((entry) => !entryNames().includes(entry));
  if (isGone && listener.isOn && !listener.isHearing) return listener.stop();
  if (!listener.isOn) {
    const entries = nextPrompt();
    const keepsString = entries?.length > 1 && prompt?.entries.length > 1 && !isGone;
    prompt = entries && { entries: keepsString ? prompt.entries : entries };
  }
  drawPrompt();
  drawTakes(prompt?.entries);
  showList(byId("latest"), ownTakes().slice(-1), (take) =>
    html(
      "div",
      { class: "latest" },
      html("p", {}, `Last saved: ${quoted(textOf(take))}`),
      takeChip(take),
      smallButton("Redo", null, () => redo(take)),
    ),
  );
}

function drawPrompt() {
  const { done, total } = planProgress();
  Object.assign(byId("plan-progress"), { max: total || 1, value: done });
  setText(byId("plan-count"), `${done} of ${total}`);
  const [cue, text, action] = wording(total - done);
  setText(byId("prompt-cue"), cue);
  setLargeText(byId("prompt"), text);
  listener.pauseSeconds = text.includes(" ") ? STRING_PAUSE_SECONDS : WORD_PAUSE_SECONDS;
  // A button that is rebuilt between the press and the release of a click would lose it.
  if (toggleButton.textContent !== action) toggleButton.replaceChildren(icon("microphone"), action);
  toggleButton.classList.toggle("primary", Boolean(prompt));
  toggleButton.disabled = !state.entries.length;
  byId("skip").hidden = !prompt;
  byId("finish").hidden = Boolean(prompt) || !state.takes.length;
}

/** The cue, the large text and the main button's label. */
function wording(missing) {
  const unsaved = waitingTakes().length;
  if (prompt) {
    const how = prompt.entries.length > 1 ? " these in one go" : "";
    if (listener.isOn) return [`Say${how}`, textOf(prompt), "Pause"];
    return [`Press Start, then say${how}`, textOf(prompt), "Start"];
  }
  if (!state.entries.length) return ["Add some in the Words step", "No words yet", "Start"];
  if (missing) return ["That is the end", `${count(missing, "take")} skipped`, "Record those"];
  if (unsaved) return ["Not saved yet", `${count(unsaved, "take")} waiting`, "Another round"];
  return ["That is every take", "All done", "Another round"];
}

function hasSpeaker() {
  if (!tab.speaker) {
    speakerField.value = "";
    speakerField.reportValidity();
  }
  return Boolean(tab.speaker);
}

/** Record one take now. Prompting then goes on only if it was under way. */
function recordOne({ entries, replaces }) {
  if (!hasSpeaker()) return;
  const isAlone = !listener.isOn || Boolean(prompt.isAlone);
  listener.start();
  prompt = { entries, replaces, isAlone };
  draw();
  byId("prompter").scrollIntoView({ block: "nearest" });
}

function advance() {
  const entries = prompt?.isAlone ? null : nextPrompt();
  prompt = entries && { entries };
  if (!prompt) listener.stop();
  draw();
}

async function save(wav) {
  const { prompt: asked, speaker } = answered;
  try {
    await keep(wav, { entries: asked.entries, replaces: asked.replaces, speaker });
  } catch (error) {
    listener.stop();
    throw new Error(`The take was not saved, as this browser cannot store it. ${error.message}`);
  }
  if (asked === prompt) advance();
}

function toggle() {
  if (listener.isOn) return listener.stop();
  if (!state.entries.length || !hasSpeaker()) return;
  if (!prompt) {
    forgetSkips();
    setTab({ rounds: nextPrompt() ? tab.rounds : oneMoreRound() });
    byId("rounds").value = tab.rounds;
  }
  listener.start();
}

function skipPrompt() {
  if (prompt && !prompt.isAlone && !prompt.replaces) skip(prompt.entries);
  advance();
}

toggleButton.addEventListener("click", toggle);
byId("skip").addEventListener("click", skipPrompt);

// The name counts from the moment that it is typed, so there is no button to forget.
speakerField.addEventListener("input", () => {
  listener.stop();
  forgetSkips();
  setTab({ speaker: speakerField.value.trim() });
  return refresh();
});
speakerField.addEventListener("keydown", ({ key }) => key === "Enter" && setTimeout(enter));

for (const field of [byId("rounds"), byId("strings")]) {
  field.addEventListener("input", () => {
    if (field.validity.valid) setTab({ [field.id]: field.valueAsNumber });
  });
}

addEventListener("recordone", ({ detail }) => {
  if (!byId("record-view").hidden) return recordOne(detail);
  requested = detail;
  location.hash = "record";
});

function onKey(event) {
  if (byId("record-view").hidden || event.target.closest("input, summary, dialog")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // On a keyboard for another script, use the key's physical position.
  const typed = /^[a-z ]$/i.test(event.key) ? event.key : event.code.replace(/^Key/, "");
  const key = typed.toLowerCase();
  if (key === " ") event.preventDefault(); // or it would press the button that was last clicked
  if (event.repeat || event.type === "keyup") return;
  const chip = event.target.closest(".take") ?? byId("latest").querySelector(".take");
  if (key === " ") toggle();
  else if (key === "s") skipPrompt();
  else if (key === "u") undo();
  else chip?.dispatchEvent(new CustomEvent("shortcut", { detail: key }));
}
addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
