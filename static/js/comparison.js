// Draws a comparison's charts, also when new figures are swapped in, and keeps open what the reader had opened.

import { draw } from "./charts.js";

const board = document.getElementById("board");
const charts = () => board.querySelectorAll("[data-figure]");
let opened = new Map();

function drawAll() {
  for (const element of charts()) draw(element, JSON.parse(element.dataset.figure));
}

board.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target !== board) return;
  opened = new Map([...board.querySelectorAll("details[id]")].map((one) => [one.id, one.open]));
  board.style.minHeight = `${board.offsetHeight}px`; // Or the page would jump while its charts are undrawn.
  charts().forEach((element) => Plotly.purge(element));
});

board.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target !== board) return;
  for (const one of board.querySelectorAll("details[id]")) one.open = opened.get(one.id) ?? one.open;
  drawAll();
  board.style.minHeight = "";
});

drawAll();
// The charts above a link's target have only now taken their height.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}
