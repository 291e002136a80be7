// The leak budget's slider. The server decides what a budget means; this asks it, and shows the answer.

import { draw } from "../charts.js";

const root = document.querySelector("[data-budget]");
const part = (selector) => root.querySelector(selector);
const [number, slider, verdict] = ["[type=number]", "[type=range]", "[role=status]"].map(part);
const { form } = number;
const address = `${location.pathname.match(/^.*?\/projects\/[^/]+\//)[0]}taggers/budget/`;
const percent = (share) => (share === null ? "not computable" : `${(share * 100).toFixed(2)}%`);

let steps = [];
let asking;
let plotly;

function loadPlotly() {
  plotly ??= new Promise((onload) => {
    if (window.Plotly) onload();
    else document.head.append(Object.assign(document.createElement("script"), { src: root.dataset.plotly, onload }));
  });
  return plotly;
}

function question() {
  const tagger = (form.elements.tagger ?? form.elements.spans)?.value ?? "";
  const query = new URLSearchParams({ tagger: tagger === "rules" ? "" : tagger, max_leak_rate: number.value });
  const kinds = form.querySelector("[data-budget-kinds]:checked")?.dataset.budgetKinds;
  for (const kind of kinds ? kinds.split(",") : []) query.append("kinds", kind);
  return query;
}

function row(point, chosen) {
  const line = document.createElement("tr");
  line.ariaCurrent = point.threshold === chosen?.threshold;
  const rates = [point.leak_rate, point.upper_bound].map(percent);
  for (const text of [point.threshold, point.leaks, ...rates, point.patients_with_leak, percent(point.over_scrub_rate)]) {
    Object.assign(line.insertCell(), { className: "number", textContent: text });
  }
  return line;
}

async function show(answer) {
  steps = answer?.steps ?? [];
  verdict.hidden = !answer;
  part(".budget-slider").hidden = part(".budget-curve").hidden = !answer?.chart;
  if (!answer) return;
  verdict.textContent = answer.explanation;
  verdict.className = answer.kept ? "notice info" : "notice warning";
  if (!answer.chart) return;
  const reached = steps.findIndex((step) => step <= number.valueAsNumber / 100 + 1e-9);
  slider.max = steps.length;
  slider.value = number.value ? reached + 1 || steps.length : 0;
  slider.ariaValueText = number.value ? `${number.value}%` : "No budget";
  part("[data-caution]").textContent = answer.caution;
  part("tbody").replaceChildren(...answer.points.map((point) => row(point, answer.point)));
  await loadPlotly();
  draw(part(".chart"), answer.chart);
}

async function ask() {
  asking?.abort();
  asking = new AbortController();
  try {
    const options = { signal: asking.signal, headers: { Accept: "application/json" } };
    const response = await fetch(`${address}?${question()}`, options);
    await show(response.ok ? await response.json() : null); // A layer's spans, chosen in place of a tagger, have no curve.
  } catch (error) {
    if (error.name !== "AbortError") show({ explanation: "The server did not say what this budget means. Try again." });
  }
}

slider.addEventListener("input", () => {
  number.value = slider.valueAsNumber ? Number((steps[slider.valueAsNumber - 1] * 100).toFixed(2)) : "";
  ask();
});
number.addEventListener("input", ask);
form.addEventListener("change", ({ target }) => root.contains(target) || ask());
ask();
