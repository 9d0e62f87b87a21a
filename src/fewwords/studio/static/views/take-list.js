// A row of takes for each entry and each string, and the takes that were removed.

import { byId, count, html, iconButton, quoted, setText, showList, smallButton } from "../dom.js";
import { edit } from "../edits.js";
import { entryNames, redraw, state, textOf } from "../state.js";
import { acceptDrops, pickFiles } from "./dropping.js";
import { recordOne, takeChip, takePlayer } from "./take-chip.js";

const SHOWN_TAKES = 9;

const keyOf = (entries) => entries.join("\n");
const expanded = new Set();

/** The row of the `prompted` entries is marked. */
export function drawTakes(prompted) {
  const groups = new Map(entryNames().map((entry) => [entry, []]));
  const urgency = (take) => take.own + 2 * Boolean(take.sounds_like);
  for (const take of state.takes.toSorted((a, b) => urgency(a) - urgency(b))) {
    const key = keyOf(take.entries);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(take);
  }
  const rows = showList(byId("entry-list"), [...groups.keys()], makeRow);
  for (const [index, [key, takes]] of [...groups].entries()) {
    const shown = expanded.has(key) ? takes : takes.slice(-SHOWN_TAKES);
    const more = shown.length < takes.length ? [{ total: takes.length }] : [];
    showList(rows[index].querySelector(".tags"), [...more, ...shown], (item) =>
      item.total ? showAllButton(key, item.total) : takeChip(item),
    );
    rows[index].ariaCurrent = prompted && keyOf(prompted) === key ? "true" : null;
  }
  const unfiled = `Outside the entries' subfolders, and not used: ${count(state.unfiled, "file")}.`;
  setText(byId("unfiled"), state.unfiled ? `${unfiled} Drop them on this page to add them.` : "");
  byId("bin").hidden = !state.removed.length;
  setText(byId("bin-title"), count(state.removed.length, "removed take"));
  showList(byId("bin-list"), state.removed, removedLine);
}

function showAllButton(key, total) {
  return smallButton(`Show all ${total}`, null, ({ target: { parentElement } }) => {
    expanded.add(key);
    redraw();
    parentElement.querySelector("button").focus();
  });
}

function makeRow(key) {
  const entries = key.split("\n");
  const text = entries.join(" ");
  const row = html(
    "li",
    { class: "entry" },
    html("h3", {}, html("bdi", {}, text)),
    html("div", { class: "tags" }),
    html(
      "div",
      { class: "tools" },
      iconButton("microphone", `Record ${quoted(text)}`, () => recordOne(entries)),
      iconButton("file", `Add files of ${quoted(text)}`, () => pickFiles(entries)),
    ),
  );
  acceptDrops(row, entries);
  return row;
}

function removedLine(take) {
  const name = quoted(textOf(take)) + (take.speaker ? ` by ${quoted(take.speaker)}` : "");
  const time = new Date(1000 * take.time).toLocaleString();
  function restore() {
    byId("takes-title").focus({ preventScroll: true });
    return edit("takes/move", { id: take.id }, `Restored a take of ${name}.`);
  }
  return html(
    "li",
    { class: "row" },
    html("div", { class: "take" }, takePlayer(take)),
    html("p", { class: "grow" }, name, html("span", { class: "hint block" }, time)),
    smallButton("Restore", `Restore ${name}`, restore),
  );
}
