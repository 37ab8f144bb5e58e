// Lays the scan's own pixels over the part of the reduced picture that a viewer has enlarged.

const PAUSE = 250; // milliseconds without zooming or panning

export class Detail {
  /** The scan's pixels to one of the reduced picture, as far as that is known yet. */
  density = 1;
  #image = null;
  #timer = null;
  #wanted = null;
  #busy = false;
  #useless = false;

  constructor(paper, address) {
    Object.assign(this, { paper, address });
  }

  /** Ask for a box of the reduced picture, in its pixels, or with null for none. One is fetched at a time. */
  want(box) {
    clearTimeout(this.#timer);
    this.#wanted = box;
    if (box && !this.#useless) this.#timer = setTimeout(() => this.#fetch(), PAUSE);
  }

  async #fetch() {
    if (this.#busy) return;
    const [box, { naturalWidth, naturalHeight }] = [this.#wanted, this.paper];
    const [x, y, width, height] = box.map((side, index) => side / (index % 2 ? naturalHeight : naturalWidth));
    const src = `${this.address}?${new URLSearchParams({ x, y, width, height })}`;
    const image = Object.assign(new Image(), { src, alt: "", className: "detail", draggable: false });
    this.#busy = true;
    const came = await image.decode().then(() => true, () => false);
    this.#busy = false;
    if (came) this.#lay(image, box);
    if (this.#wanted !== box) this.want(this.#wanted);
  }

  #lay(image, box) {
    const [left, top, width, height] = box.map((side) => `${side}px`);
    const density = image.naturalWidth / box[2];
    if (density < 1.02) {
      this.#useless = this.density === 1 && Math.max(box[2], box[3]) < this.paper.naturalWidth / 2;
      return; // nothing finer than the reduced picture
    }
    this.density = Math.max(this.density, density);
    Object.assign(image.style, { left, top, width, height });
    this.#image?.remove();
    this.paper.after((this.#image = image));
  }
}
