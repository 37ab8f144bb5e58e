// One page: joins the viewer to its buttons and to the crops.

import { Viewer } from "./viewer.js";

const one = (selector) => document.querySelector(selector);

function toggle(button, onChange) {
  button?.addEventListener("click", () => {
    button.ariaPressed = button.ariaPressed !== "true";
    onChange(button.ariaPressed === "true");
  });
}

function offerInk(viewer, hint) {
  const ink = one(".ink");
  toggle(one("#show-ink"), async (shown) => {
    ink.hidden = one(".legend").hidden = !shown;
    if (ink.src) return;
    ink.src = ink.dataset.src;
    viewer.cover(ink);
    hint.textContent = "Finding the ink…";
    hint.textContent = await ink.decode().then(() => "", () => "The ink cannot be shown.");
  });
}

function offerBox(viewer, hint) {
  const form = one("#box");
  const drawn = (box) => {
    form.hidden = !box;
    hint.textContent = box ? "" : "Drag a box around one person's writing. Several lines work best.";
    if (!box) return;
    const shares = viewer.inShares(box);
    ["x", "y", "width", "height"].forEach((side, index) => (form.elements[side].value = shares[index]));
    form.elements.writer.focus({ preventScroll: true });
  };
  toggle(one("#draw"), (drawing) => {
    viewer.onDrawn = drawing ? drawn : null;
    viewer.mark(null);
    drawn(null);
    if (!drawing) hint.textContent = "";
  });
}

/** The address's fragment names a place, in pixels or in shares of the picture; so does a clicked crop. */
function followPlaces(viewer) {
  const show = (text) => {
    const [, shares, numbers] = text.match(/^(shares=)?([\d.]+(,[\d.]+){3})$/) ?? [];
    if (!numbers) return;
    const box = numbers.split(",").map(Number);
    viewer.show(shares ? viewer.inPixels(box) : box);
  };
  show(location.hash.slice(1));
  addEventListener("hashchange", () => show(location.hash.slice(1)));
  document.addEventListener("click", (event) => {
    const crop = event.target.closest(".crop");
    if (crop?.dataset.page !== viewer.element.dataset.page || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    one("#draw[aria-pressed=true]")?.click();
    show(crop.dataset.box);
    viewer.element.scrollIntoView({ block: "nearest" });
  });
}

/** The main passage is laid first, so that a note within its box can be clicked. */
function outlinePassages(viewer) {
  for (const item of document.querySelectorAll("[data-passage]")) {
    if (!item.dataset.shares) continue;
    const box = viewer.inPixels(item.dataset.shares.split(",").map(Number));
    item.tabIndex = -1;
    viewer.addPassage(box, item.dataset.passage, item.className, () => item.focus());
  }
}

function open(hint) {
  const viewer = new Viewer(one("#viewer"));
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => viewer.zoom(Number(button.dataset.zoom)));
  }
  one("#fit").addEventListener("click", () => viewer.fit());
  offerInk(viewer, hint);
  offerBox(viewer, hint);
  outlinePassages(viewer);
  hint.textContent = "";
  one("#tools").hidden = false;
  followPlaces(viewer);
}

if (one("#viewer")) {
  const [paper, hint] = [one(".paper"), one(".hint")];
  hint.textContent = "Loading the scan…";
  paper.decode().then(() => open(hint), () => (hint.textContent = "The scan cannot be shown. Reload to try again."));
}
