// The Train step: chooses the engine, and shows how good its model is and what would improve it.

import { byId, count, html, percent, quoted, setText, showList, smallButton } from "../dom.js";
import { post, refresh, state } from "../state.js";
import { DEFAULT_ENGINE, drawModelStatus, drawNotes } from "./model-status.js";
import { showPopulation } from "./population.js";
import { recordOne } from "./take-chip.js";

const SHOWN_NEEDS = 12;

const form = byId("train-form");
/** The engine that was training or in use at the last drawing. */
let engineWas = null;

export function draw() {
  const { model, run, is_busy: isBusy } = state;
  const running = isBusy ? run : null;
  const engine = running?.engine ?? model?.engine ?? DEFAULT_ENGINE;
  if (engine !== engineWas) form.elements.engine.value = engineWas = engine;
  drawControls(running, engine);
  drawEstimate();
  showPopulation(running?.engine === "fuzzy" ? running.censuses : (model?.censuses ?? []));
  showList(byId("needs"), state.needs.slice(0, SHOWN_NEEDS), need);
  showList(byId("confusions"), model?.estimate?.confusions ?? [], confusion);
  drawNotes(byId("train-notes"));
}

function drawControls(running, engine) {
  const chosen = form.elements.engine.value;
  const canStop = running && running.engine !== DEFAULT_ENGINE;
  const isAutomatic = chosen === DEFAULT_ENGINE && engine === DEFAULT_ENGINE;
  const start = byId("train-start");
  setText(start, isAutomatic ? "Trains by itself" : `Train the ${chosen} engine`);
  start.disabled = isAutomatic || canStop || (chosen !== DEFAULT_ENGINE && !state.takes.length);
  drawModelStatus(byId("train-status"));
  Object.assign(byId("train-progress"), { hidden: !running, value: running?.share_done ?? 0 });
  const isEstimating = running?.state === "estimating";
  const stage = running && (isEstimating ? `Estimating. ${running.stage}` : running.stage);
  setText(byId("train-stage"), running ? `${stage}: ${percent(running.share_done)}` : "");
  byId("train-stop").hidden = !canStop;
  setText(byId("train-stop"), isEstimating ? "Skip the estimate" : "Stop");
}

function drawEstimate() {
  const { model, is_busy: isBusy } = state;
  const { rate, uncounted, method } = model?.estimate ?? {};
  const isPast = !model?.is_current || !model.is_estimated;
  setText(byId("estimated-engine"), model ? `${model.engine} engine` : "");
  setText(byId("figure"), rate ? percent(rate.count / rate.total) : "–");
  byId("figure").classList.toggle("is-past", isPast);
  const parts = rate
    ? [
        isPast && "From before the latest changes:",
        `${rate.count} of ${count(rate.total, "take")} held out of training,`,
        `with a 95% interval of ${percent(rate.low)} to ${percent(rate.high)}.`,
        uncounted && `Not counted: ${count(uncounted, "take")} of entries with too few others.`,
        method,
      ]
    : [whyNoEstimate(model, isBusy)];
  setText(byId("method"), parts.filter(Boolean).join(" "));
}

function whyNoEstimate(model, isBusy) {
  if (isBusy && state.takes.length) return "Working it out.";
  if (model && !model.is_estimated) return "This model has no estimate. Train it again for one.";
  return "An estimate needs two or more takes of each entry.";
}

function need({ entry, takes, errors, like }) {
  const reasons = [
    count(takes, "take"),
    errors && `${errors} refused or wrong`,
    like && `close to ${quoted(like)}`,
  ];
  const why = html("span", { class: "hint block" }, reasons.filter(Boolean).join(", "));
  return html(
    "li",
    { class: "row" },
    html("p", {}, html("b", {}, html("bdi", {}, entry)), why),
    smallButton("Record", `Record ${quoted(entry)}`, () => recordOne([entry])),
  );
}

function confusion({ said, heard, count: times }) {
  let text = `${quoted(said)} was heard as ${quoted(heard)}`;
  if (heard === null) text = `${quoted(said)} was refused or missed`;
  if (said === null) text = `${quoted(heard)} was heard but not said`;
  const figure = html("b", { class: "figure" }, `${times}×`);
  return html("li", { class: "row" }, html("p", {}, text), figure);
}

form.addEventListener("change", draw);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await post("training/start", { engine: form.elements.engine.value });
  await refresh();
});
byId("train-stop").addEventListener("click", async () => {
  await post("training/stop", { run: state.run.id });
  await refresh();
});
