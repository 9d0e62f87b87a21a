// Starts the page, and draws the step that the address names whenever the state changes.

import { byId, count, html, setText, showList } from "./dom.js";
import { undo } from "./edits.js";
import { poll, state, tab } from "./state.js";
import { toast } from "./toast.js";
import * as record from "./views/record.js";
import * as test from "./views/test.js";
import * as train from "./views/train.js";
import { drawTrouble } from "./views/trouble.js";
import * as words from "./views/words.js";

/** Each has `draw`, and may have `enter` and `leave`. */
const views = new Map(Object.entries({ words, test, record, train }));
let current;

function route() {
  const name = views.has(location.hash.slice(1)) ? location.hash.slice(1) : "words";
  // This also takes a token out of the address bar. Later requests send it as a cookie.
  history.replaceState(null, "", `${location.pathname}#${name}`);
  for (const each of views.keys()) {
    byId(`${each}-view`).hidden = each !== name;
    document.querySelector(`nav [href="#${each}"]`).ariaCurrent = each === name ? "step" : null;
  }
  current?.leave?.();
  current = views.get(name);
  scrollTo(0, 0);
  current.draw();
  current.enter?.();
}

addEventListener("redraw", () => {
  const { folder, takes, model } = state;
  document.title = `${folder.name} – fewwords studio`;
  setText(byId("folder-name"), folder.name);
  setText(byId("folder-size"), `· ${count(takes.length, "take")}`);
  for (const link of document.querySelectorAll(".download")) {
    Object.assign(link, { download: `${folder.name}.fw`, hidden: !model });
  }
  const last = tab.undoable.at(-1);
  Object.assign(byId("undo"), { disabled: !last, title: last?.done ?? "" });
  const speakers = new Set(takes.map((take) => take.speaker).filter(Boolean));
  showList(byId("speakers"), [...speakers], (value) => html("option", { value }));
  drawTrouble();
  if (current) current.draw();
  else route();
});

addEventListener("hashchange", () => current && route());
byId("undo").addEventListener("click", () => undo());

// By the second click of a double click, something else may have moved under the pointer.
function ignoreRepeat(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", ignoreRepeat, { capture: true });

// Show any error that no view has handled.
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));

poll();
