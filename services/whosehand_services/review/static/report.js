// Shows a report's progress: has its evidence worked out page by page, and then downloads it.

import { evidenceAt } from "./evidence.js";

const [link, card] = ["#report", "#reporting"].map((selector) => document.querySelector(selector));
const [status, bar] = card.children;
let working = false;

link.addEventListener("click", async (event) => {
  event.preventDefault();
  if (working) return;
  working = true;
  card.hidden = bar.hidden = false;
  status.textContent = "Making the report…";
  const asked = await fetch(link.dataset.evidence, { headers: { Accept: "application/json" } }).catch(() => null);
  const pages = asked?.ok ? await asked.json() : [];
  for (const [done, addresses] of pages.entries()) {
    status.textContent = `Making the report: the evidence for page ${done + 1} of ${pages.length}. Keep this window open.`;
    Object.assign(bar, { max: pages.length, value: done });
    for (const address of addresses) await evidenceAt(address);
  }
  status.textContent = "The evidence is ready. Your browser saves the report in a moment.";
  [bar.hidden, working] = [true, false];
  location.assign(link.href);
});
