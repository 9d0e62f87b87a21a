// The fuzzy engine's population over time: a dot for each agent, at the height of its accuracy.

import { byId, count, percent, setText, svg } from "../dom.js";

// In percent of the chart, so that it fits any width and its text keeps its size.
const [LEFT, RIGHT, TOP, BOTTOM] = [11, 97, 4, 91];
const DECADES = { 3: "1,000", 4: "10,000", 5: "100,000", 6: "1 million" };
const [FIRST_DECADE, LAST_DECADE] = [2.6, 6];
const SPREAD = 0.6; // keeps agents of equal accuracy from hiding one another

const xOf = (decade) =>
  LEFT + ((RIGHT - LEFT) * (decade - FIRST_DECADE)) / (LAST_DECADE - FIRST_DECADE);
const yOf = (accuracy) => `${BOTTOM - (BOTTOM - TOP) * accuracy}%`;

export function showPopulation(censuses) {
  byId("population").hidden = !censuses.length;
  if (!censuses.length) return;
  const { accuracies, segments_scored: scored } = censuses.at(-1);
  setText(
    byId("population-caption"),
    `${count(accuracies.length, "agent")} alive after ${count(scored, "segment")}. ` +
      `The best names ${percent(Math.max(...accuracies))} of the takes that it learns from.`,
  );
  const label = "Each agent's accuracy, against the segments scored so far";
  const columns = censuses.map((census) => column(census, census === censuses.at(-1)));
  const chart = svg("svg", { class: "chart", role: "img", "aria-label": label }, axes(), columns);
  byId("population-chart").replaceChildren(chart);
}

function column({ accuracies, segments_scored: scored }, isLiving) {
  const dots = accuracies.map((accuracy, index) => {
    const x = xOf(Math.log10(scored)) + SPREAD * ((2 * index) / accuracies.length - 1);
    return svg("circle", { cx: `${x}%`, cy: yOf(accuracy), r: 3 });
  });
  return svg("g", { class: isLiving && "living" }, dots);
}

function axes() {
  const levels = [0, 0.25, 0.5, 0.75, 1].flatMap((accuracy) => [
    svg("line", { x1: `${LEFT}%`, x2: "100%", y1: yOf(accuracy), y2: yOf(accuracy) }),
    svg("text", { x: 0, y: yOf(accuracy), dy: 4 }, percent(accuracy)),
  ]);
  const ticks = Object.entries(DECADES).map(([decade, text]) => {
    const anchor = Number(decade) === LAST_DECADE ? "end" : "middle";
    return svg("text", { x: `${xOf(decade)}%`, y: "98%", "text-anchor": anchor }, text);
  });
  return [...levels, ...ticks];
}
