// Fetches the evidence for each candidate that is open: one at a time, the nearest writer first.

import { showEvidence } from "./evidence.js";

async function fetchEvidence(details) {
  if (!details.open || details.dataset.asked) return;
  details.dataset.asked = "yes";
  await showEvidence(details.lastElementChild, details.dataset.evidence);
}

const candidates = document.querySelectorAll("details[data-evidence]");
for (const details of candidates) {
  details.firstElementChild.addEventListener("click", () => setTimeout(fetchEvidence, 0, details));
}
for (const details of candidates) await fetchEvidence(details);

// Then the next page of the queue, so that it is ready.
for (const address of document.querySelector("[data-ahead]")?.dataset.ahead.split(" ") ?? []) {
  await fetch(address).then((response) => response.blob()).catch(() => null);
}
