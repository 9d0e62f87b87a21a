// What every step says of the model, so that no two can disagree.

import { count, html, setStatus, showList } from "../dom.js";
import { state } from "../state.js";

export const DEFAULT_ENGINE = "embedding";

export function drawModelStatus(element) {
  const { model, run, is_busy: isBusy } = state;
  const isTraining = isBusy && run?.state === "training";
  const isOutdated = model && !model.is_current && !isTraining;
  const parts = [run?.error];
  if (model) {
    const entries = count(model.entries, "entry", "entries");
    parts.push(`In use: the ${model.engine} model of ${entries}.`);
  } else if (!isBusy && !run?.error) parts.push(`There is no model yet. ${firstStep()}`);
  if (isOutdated) parts.push("It is out of date.");
  if (isTraining) parts.push(`Training the ${run.engine} engine.`);
  const isWarning = Boolean(run?.error || isOutdated);
  setStatus(element, parts.filter(Boolean).join(" "), { isWarning });
}

function firstStep() {
  if (!state.entries.length) return "Add some words.";
  return state.language
    ? "Respell an entry, or record takes."
    : "Pick a language, or record takes.";
}

export function drawNotes(list) {
  const notes = state.model?.is_current ? state.model.notes : [];
  showList(list, notes, (note) => html("li", {}, note));
}
