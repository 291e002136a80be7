// Pointing at a replacement shows the other mentions of its entity.

function show(event) {
  const entity = event.target.closest?.("[data-entity]")?.dataset.entity;
  for (const mention of document.querySelectorAll("[data-entity]")) {
    mention.classList.toggle("same", mention.dataset.entity === entity);
  }
}

document.addEventListener("pointerover", show);
document.addEventListener("focusin", show);
