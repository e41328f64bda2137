"use strict";

const filters = document.getElementById("filters");
const choices = [...filters.querySelectorAll("select")];
const cards = [...document.querySelectorAll(".card")];

function matches(card, { id, value }) {
  const own = card.dataset[id];
  // A reply that was cut off has its verdict and "truncated" as well.
  return !value || (id === "verdict" ? own.split(" ").includes(value) : own === value);
}

function applyFilters() {
  for (const card of cards) {
    card.hidden = !choices.every((choice) => matches(card, choice));
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.getElementById("count").textContent = `Showing ${shown} of ${cards.length}`;
}

filters.addEventListener("change", applyFilters);
// Going back to the page restores the choices without a change event.
window.addEventListener("pageshow", applyFilters);
filters.hidden = false;
applyFilters();

for (const stepper of document.querySelectorAll(".stepper")) {
  const slider = stepper.querySelector("input");
  const turns = [...stepper.parentElement.querySelectorAll(".turn")];
  const show = () => {
    turns.forEach((turn, number) => (turn.hidden = number !== slider.valueAsNumber));
    stepper.querySelector("output").textContent = `Turn ${slider.value} of ${slider.max}`;
  };
  slider.addEventListener("input", show);
  stepper.hidden = false;
  show();
}
