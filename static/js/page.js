// Small behaviours that any page can ask for with a data attribute.

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

document.addEventListener("click", async (event) => {
  if (event.target.closest("[data-back]")) history.back();
  const button = event.target.closest("[data-copy]");
  if (button) {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C"; // Browsers offer the clipboard only over HTTPS or on this machine.
    }
  }
});

// A datalist whose options depend on what another field holds.
for (const list of document.querySelectorAll("datalist[data-options]")) {
  const options = new Map(Object.entries(JSON.parse(document.getElementById(list.dataset.options).textContent)));
  const chooser = document.getElementById(list.dataset.chosenBy);
  const fill = () => list.replaceChildren(...(options.get(chooser.value) ?? []).map((value) => new Option(value)));
  chooser?.addEventListener("change", fill);
  if (chooser) fill();
}
