// Zoom and pan on a scan, with one outlined box. Boxes are [x, y, width, height] in the picture's pixels.

import { Detail } from "./detail.js";

const MOST_ZOOM = 8; // pixels of the screen to one of the scan
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewer {
  /** Called with each box that is drawn. While it is set, dragging draws instead of panning. */
  onDrawn = null;
  #pointers = new Map();
  #corner = null;
  #box = null;
  #fitted = true;
  #detail = null;

  constructor(element, width, height) {
    Object.assign(this, { element, width, height });
    this.stage = element.querySelector(".stage");
    this.outline = element.querySelector(".outline");
    Object.assign(this.stage.style, { width: `${width}px`, height: `${height}px` });
    if (element.dataset.detail) this.#detail = new Detail(element.querySelector(".paper"), element.dataset.detail);
    this.fit();
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.#paint())).observe(element);
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("dblclick", (event) => this.zoom(2, this.#at(event)));
    element.addEventListener("keydown", (event) => this.#arrow(event));
    element.addEventListener("pointerdown", (event) => this.#down(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    for (const end of ["pointerup", "pointercancel"]) element.addEventListener(end, (event) => this.#up(event));
  }

  fit() {
    this.#centre(this.#least, this.width / 2, this.height / 2);
    this.#fitted = true;
  }

  zoom(factor, [x, y] = [this.element.clientWidth / 2, this.element.clientHeight / 2]) {
    const applied = clamp(this.scale * factor, this.#least, MOST_ZOOM * (this.#detail?.density ?? 1)) / this.scale;
    this.#place(this.scale * applied, x - (x - this.left) * applied, y - (y - this.top) * applied);
  }

  mark(box) {
    this.#box = box;
    this.#paint();
  }

  /** Outline a box, and bring it to the middle with some writing around it. */
  show(box) {
    const [x, y, width, height] = box;
    const scale = Math.min(this.element.clientWidth / width, this.element.clientHeight / height) / 4;
    this.#box = box;
    this.#centre(clamp(scale, this.#least, Math.max(2, this.#least)), x + width / 2, y + height / 2);
  }

  get #least() {
    return Math.min(this.element.clientWidth / this.width, this.element.clientHeight / this.height, 2);
  }

  #centre(scale, x, y) {
    this.#place(scale, this.element.clientWidth / 2 - x * scale, this.element.clientHeight / 2 - y * scale);
  }

  /** The picture can be pushed no further than the middle of the frame. */
  #place(scale, left, top) {
    const [across, down] = [this.element.clientWidth / 2, this.element.clientHeight / 2];
    this.scale = scale;
    this.left = clamp(left, across - this.width * scale, across);
    this.top = clamp(top, down - this.height * scale, down);
    this.#fitted = false;
    this.#paint();
  }

  #pan(across, down) {
    this.#place(this.scale, this.left + across, this.top + down);
  }

  #paint() {
    this.stage.style.transform = `translate(${this.left}px, ${this.top}px) scale(${this.scale})`;
    this.#detail?.want(this.scale * devicePixelRatio > 1 && this.scale > this.#least ? this.#inSight() : null);
    this.outline.hidden = !this.#box;
    if (!this.#box) return;
    const [x, y, width, height] = this.#box.map((side) => side * this.scale);
    const sides = { left: this.left + x, top: this.top + y, width, height };
    for (const [name, pixels] of Object.entries(sides)) this.outline.style[name] = `${pixels}px`;
  }

  #inSight() {
    const [left, top] = this.#onPicture([0, 0]).map(Math.floor);
    const [right, bottom] = this.#onPicture([this.element.clientWidth, this.element.clientHeight]).map(Math.ceil);
    return right > left && bottom > top ? [left, top, right - left, bottom - top] : null;
  }

  #at(event) {
    const frame = this.element.getBoundingClientRect();
    return [event.clientX - frame.left, event.clientY - frame.top];
  }

  #onPicture([x, y]) {
    return [clamp((x - this.left) / this.scale, 0, this.width), clamp((y - this.top) / this.scale, 0, this.height)];
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaMode ? event.deltaY * 30 : event.deltaY;
    this.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), this.#at(event));
  }

  #arrow(event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    this.#pan(...ARROWS[event.key].map((step) => step * 80));
  }

  #down(event) {
    if (event.button) return;
    this.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#at(event));
    this.#corner = this.onDrawn && this.#pointers.size === 1 ? this.#onPicture(this.#at(event)) : null;
    if (this.#corner) this.mark(null);
  }

  #move(event) {
    const [before, now] = [this.#pointers.get(event.pointerId), this.#at(event)];
    if (!before) return;
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const apart = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      this.zoom(apart(now) / apart(before), other);
    } else if (this.#corner) {
      const [[x0, y0], [x1, y1]] = [this.#corner, this.#onPicture(now)];
      this.mark([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
    } else {
      this.#pan(now[0] - before[0], now[1] - before[1]);
    }
  }

  #up(event) {
    this.#pointers.delete(event.pointerId);
    if (!this.#corner) return;
    this.#corner = null;
    if (this.#box && Math.min(...this.#box.slice(2)) * this.scale < 8) this.mark(null); // a click, not a box
    this.onDrawn?.(this.#box);
  }
}
