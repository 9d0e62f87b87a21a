// One take: its waveform, its warnings, and buttons to play, move and remove it.

import { call } from "../api.js";
import { drawWaveform, playButton } from "../audio/player.js";
import { byId, count, html, iconButton, quoted } from "../dom.js";
import { edit } from "../edits.js";
import { state, textOf } from "../state.js";
import { askLabel } from "./labelling.js";

const FAULTS = {
  clipped: "clipped: move back",
  silent: "nearly silent: move closer",
  unreadable: "unreadable",
};

// A folder can hold thousands of takes, so each is decoded only when it comes into view.
const observer = new IntersectionObserver((sightings) => {
  for (const { target } of sightings.filter((each) => each.isIntersecting)) {
    observer.unobserve(target);
    target.dispatchEvent(new Event("seen"));
  }
});

/** Asks the Record step for one take of `entries`, which `replaces` the take of that id. */
export function recordOne(entries, replaces = null) {
  dispatchEvent(new CustomEvent("recordone", { detail: { entries, replaces } }));
}

/** `onFault` is called with the take's fault, if its sound has one. */
export function takePlayer(take, onFault = () => {}) {
  const { id } = take;
  const play = playButton(`Play a take of ${quoted(textOf(take))}`, () => call("take/wav", { id }));
  play.addEventListener("seen", async () => {
    const { waveform = [], fault } = await call("take/thumbnail", { id }).catch((error) => ({
      fault: error.status === 400 && "unreadable",
    }));
    drawWaveform(play, waveform);
    if (fault) onFault(FAULTS[fault]);
  });
  observer.observe(play);
  return play;
}

export function takeChip(take) {
  const name = `a take of ${quoted(textOf(take))}`;
  const play = takePlayer(take, remark);
  const change = iconButton("edit", `Move or redo ${name}`, () => move(take));
  const remove = iconButton("remove", `Remove ${name}`, () => {
    byId("takes-title").focus({ preventScroll: true }); // the chip is about to go
    return edit("takes/remove", { id: take.id }, `Removed ${name}.`);
  });
  const caption = html("small");
  const chip = html("div", { class: "take", "data-id": take.id }, play, change, remove, caption);
  const shortcuts = { p: () => play.click(), r: () => redo(take), x: () => remove.click() };
  chip.addEventListener("shortcut", ({ detail: key }) => shortcuts[key]?.());

  function remark(doubt) {
    const speaker = !take.own && `\u2068${take.speaker ?? "no speaker"}\u2069`;
    caption.textContent = [speaker, doubt].filter(Boolean).join(" · ");
    chip.classList.toggle("is-doubtful", Boolean(doubt));
  }
  remark(take.sounds_like && `sounds like ${quoted(take.sounds_like)}`);
  return chip;
}

/** Only the speaker of a take can redo it. */
export function redo(take) {
  if (take.own) recordOne(take.entries, take.id);
}

function move(take) {
  const theirs = state.takes.filter((each) => each.speaker === take.speaker).map(({ id }) => id);
  const whose = take.speaker ? `by ${quoted(take.speaker)}` : "with no speaker";
  const options = {
    title: "Move the take",
    play: takePlayer(take),
    text: textOf(take),
    speaker: take.speaker,
    all: theirs.length > 1 && `The same for all ${count(theirs.length, "take")} ${whose}`,
    redo: take.own && (() => redo(take)),
  };
  askLabel(options, ({ text, speaker, all }) => {
    const isRelabelled = text !== textOf(take);
    if (all && isRelabelled)
      throw new Error("Change all the speakers or this one entry, not both.");
    const fields = { id: all ? theirs : take.id, text: isRelabelled ? text : null, speaker };
    const what = all ? `${count(theirs.length, "take")} to` : `a take to ${quoted(text)} by`;
    return edit("takes/move", fields, `Moved ${what} ${quoted(speaker)}.`);
  });
}
