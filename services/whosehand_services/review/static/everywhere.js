// What every view has: keys, local times, suggested names and the way back.

const all = (selector) => [...document.querySelectorAll(selector)];
const isTyping = (element) => element.matches("select, input:not([type=checkbox], [type=radio])");

// A key presses or focuses the control whose data-key lists it. A viewer that has the focus takes its own keys first.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event.target)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = all("[data-key]").find((each) => each.dataset.key.split(" ").includes(event.key.toLowerCase()));
  if (!control) return;
  event.preventDefault();
  if (event.repeat && control.form) return; // a key held down must not decide page after page
  if (isTyping(control)) control.focus();
  else control.click();
});

// A second press while the first is on its way would record a decision twice.
let leaving = false;
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || (event.submitter?.formMethod || event.target.method) !== "post") return;
  if (leaving) event.preventDefault();
  leaving = true;
  setTimeout(() => (leaving = false), 10_000);
});
addEventListener("pageshow", () => (leaving = false));

for (const time of all("time")) {
  time.title = time.textContent;
  time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

for (const input of all("[data-suggestions]")) {
  const suggest = async () => {
    const named = input.value;
    const response = await fetch(`${input.dataset.suggestions}?${new URLSearchParams({ named })}`, {
      headers: { Accept: "application/json" },
    }).catch(() => null);
    if (!response?.ok || named !== input.value) return;
    input.list.replaceChildren(...(await response.json()).map((name) => new Option(name)));
  };
  input.addEventListener("focus", suggest);
  input.addEventListener("input", suggest);
}

for (const button of all("[data-back]")) {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
}
