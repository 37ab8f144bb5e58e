// Two pages side by side: each zooms and pans, and a clicked crop is shown on both with its counterpart.

import { showEvidence } from "./evidence.js";
import { Viewer } from "./viewer.js";

const evidence = document.querySelector("#likeness");
const viewers = [];

for (const [side, element] of document.querySelectorAll(".viewer").entries()) {
  const paper = element.querySelector(".paper");
  paper.decode().then(
    () => (viewers[side] = new Viewer(element)),
    () => (element.querySelector(".hint").textContent = "The scan cannot be shown."),
  );
}

evidence?.addEventListener("click", (event) => {
  const pair = event.target.closest(".crop")?.parentElement;
  if (!pair || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  pair.querySelectorAll(".crop").forEach((crop, side) => viewers[side]?.show(crop.dataset.box.split(",").map(Number)));
  viewers[0]?.element.scrollIntoView({ block: "nearest" });
});
if (evidence) showEvidence(evidence, evidence.dataset.evidence);
