// Keeps a list's ticks from sheet to sheet, by what was ticked and not by its place, until they are used.
// A button with data-needs waits for that many ticks, and one with data-most takes no more than that.

const form = document.querySelector("[data-ticks]");
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const counter = form.querySelector(".ticked");
const storageKey = `ticks ${form.dataset.ticks}`;
const load = () => new Set(JSON.parse(sessionStorage.getItem(storageKey) ?? "[]"));

function show() {
  const ticked = load();
  for (const box of boxes) box.checked = ticked.has(box.value);
  const elsewhere = [...ticked].filter((value) => !boxes.some((box) => box.value === value));
  const hidden = (value) => Object.assign(document.createElement("input"), { type: "hidden", name: counter.dataset.name, value });
  counter.hidden = !ticked.size;
  counter.firstElementChild.replaceChildren(
    `${ticked.size} ticked${elsewhere.length ? `, ${elsewhere.length} of them not shown here` : ""}`,
    ...elsewhere.map(hidden),
  );
  for (const button of form.querySelectorAll("[data-needs]")) {
    button.disabled = ticked.size < button.dataset.needs || ticked.size > (button.dataset.most ?? Infinity);
  }
}

form.addEventListener("change", ({ target }) => {
  const ticked = load();
  ticked[target.checked ? "add" : "delete"](target.value);
  sessionStorage.setItem(storageKey, JSON.stringify([...ticked]));
  show();
});
form.addEventListener("submit", () => sessionStorage.removeItem(storageKey));
counter.lastElementChild.addEventListener("click", () => {
  sessionStorage.removeItem(storageKey);
  show();
});
addEventListener("pageshow", show);
show();
