/** A cart on the map: where it is now, or a replay of where it has been. */

import { getAll } from "../lib/api.js";
import { CartLayer, markOf } from "../lib/cart_layer.js";
import { moment } from "../lib/clock.js";
import { ask, attempt } from "../lib/dialogs.js";
import { field, fill, h, select, setText } from "../lib/dom.js";
import { count, kmh } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { baseMap, fit } from "../lib/map.js";
import { PublishedMap } from "../lib/published_map.js";
import { ZoneLayer } from "../lib/zone_layer.js";
import { minutes } from "./filters.js";

/**
 * @import { CartSummary, Page } from "../lib/types.js"
 * @typedef {{ cart_ms: number, lat: number, lon: number, heading_deg: number | null,
 *   speed_mps: number | null, hole: number | null }} Point
 */

const MOST_POINTS = 30_000;
const STEP_MS = 100;
const TIMES_FASTER = 10;
/** A longer silence is neither drawn as driven nor waited for. */
const GAP_MS = 15_000;

export class Track {
  /** @type {Point[] | null} Null while the cart is shown live. */
  #points = null;
  #timer = 0;
  #placed = false;
  #canvas = h("div.track", { role: "region", "aria-label": "Map of this cart" });
  #span = select([
    ["", "Live"],
    ["10", "Last 10 minutes"],
    ["60", "Last hour"],
    ["300", "Last 5 hours"],
    ["other", "Other times…"],
  ]);
  #play = h("button", { onclick: () => (this.#timer ? this.#halt() : this.#run()) });
  #slider = h("input", { type: "range", "aria-label": "Time", oninput: () => this.#showPoint() });
  #readout = h("output");
  #about = h("small");
  #player = h("div.player", { hidden: true }, this.#play, this.#slider, this.#readout);
  #line = L.polyline([], { color: "#1f5f9e", weight: 3, interactive: false });

  /**
   * @param {Page} page
   * @param {string} id
   * @param {() => number} skewMs Tracks go by the cart's clock.
   */
  constructor(page, id, skewMs) {
    this.page = page;
    this.id = id;
    const title = h(
      "div.row.spread",
      null,
      h("h2", null, "Track"),
      h("label.row", null, "Replay", this.#span),
    );
    this.element = h(
      "section.card.stack",
      { "aria-label": "Track" },
      title,
      this.#canvas,
      this.#player,
      this.#about,
    );
    this.map = baseMap(this.#canvas, { tiles: page.me.tiles, signal: page.signal });
    this.site = new PublishedMap(this.map, page.api, { signal: page.signal }, () => {
      this.#line.bringToFront();
      if (!this.#points) fit(this.map, this.site.bounds);
    });
    this.layer = new CartLayer(this.map, { named: false });
    const zones = new ZoneLayer(this.map);
    // A replay is of another time, with other zones.
    page.feed.watch(
      (overview) => zones.show((!this.#points && overview?.zones) || []),
      page.signal,
    );
    this.#line.addTo(this.map);
    this.#span.onchange = () => attempt(() => this.#choose(Date.now() + skewMs()));
    page.signal.addEventListener("abort", () => this.#halt());
  }

  /**
   * @param {CartSummary | undefined} cart
   * @param {import("../lib/status.js").Shape} shape
   * @param {number | null | undefined} mapVersion
   */
  showLive(cart, shape, mapVersion) {
    this.site.follow(mapVersion);
    if (this.#points) return;
    const marks = cart ? markOf(cart, shape) : [];
    this.layer.show(marks);
    if (marks.length && mapVersion === null && !this.#placed) {
      this.#placed = true;
      this.map.setView([marks[0].lat, marks[0].lon], 18);
    }
  }

  /** @param {number} nowMs */
  async #choose(nowMs) {
    const chosen = this.#span.value;
    const query =
      chosen === "other"
        ? await askTimes()
        : chosen && { since_ms: nowMs - Number(chosen) * 60_000 };
    this.#halt();
    this.#replay(null);
    if (!query) {
      this.#span.value = "";
      return;
    }
    const { api, signal } = this.page;
    const points = await getAll(`${api}/carts/${this.id}/track`, { query, signal }, MOST_POINTS);
    if (this.#span.value === chosen) this.#replay(points);
  }

  /** @param {Point[] | null} points */
  #replay(points) {
    this.#points = points;
    this.#player.hidden = !points?.length;
    this.#line.setLatLngs(pieces(points ?? []));
    this.layer.show([]);
    setText(this.#about, points ? about(points.length) : "");
    if (!points?.length) return;
    Object.assign(this.#slider, { min: 0, max: points.length - 1, value: 0 });
    fit(this.map, this.#line.getBounds());
    this.#showPoint();
  }

  #showPoint() {
    const point = this.#points?.[this.#slider.valueAsNumber];
    if (!point) return;
    const { lat, lon, heading_deg, speed_mps, hole } = point;
    const shape = speed_mps === 0 ? "standing" : "driving";
    this.layer.show([{ id: this.id, lat, lon, heading_deg: heading_deg ?? undefined, shape }]);
    const parts = [
      moment(point.cart_ms),
      speed_mps !== null && `${kmh(speed_mps)} km/h`,
      hole !== null && `hole ${hole}`,
    ];
    this.#slider.ariaValueText = parts.filter(Boolean).join(" · ");
    setText(this.#readout, this.#slider.ariaValueText);
  }

  #run() {
    const [points, slider] = [this.#points ?? [], this.#slider];
    if (slider.value === slider.max) slider.valueAsNumber = 0;
    let aheadMs = 0;
    fill(this.#play, icon("pause"), "Pause");
    this.#timer = setInterval(() => {
      let index = slider.valueAsNumber;
      aheadMs += STEP_MS * TIMES_FASTER;
      for (; index < points.length - 1; index++) {
        const stepMs = Math.min(points[index + 1].cart_ms - points[index].cart_ms, GAP_MS);
        if (stepMs > aheadMs) break;
        aheadMs -= stepMs;
      }
      slider.valueAsNumber = index;
      this.#showPoint();
      if (index >= points.length - 1) this.#halt();
    }, STEP_MS);
  }

  #halt() {
    clearInterval(this.#timer);
    this.#timer = 0;
    fill(this.#play, icon("play"), "Play");
  }
}

/** @param {number} points */
function about(points) {
  if (!points) return "No positions are stored for that time.";
  const cut = points >= MOST_POINTS ? " Any later ones are left out: choose a shorter time." : "";
  return `A replay of ${count(points, "position")}, ${TIMES_FASTER} times as fast.${cut}`;
}

/** @param {Point[]} points */
function pieces(points) {
  /** @type {L.LatLngTuple[][]} */
  const lines = [];
  for (const [index, { lat, lon, cart_ms }] of points.entries()) {
    if (!index || cart_ms - points[index - 1].cart_ms > GAP_MS) lines.push([]);
    lines[lines.length - 1].push([lat, lon]);
  }
  return lines;
}

async function askTimes() {
  const [from, to] = [0, 1].map(() => h("input", { type: "datetime-local", required: true }));
  const body = [field("From", from), field("To", to, "By the cart's own clock.")];
  const agreed = await ask({ title: "Replay a track", body, yes: "Show" });
  return agreed && minutes(from.value, to.value);
}
