/** Draws carts on one canvas over a map: a thousand markers would each be an element. */

import { h } from "./dom.js";
import { SHAPES } from "./status.js";

/**
 * @typedef {object} Mark
 * @property {string} id
 * @property {number} lat
 * @property {number} lon
 * @property {number} [heading_deg]
 * @property {import("./status.js").Shape} shape
 * @property {boolean} [chosen]
 */

const NAMED_UP_TO = 60;
const REACH_PX = 22;
const SPRITE_PX = 28;

export class CartLayer {
  /** @type {Mark[]} */
  #marks = [];
  /** @type {{ mark: Mark, x: number, y: number }[]} */
  #seen = [];
  /** @type {Map<string, HTMLCanvasElement>} */
  #sprites = new Map();
  #canvas = h("canvas.carts");
  #due = 0;

  /**
   * @param {L.Map} map
   * @param {{ size?: number, named?: boolean }} [look]
   */
  constructor(map, { size = 1, named = true } = {}) {
    this.map = map;
    this.size = size;
    this.named = named;
    map.getContainer().append(this.#canvas);
    map.on("move resize", () => this.#schedule());
    map.on("unload", () => cancelAnimationFrame(this.#due));
  }

  /** @param {Mark[]} marks */
  show(marks) {
    this.#marks = marks;
    this.#schedule();
  }

  /**
   * The id of the cart at a point of the map's element.
   * @param {L.Point} point
   */
  at(point) {
    const away = (/** @type {{ x: number, y: number }} */ { x, y }) => point.distanceTo([x, y]);
    const near = this.#seen.filter((each) => away(each) < REACH_PX);
    return near.sort((a, b) => away(a) - away(b))[0]?.mark.id;
  }

  #schedule() {
    this.#due ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#due = 0;
    const { x: width, y: height } = this.map.getSize();
    const [canvas, ratio] = [this.#canvas, devicePixelRatio];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    [canvas.width, canvas.height] = [width * ratio, height * ratio];
    pen.scale(ratio, ratio);
    this.#seen = this.#marks
      .map((mark) => ({ mark, ...this.map.latLngToContainerPoint([mark.lat, mark.lon]) }))
      .filter(({ x, y }) => x > -20 && y > -20 && x < width + 20 && y < height + 20);
    const few = this.#seen.length <= NAMED_UP_TO;
    const side = Math.round(SPRITE_PX * this.size * (few ? 1 : 0.65));
    // What needs a person lies on top.
    this.#seen.sort(
      (a, b) => Number(a.mark.shape !== "driving") - Number(b.mark.shape !== "driving"),
    );
    for (const { mark, x, y } of thinned(this.#seen, side / 3)) {
      if (mark.chosen) ring(pen, x, y, side * 0.62);
      pen.drawImage(this.#sprite(mark, side, ratio), x - side / 2, y - side / 2, side, side);
    }
    if (few && this.named) this.#name(pen);
  }

  /**
   * @param {Mark} mark
   * @param {number} side
   * @param {number} ratio
   */
  #sprite({ shape, heading_deg }, side, ratio) {
    const pointed = shape === "driving" && heading_deg !== undefined;
    const turn = pointed ? Math.round(heading_deg / 5) * 5 : 0;
    // An arrow would claim a heading that nobody knows.
    const { body } = SHAPES[shape === "driving" && !pointed ? "unknown" : shape];
    const key = `${shape} ${pointed} ${turn} ${side * ratio}`;
    let sprite = this.#sprites.get(key);
    if (!sprite) {
      sprite = h("canvas", { width: Math.ceil(side * ratio), height: Math.ceil(side * ratio) });
      const pen = /** @type {CanvasRenderingContext2D} */ (sprite.getContext("2d"));
      pen.translate(sprite.width / 2, sprite.width / 2);
      pen.scale(sprite.width / 30, sprite.width / 30);
      pen.rotate((turn * Math.PI) / 180);
      Object.assign(pen, {
        strokeStyle: "#fff",
        lineJoin: "round",
        lineCap: "round",
        lineWidth: 4,
      });
      pen.fillStyle = SHAPES[shape].colour;
      pen.stroke(new Path2D(body));
      pen.fill(new Path2D(body));
      pen.lineWidth = 2;
      pen.stroke(new Path2D(SHAPES[shape].mark));
      this.#sprites.set(key, sprite);
    }
    return sprite;
  }

  /** @param {CanvasRenderingContext2D} pen */
  #name(pen) {
    pen.font = `700 13px ${getComputedStyle(this.#canvas).fontFamily}`;
    Object.assign(pen, {
      strokeStyle: "#fff",
      fillStyle: "#1b2620",
      lineWidth: 4,
      lineJoin: "round",
    });
    /** @type {{ x: number, y: number, end: number }[]} */
    const taken = [];
    for (const { mark, x, y } of this.#seen) {
      const width = pen.measureText(mark.id).width;
      const start = x + 17 + width < this.map.getSize().x ? x + 17 : x - 17 - width;
      const end = start + width;
      if (taken.some((box) => Math.abs(box.y - y) < 14 && start < box.end + 8 && box.x < end + 8))
        continue;
      taken.push({ x: start, y, end });
      pen.strokeText(mark.id, start, y + 4);
      pen.fillText(mark.id, start, y + 4);
    }
  }
}

/**
 * One of each look in each cell: the white edges of a barn full of carts would hide them all.
 * @param {{ mark: Mark, x: number, y: number }[]} seen
 * @param {number} cellPx
 */
function thinned(seen, cellPx) {
  /** @type {(each: (typeof seen)[0]) => string} */
  const key = ({ mark, x, y }) =>
    `${Math.round(x / cellPx)} ${Math.round(y / cellPx)} ${mark.shape} ${mark.chosen}`;
  return new Map(seen.map((each) => [key(each), each])).values();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function ring(pen, x, y, radius) {
  Object.assign(pen, { strokeStyle: "#1f5f9e", lineWidth: 3 });
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

/**
 * A cart's mark, or none if it has no position.
 * @param {import("./types.js").CartSummary} cart
 * @param {import("./status.js").Shape} shape
 * @param {boolean} [chosen]
 * @returns {Mark[]}
 */
export function markOf({ id, lat, lon, heading_deg }, shape, chosen) {
  return lat === undefined || lon === undefined
    ? []
    : [{ id, lat, lon, heading_deg, shape, chosen }];
}
