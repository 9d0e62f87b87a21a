// What to ask for next. Entries come in rounds, because takes said in a row sound too much alike.

import { waitingTakes } from "../outbox.js";
import { entryNames, ownTakes, state, tab } from "../state.js";

const STRING_LENGTH = 4;
const STRINGS = Symbol("The key under which all strings are counted");

/** How many turns of each entry were skipped. A skip uses up one round, as a take does. */
const skips = new Map();

const keyOf = (entries) => (entries.length > 1 ? STRINGS : entries[0]);

/** This speaker's takes, with those that are not saved yet. */
const spoken = () => [...ownTakes(), ...waitingTakes().filter((t) => t.speaker === tab.speaker)];

function tally() {
  const counts = new Map();
  for (const key of spoken().map((take) => keyOf(take.entries))) {
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return (key) => counts.get(key) ?? 0;
}

export function planProgress() {
  const countOf = tally();
  const singles = entryNames().map((entry) => Math.min(countOf(entry), tab.rounds));
  return {
    done: singles.reduce((sum, number) => sum + number, Math.min(countOf(STRINGS), tab.strings)),
    total: singles.length * tab.rounds + tab.strings,
  };
}

/** The entries to say next, or null. In each round, those that need takes most come first. */
export function nextPrompt() {
  const countOf = tally();
  const turnsOf = (key) => countOf(key) + (skips.get(key) ?? 0);
  const order = [...state.needs.map((need) => need.entry), ...entryNames()];
  const fewest = Math.min(...order.map(turnsOf));
  if (fewest < tab.rounds) return [order.find((entry) => turnsOf(entry) === fewest)];
  return order.length && turnsOf(STRINGS) < tab.strings ? makeString() : null;
}

export function skip(entries) {
  skips.set(keyOf(entries), (skips.get(keyOf(entries)) ?? 0) + 1);
}

export function forgetSkips() {
  skips.clear();
}

/** The number of rounds that asks for at least one more take of each entry with the fewest. */
export function oneMoreRound() {
  return Math.min(...entryNames().map(tally())) + 1;
}

/** A random string of the entries that earlier strings have used least. */
function makeString() {
  const used = spoken().flatMap(({ entries }) => (entries.length > 1 ? entries : []));
  const ranked = entryNames()
    .map((entry) => ({ entry, rank: used.filter((each) => each === entry).length + Math.random() }))
    .sort((a, b) => a.rank - b.rank);
  return Array.from({ length: STRING_LENGTH }, (_, index) => ranked[index % ranked.length].entry);
}
