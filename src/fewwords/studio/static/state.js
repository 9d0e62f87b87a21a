// The studio's state, which the server holds. The page only shows it, and asks again as it changes.

import { call, encode } from "./api.js";
import { toast } from "./toast.js";

const IDLE_MS = 1000;
const BUSY_MS = 250;
const PATIENCE_SECONDS = 4;

/** As state.py describes it, with the `fault` of the connection. */
export const state = { fault: null };

/** What belongs to this tab alone. Another device, or the next person, is asked for their name. */
export const tab = {
  speaker: "",
  rounds: 3,
  strings: 0,
  undoable: [],
  ...JSON.parse(sessionStorage.getItem("tab")),
};

let [asked, answered] = [0, 0];

export const textOf = (take) => take.entries.join(" ");
export const entryNames = () => state.entries.map((entry) => entry.name);
export const ownTakes = () =>
  state.takes.filter((take) => take.own && state.speaker === tab.speaker);

export function redraw() {
  if (state.folder) dispatchEvent(new Event("redraw"));
}

export function setTab(changes) {
  sessionStorage.setItem("tab", JSON.stringify(Object.assign(tab, changes)));
  redraw();
}

/** Every change names its folder, so that no other can get it. */
export const post = (path, fields) =>
  call(path, {}, { body: encode({ ...fields, folder: state.folder.id }) });

/** Once this resolves, `state` shows every change made before the call, or else has a `fault`. */
export async function refresh({ rescan = false } = {}) {
  const number = ++asked;
  const query = { speaker: tab.speaker, seen: rescan ? null : state.version };
  const reply = await call("state", query, { seconds: PATIENCE_SECONDS }).catch((error) => ({
    fault: error.message,
  }));
  if (number < answered) return;
  answered = number;
  if (reply.folder && reply.folder.id !== (tab.folder ??= reply.folder.id)) {
    sessionStorage.clear(); // the studio has restarted on another folder
    return location.reload();
  }
  const hasChanged = reply.folder || state.fault !== (reply.fault ?? null);
  Object.assign(state, { fault: null }, reply);
  if (!state.folder) toast(state.fault);
  else if (hasChanged) redraw();
}

export async function poll() {
  // The user may come back from changing the folder with another program.
  addEventListener("focus", () => refresh({ rescan: true }));
  for (;;) {
    const start = performance.now();
    await refresh();
    // A large folder is asked for less often, to leave the studio time to train.
    const rest = Math.min(3 * (performance.now() - start), IDLE_MS);
    await new Promise((resolve) => setTimeout(resolve, state.is_busy ? BUSY_MS + rest : IDLE_MS));
  }
}
