// Fills the fix form from a selection in the original, a click on a replacement, or a button beside a finding.

import { NoteText, TextSelection } from "../selection.js";

const form = document.getElementById("fix");
const table = document.querySelector(".comparison");

function propose(type, text, label) {
  form.elements.type.value = type;
  form.elements.text.value = text.replace(/\s+/g, " ");
  if (Array.from(form.elements.label.options).some((option) => option.value === label)) form.elements.label.value = label;
  form.dispatchEvent(new Event("input"));
}

/** The whole words that are selected in the original. Each of its lines is a cell of its own. */
function selectedText() {
  const pieces = Array.from(table.querySelectorAll("[data-original]"), (cell) => {
    if (!getSelection().containsNode(cell, true)) return "";
    const text = new NoteText(cell.textContent);
    const range = new TextSelection(cell, text).read();
    const words = range && range.start < range.end ? text.snap(range) : null;
    return words ? text.slice(words) : "";
  });
  return pieces.filter(Boolean).join(" ");
}

function takeSelection() {
  const text = selectedText();
  if (text) propose("miss", text);
}

table.addEventListener("pointerup", takeSelection);
document.addEventListener("keyup", (event) => event.key === "Shift" && !form.contains(event.target) && takeSelection());

document.addEventListener("click", (event) => {
  const pair = getSelection().isCollapsed && event.target.closest("[data-pair]");
  const button = pair ? document.getElementById(`pair-${pair.dataset.pair}`) : event.target.closest("[data-fix]");
  if (!button) return;
  propose(button.dataset.fix, button.dataset.text, button.dataset.fixLabel);
  form.elements.text.focus();
});
