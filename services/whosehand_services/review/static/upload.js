// Collects dropped and chosen files, uploads the scans a few at a time, and then starts the job.
// Every file is named to the service, so that one that could not be uploaded gets a failed row.

import { WritersPreview } from "./writers_preview.js";

const AT_ONCE = 3;
const PAUSES = [1, 2, 4, 8]; // seconds, before each further attempt
const LISTED = 200;
const SYSTEM_FILE = /(^|\/)(\._|\.[^/]+\/|__macosx\/|@eadir\/)/i; // named, so that it is reported, but never sent

const one = (selector) => document.querySelector(selector);
const form = one("#submit");
const hasSuffix = (path, suffixes) => suffixes.split(" ").some((suffix) => path.toLowerCase().endsWith(suffix));
const isScan = (item) => hasSuffix(item.path, form.dataset.scanSuffixes);
const isAttached = (item) => item.file && !isScan(item);
const sizeOf = (some) => some.reduce((sum, item) => sum + (item.file?.size ?? 0), 0);
const counted = (number) => `${number.toLocaleString("en-GB")} file${number === 1 ? "" : "s"}`;
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en-GB", { maximumFractionDigits: 1 })} MB`;

/** Each has a `path` and a `file`, and later a `checksum` or a `failure`. */
let items = [];
let collecting = 0;
let sending = false;
/** The list that the person picked, or "" for none. Until they pick, the likely one is offered. */
let pickedList = null;
const preview = new WritersPreview(form);

function list(element, lines) {
  const shown = lines.slice(0, LISTED);
  if (lines.length > LISTED) shown.push(`and ${counted(lines.length - LISTED)} more`);
  element.replaceChildren(...shown.map((line) => Object.assign(document.createElement("li"), { textContent: line })));
}

function complain(message, lines = []) {
  one("#trouble").hidden = !message;
  one("#trouble p").textContent = message;
  list(one("#trouble ul"), lines);
  one("#without").hidden = !lines.length;
  one("#start").textContent = lines.length ? "Try those again" : "Start";
}

function showChosen() {
  one("#chosen").hidden = !items.length && !collecting;
  one("#summary").textContent = collecting ? "Looking through the folders…" : `${counted(items.length)}, ${megabytes(sizeOf(items))}`;
  one("#clear").disabled = sending || collecting > 0;
  one("#start").disabled = one("#without").disabled = one("#clear").disabled || preview.waiting;
  list(one("#names"), items.map((item) => item.path).sort(new Intl.Collator("en", { numeric: true }).compare));
}

function offerLists() {
  const lists = items.filter((item) => isAttached(item) && hasSuffix(item.path, form.dataset.listSuffixes));
  one("#lists").hidden = !lists.length;
  const likely = lists.filter(({ path }) => !/\.txt$/i.test(path)); // most text files are only notes
  const isChosen = (path) => path === (pickedList ?? (likely.length === 1 && likely[0].path));
  one("#list").replaceChildren(new Option("No list", ""), ...lists.map(({ path }) => new Option(path, path, false, isChosen(path))));
}

function add(path, file, failure) {
  items.push(SYSTEM_FILE.test(path) ? { path } : { path, file, failure });
}

async function collect(entry) {
  const path = entry.fullPath.replace(/^\//, "");
  try {
    if (entry.isFile) return add(path, await new Promise((...settle) => entry.file(...settle)));
    const reader = entry.createReader();
    for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
      await Promise.all(batch.map(collect));
    }
  } catch {
    add(path, null, "The browser cannot read it.");
  }
}

async function take(gather) {
  if (sending) return;
  collecting += 1;
  const gathered = gather();
  showChosen();
  await gathered;
  collecting -= 1;
  complain("");
  offerLists();
  await showWriters();
}

async function showWriters() {
  const enrols = items.length && form.elements.kind.value === "enrol";
  const shown = preview.update(enrols ? post(form.dataset.writers, filledForm()) : null);
  showChosen();
  await shown;
  showChosen();
}

/** The form, with the scans by name and the other files attached. */
function filledForm() {
  const body = new FormData(form);
  body.delete("files");
  for (const item of items.filter(isAttached)) body.append("files", item.file, item.path);
  const named = items.filter((item) => !isAttached(item));
  body.set("uploads", JSON.stringify(named.map(({ path, checksum }) => ({ path, checksum }))));
  return body;
}

/** Resolves to the status, 0 if there was no answer, and to what the service said. */
function post(address, body, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.setRequestHeader("X-CSRF-Token", form.elements.csrf.value);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = onProgress;
    request.onloadend = () => {
      const lost = request.status ? `The service answered ${request.status}.` : "The connection broke, or a file cannot be read.";
      resolve({ status: request.status, detail: lost, ...request.response });
    };
    request.send(body);
  });
}

function showProgress(text, value, max) {
  one("#sending").hidden = false;
  one("#sent").textContent = text;
  Object.assign(one("#sending progress"), { max: max || 1, value });
}

async function uploadScans() {
  const scans = items.filter((item) => item.file && isScan(item));
  const waiting = scans.filter((item) => !item.checksum);
  const total = sizeOf(scans);
  let [done, bytes, hopeless] = [scans.length - waiting.length, total - sizeOf(waiting), 0];

  async function upload(item) {
    let sent = 0;
    const advance = (now) => {
      [bytes, sent] = [bytes + now - sent, now];
      showProgress(`Uploaded ${done} of ${counted(scans.length)}. Keep this window open.`, bytes, total);
    };
    for (const pause of [0, ...PAUSES]) {
      await new Promise((resolve) => setTimeout(resolve, pause * 1000));
      const answer = await post(form.dataset.uploads, item.file, (event) => advance(event.loaded));
      [item.checksum, item.failure] = [answer.checksum, answer.checksum ? undefined : answer.detail];
      if (answer.status && answer.status < 500) break;
    }
    [done, hopeless] = item.checksum ? [done + 1, 0] : [done, hopeless + 1];
    advance(item.checksum ? item.file.size : 0);
  }

  // While the service is down, there is no use in waiting for each of hundreds of files in turn.
  const work = async () => {
    while (waiting.length && hopeless < 2 * AT_ONCE) await upload(waiting.shift());
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  for (const item of waiting) item.failure = "It was not tried, since so many others failed.";
}

async function start(withoutFailures) {
  if (!items.length) return complain("Choose some files first.");
  if (!withoutFailures) await uploadScans();
  const failed = items.filter((item) => item.failure);
  if (failed.length && !withoutFailures) {
    const lines = failed.map((item) => `${item.path}: ${item.failure}`);
    return complain(`${counted(failed.length)} could not be uploaded. Nothing has been started yet.`, lines);
  }
  const answer = await post(form.action, filledForm(), (event) => showProgress("Starting the job…", event.loaded, event.total));
  if (!answer.job) return complain(answer.detail);
  items = [];
  location.assign(answer.job);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (sending || collecting || preview.waiting) return;
  sending = true;
  complain("");
  showChosen();
  await start(event.submitter === one("#without"));
  sending = false;
  if (!items.length) return;
  one("#sending").hidden = true;
  showChosen();
});

for (const input of form.querySelectorAll("[type=file]")) {
  input.addEventListener("change", () =>
    take(() => {
      for (const file of input.files) add(file.webkitRelativePath || file.name, file);
      input.value = "";
    }),
  );
}

one("#clear").addEventListener("click", () => take(() => ([items, pickedList] = [[], null])));
one("#list").addEventListener("change", () => (pickedList = one("#list").value));
form.addEventListener("change", (event) => ["list", "kind"].includes(event.target.name) && showWriters());

// The whole window takes a drop: a near miss would otherwise open the file in place of the form.
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    one(".drop").classList.toggle("over", name === "dragover");
    if (name !== "drop") return;
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const gather = (item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? collect(entry) : add(file.name, file);
    };
    take(() => Promise.all(dropped.map(gather)));
  });
}

addEventListener("beforeunload", (event) => sending && items.length && event.preventDefault());
