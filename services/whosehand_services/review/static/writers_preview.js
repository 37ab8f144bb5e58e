// Shows, before an enrolment starts, whose references the chosen files would become.

const NAMED_FOLDERS = 5;
const scans = (number) => `${number.toLocaleString("en-GB")} scan${number === 1 ? "" : "s"}`;

export class WritersPreview {
  /** Whether the service has yet to answer. Until it has, nothing may start. */
  waiting = false;
  #answer = null;
  #asked = 0;

  constructor(form) {
    this.form = form;
    this.element = form.querySelector("#writers");
    [, this.list, this.advice, this.button] = this.element.children;
    form.elements.writer.addEventListener("input", () => this.#show());
    this.button.addEventListener("click", () => {
      form.elements.writer.value = this.#answer.top;
      this.#show();
    });
  }

  /** Show what `answer` resolves to, unless a later one is asked for meanwhile. Without one, show nothing. */
  async update(answer) {
    const turn = ++this.#asked;
    [this.#answer, this.waiting, this.element.hidden] = [null, Boolean(answer), !answer];
    this.#show();
    const said = await answer;
    if (turn !== this.#asked) return;
    [this.#answer, this.waiting] = [said, false];
    this.#show();
  }

  #show() {
    const [answer, typed, listed] = [this.#answer, this.form.elements.writer.value.trim(), this.form.elements.list.value];
    const counts = (typed ? answer?.typed : answer?.untyped) ?? [];
    this.list.replaceChildren(...counts.map(([writer, count]) => line(writer ?? typed, count)));
    const byFolder = !typed && !listed && counts.some(([writer]) => writer);
    this.button.hidden = !(byFolder && answer.top && counts.length > 1);
    this.button.textContent = `They are all by one writer, “${answer?.top}”`;
    this.advice.textContent = this.#advice(counts, typed, listed, byFolder);
  }

  #advice(counts, typed, listed, byFolder) {
    if (!counts.length) return this.#answer?.detail ?? "Reading the names…";
    const { folders } = this.#answer;
    if (typed && folders.length > 1) {
      const some = folders.slice(0, NAMED_FOLDERS).join(", ") + (folders.length > NAMED_FOLDERS ? ", …" : "");
      const remedy = listed ? "clear the name and choose “No list”" : "clear the name";
      return `The name that you typed goes to the scans of ${folders.length} folders: ${some}. If each folder is a writer, ${remedy}.`;
    }
    if (byFolder) return "Check that these are people: the names come from the folders and files.";
    if (typed || counts.some(([writer]) => writer)) return "";
    return listed ? `The list ${listed} names no writer. If each writer has a subfolder, choose “No list”.` : "Type the writer's name.";
  }
}

function line(writer, count) {
  const item = document.createElement("li");
  const name = Object.assign(document.createElement("bdi"), { textContent: writer });
  item.append(...(writer ? [name, `: ${scans(count)}`] : [`No writer, so left out: ${scans(count)}`]));
  return item;
}
