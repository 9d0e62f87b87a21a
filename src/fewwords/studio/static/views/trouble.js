// The banner for a studio that does not answer, and for the takes that are not saved yet.

import { byId, count, html, quoted, setText, showList } from "../dom.js";
import { discard, outbox, waitingTakes } from "../outbox.js";
import { state, textOf } from "../state.js";

export function drawTrouble() {
  const own = waitingTakes();
  const fault = state.fault ?? (own.length ? outbox.fault : null);
  const strays = outbox.takes.filter((take) => take.folder.id !== state.folder.id);
  const messages = [fault];
  if (fault && own.length) {
    messages.push(`Not saved yet: ${count(own.length, "take")}, which this browser is keeping.`);
  }
  if (strays.length) {
    const names = [...new Set(strays.map((take) => quoted(take.folder.name)))].join(" and ");
    messages.push(
      `This browser is keeping ${count(strays.length, "take")} for another folder, ${names}.`,
      "Start the studio on it again, or download them.",
    );
  }
  setText(byId("trouble-text"), messages.filter(Boolean).join(" "));
  byId("trouble").hidden = !fault && !strays.length;
  const keys = [...(fault ? own : []), ...strays].map((take) => take.key);
  showList(byId("unsaved"), keys, line);
}

function line(key) {
  const take = outbox.takes.find((each) => each.key === key);
  const text = quoted(textOf(take));
  // Dropped on a studio, a file of this name gets its entries and speaker back.
  const download = `${textOf(take)}_take_by_${take.speaker}.wav`;
  const href = URL.createObjectURL(new Blob([take.wav], { type: "audio/wav" }));
  const click = () => confirm(`Discard this take of ${text} for good?`) && discard(take);
  return html(
    "li",
    {},
    html("a", { href, download }, `Download ${text}`),
    take.folder.id !== state.folder.id && html("button", { class: "link", click }, "Discard"),
  );
}
