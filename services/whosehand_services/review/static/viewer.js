// A scan in Leaflet, with one marked box. Boxes are [x, y, width, height] in the pixels of the reduced picture.

import { CRS, imageOverlay, latLngBounds, map, rectangle, tooltip, Transformation } from "../leaflet/leaflet-src.esm.js";

const MOST_ZOOM = 3; // doublings beyond one pixel of the screen to one of the scan
const PAUSE = 250; // milliseconds without zooming or panning, before the scan's own pixels are fetched
const AT_ONCE = { animate: false };
const SETTINGS = {
  crs: { ...CRS.Simple, transformation: new Transformation(1, 0, 1, 0) }, // y counts downwards
  zoomSnap: 0,
  zoomDelta: Math.log2(1.5),
  wheelPxPerZoomLevel: 150,
  zoomAnimation: false,
  inertia: false,
  trackResize: false,
  zoomControl: false,
  attributionControl: false,
};

const boundsOf = ([x, y, width, height]) => latLngBounds([y, x], [y + height, x + width]);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewer {
  #map;
  #whole;
  #mark = rectangle(boundsOf([0, 0, 0, 0]), { className: "outline", interactive: false });
  #fitted = true;
  #onDrawn = null;
  #corner = null;
  #detail = null;
  #timer = null;
  #fetching = false;

  /** Take over an element whose picture, of the class "paper", has loaded. */
  constructor(element) {
    const paper = element.querySelector(".paper");
    Object.assign(this, { element, width: paper.naturalWidth, height: paper.naturalHeight });
    this.#whole = [0, 0, this.width, this.height];
    this.#map = map(element, { ...SETTINGS, maxZoom: MOST_ZOOM });
    this.fit();
    this.cover(paper, 1);
    this.#map.on("movestart", () => (this.#fitted = false));
    this.#map.on("moveend", () => this.#settle());
    new ResizeObserver(() => this.#resize()).observe(element);
    element.addEventListener("pointerdown", (event) => this.#startBox(event));
    element.addEventListener("pointermove", (event) => this.#corner && this.mark(this.#boxTo(event)));
    element.addEventListener("pointerup", (event) => this.#endBox(event));
    element.addEventListener("pointercancel", () => (this.#corner = null));
  }

  /** Lay a picture of the whole page on the scan. */
  cover(image, zIndex = 3) {
    imageOverlay(image, boundsOf(this.#whole), { zIndex }).addTo(this.#map);
  }

  fit() {
    this.#map.options.minZoom = this.#zoomFor(this.#whole);
    this.#map.setView(boundsOf(this.#whole).getCenter(), this.#map.getMinZoom(), { reset: true });
    this.#fitted = true;
  }

  zoom(steps) {
    this.#map.zoomIn(steps * SETTINGS.zoomDelta, AT_ONCE);
  }

  /** Outline a box, or with null none. */
  mark(box) {
    if (box) this.#mark.setBounds(boundsOf(box)).addTo(this.#map);
    else this.#mark.remove();
  }

  /** Outline a passage for good, with its number. */
  addPassage(box, number, colour, onClick) {
    const bounds = boundsOf(box);
    rectangle(bounds, { className: `passage ${colour}` }).on("click", () => this.#onDrawn || onClick()).addTo(this.#map);
    const label = { content: String(Number(number)), className: `number ${colour}`, direction: "left", permanent: true };
    tooltip(bounds.getSouthWest(), { ...label, offset: [4, 10] }).addTo(this.#map);
  }

  /** Outline a box, and bring it to the middle with some writing around it. */
  show(box) {
    const [x, y, width, height] = box;
    const around = 0.15 * Math.max(this.width, this.height);
    this.mark(box);
    this.#map.setView(boundsOf(box).getCenter(), this.#zoomFor([x, y, width + around, height + around]), AT_ONCE);
  }

  /** While there is a function here, dragging draws a box for it instead of panning. */
  set onDrawn(call) {
    this.#onDrawn = call;
    this.#map.dragging[call ? "disable" : "enable"]();
    this.element.classList.toggle("drawing", Boolean(call));
  }

  #zoomFor([, , width, height]) {
    const size = this.#map.getSize();
    return Math.log2(Math.min(size.x / width, size.y / height, 2));
  }

  #resize() {
    const wasFitted = this.#fitted;
    this.#map.invalidateSize();
    this.#map.options.minZoom = this.#zoomFor(this.#whole);
    if (wasFitted) this.fit();
  }

  /** Keep the middle of the frame on the picture, and ask for its detail once it rests. */
  #settle() {
    const middle = this.#map.getCenter();
    const [x, y] = this.#onPicture(middle);
    if (!middle.equals([y, x], 2 / 2 ** this.#map.getZoom())) this.#map.panTo([y, x], AT_ONCE);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fetchDetail(), PAUSE);
  }

  /** Lay the scan's own pixels over the part in sight. One part is fetched at a time, since each reads the scan. */
  async #fetchDetail() {
    const isEnlarged = 2 ** this.#map.getZoom() * devicePixelRatio > 1 && !this.#fitted;
    if (!this.element.dataset.detail || !isEnlarged) return;
    if (this.#fetching) return this.#settle();
    const sight = this.#map.getBounds();
    const [left, top] = this.#onPicture(sight.getSouthWest()).map(Math.floor);
    const [right, bottom] = this.#onPicture(sight.getNorthEast()).map(Math.ceil);
    const box = [left, top, right - left, bottom - top];
    const [x, y, width, height] = this.inShares(box);
    const src = `${this.element.dataset.detail}?${new URLSearchParams({ x, y, width, height })}`;
    const image = Object.assign(new Image(), { src, alt: "", className: "detail" });
    this.#fetching = true;
    const came = await image.decode().then(() => true, () => false);
    this.#fetching = false;
    const density = image.naturalWidth / box[2];
    if (came && density > 1.02) {
      this.#detail?.remove();
      this.#detail = imageOverlay(image, boundsOf(box), { zIndex: 2 }).addTo(this.#map);
      this.#map.setMaxZoom(Math.max(this.#map.getMaxZoom(), MOST_ZOOM + Math.log2(density)));
    } else if (came && !this.#detail && Math.max(width, height) < 0.5) {
      delete this.element.dataset.detail; // the scan has nothing finer than the reduced picture
    }
  }

  inShares(box) {
    return box.map((side, index) => side / (index % 2 ? this.height : this.width));
  }

  inPixels(shares) {
    return shares.map((side, index) => side * (index % 2 ? this.height : this.width));
  }

  #onPicture({ lat, lng }) {
    return [clamp(lng, 0, this.width), clamp(lat, 0, this.height)];
  }

  #boxTo(event) {
    const [[x0, y0], [x1, y1]] = [this.#corner, this.#onPicture(this.#map.mouseEventToLatLng(event))];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  }

  #startBox(event) {
    const draws = this.#onDrawn && event.isPrimary && !event.button; // a second finger pinches
    this.#corner = draws ? this.#onPicture(this.#map.mouseEventToLatLng(event)) : null;
    if (draws) this.element.setPointerCapture(event.pointerId);
  }

  #endBox(event) {
    if (!this.#corner) return;
    const box = this.#boxTo(event);
    const isClick = Math.min(...box.slice(2)) * 2 ** this.#map.getZoom() < 8;
    this.#corner = null;
    this.mark(isClick ? null : box);
    this.#onDrawn?.(isClick ? null : box);
  }
}
