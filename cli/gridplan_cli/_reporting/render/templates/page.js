"use strict";

const filters = document.getElementById("filters");
const choices = [...filters.querySelectorAll("select")];
const cards = [...document.querySelectorAll(".card")];

function matches(card, { id, value }) {
  const own = card.dataset[id] ?? card.closest(".task").dataset[id];
  // A reply that was cut off has its verdict and "truncated" as well.
  return !value || (id === "verdict" ? own.split(" ").includes(value) : own === value);
}

function applyFilters() {
  for (const card of cards) {
    card.hidden = !choices.every((choice) => matches(card, choice));
  }
  for (const task of document.querySelectorAll(".task")) {
    task.hidden = !task.querySelector(".card:not([hidden])");
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.getElementById("count").textContent = `Showing ${shown} of ${cards.length}`;
}

// The address holds the filter, so that a view can be shared and Back returns to the last one.
function readAddress() {
  if (location.hash === "#gallery") return;
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const choice of choices) {
    const value = wanted.get(choice.id) ?? "";
    // A curve may lead to a level of which the sample has no card.
    if (![...choice.options].some((option) => option.value === value)) {
      choice.add(new Option(value, value));
    }
    choice.value = value;
  }
  applyFilters();
  if (choices.some((choice) => choice.value)) filters.scrollIntoView();
}

filters.addEventListener("change", () => {
  const chosen = choices.filter((choice) => choice.value).map(({ id, value }) => [id, value]);
  history.pushState(null, "", `#${new URLSearchParams(chosen)}`);
  applyFilters();
});
window.addEventListener("hashchange", readAddress);
filters.hidden = false;
applyFilters();
readAddress();

for (const stepper of document.querySelectorAll(".stepper")) {
  const card = stepper.closest(".card");
  const slider = stepper.querySelector("input");
  const show = () => {
    const now = slider.valueAsNumber;
    card.querySelectorAll(".turn").forEach((turn, number) => (turn.hidden = number !== now));
    for (const layer of card.querySelectorAll("[data-turns]")) {
      const spans = layer.dataset.turns.split(" ").map((span) => span.split("-").map(Number));
      layer.toggleAttribute("hidden", !spans.some(([first, last]) => first <= now && now <= last));
      layer.classList.toggle("new", now > 0 && spans.some(([first]) => first === now));
    }
    stepper.querySelector("output").textContent = `Turn ${slider.value} of ${slider.max}`;
  };
  slider.addEventListener("input", show);
  for (const button of stepper.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      slider.valueAsNumber += Number(button.dataset.step);
      show();
    });
  }
  stepper.hidden = false;
  show();
}

const zoom = document.getElementById("zoom");
const magnifier = zoom.querySelector("input");

function magnify() {
  const picture = zoom.querySelector("svg");
  picture.style.width = `${magnifier.value}%`;
  picture.style.maxHeight = `${0.8 * magnifier.value}vh`;
}

function enlarge(picture) {
  zoom.querySelector("div").replaceChildren(picture.querySelector("svg").cloneNode(true));
  magnifier.value = 100;
  magnify();
  zoom.showModal();
}

magnifier.addEventListener("input", magnify);
zoom.querySelector("button").addEventListener("click", () => zoom.close());
for (const button of document.querySelectorAll(".enlarge")) {
  const picture = button.closest(".card").querySelector(".picture");
  for (const target of [button, picture]) target.addEventListener("click", () => enlarge(picture));
  button.hidden = false;
}
