// Shows only the chosen engine's settings. Where a form lists several choices, only one empty one is shown.

const choices = [...document.querySelectorAll("[data-engine-choice]")];
const chosen = (choice) => choice.querySelector("select[name$=engine], input[name$=engine]:checked")?.value;

function show() {
  const firstEmpty = choices.find((choice) => !chosen(choice));
  for (const choice of choices) {
    choice.hidden = !chosen(choice) && choice !== firstEmpty;
    for (const group of choice.querySelectorAll("[data-engine]")) group.hidden = group.dataset.engine !== chosen(choice);
  }
}

document.addEventListener("change", show);
window.addEventListener("pageshow", show); // Going back restores the fields without a change event.
show();
