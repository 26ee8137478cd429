/** Shows the plan on the map, and lets one select by pointing. */

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { addFitButton, baseMap, fit, siteLayer } from "../lib/map.js";
import { geometryOf, lineOf, planeOf, toSite } from "./plan.js";

/** @import { Page } from "../lib/types.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Item } from "./plan.js" */
/** @import { Position } from "./plane.js" */

export const BY_KEYBOARD = "Or move the map with the arrow keys, and press Enter.";
const SELECTED = "#2f7fd1";
/** From the bottom up: how wide a target each kind is. Zones lie on courses, and those on holes. */
const TARGETS = {
  area: 4,
  hole: 34,
  course: 14,
  speed_zone: 10,
  waiting_zone: 10,
  stop: 24,
  charger: 24,
};

/** @param {Position} position */
export const latLng = ([lon, lat]) => L.latLng(lat, lon);

/** @param {L.LatLng} place */
export const positionOf = (place) =>
  [place.wrap().lng, place.lat].map((it) => Number(it.toFixed(8)));

/**
 * A marker that is the given element.
 * @type {(position: Position, html: HTMLElement, options?: L.MarkerOptions) => L.Marker}
 */
export function pin(position, html, options) {
  const look = L.divIcon({ html, className: "", iconSize: [0, 0] });
  return L.marker(latLng(position), { icon: look, keyboard: false, ...options });
}

export class Canvas {
  /** While a tool draws, clicks are its own. */
  drawing = false;
  #layer = L.layerGroup();
  #frame = 0;

  /**
   * @param {HTMLElement} element
   * @param {Draft} draft
   * @param {Page} page
   */
  constructor(element, draft, { me, signal }) {
    this.draft = draft;
    const options = { doubleClickZoom: false, keyboardPanDelta: 40 };
    this.map = baseMap(element, { tiles: me.tiles, signal, options });
    this.#layer.addTo(this.map);
    addFitButton(this.map, "Show the whole map", () => this.show(draft.plan.items));
    // A grip that is held back leaves the pointer over the map, and letting go there is a click.
    let onGrip = false;
    const press = (/** @type {Event} */ { target }) => {
      onGrip = target instanceof Element && target.closest(".leaflet-marker-icon") !== null;
    };
    element.addEventListener("pointerdown", press, { capture: true, signal });
    this.map.on("click", () => this.drawing || onGrip || draft.select(null));
    draft.addEventListener("change", () => {
      this.#frame ||= requestAnimationFrame(() => signal.aborted || this.#draw());
    });
  }

  /** @param {Item[]} items */
  show(items) {
    fit(this.map, this.#bounds(items));
  }

  /**
   * Moves the view only if none of the item can be seen.
   * @param {Item} item
   */
  reveal(item) {
    if (!this.map.getBounds().intersects(this.#bounds([item]))) this.show([item]);
  }

  /** @param {Item[]} items */
  #bounds(items) {
    return L.featureGroup(items.map((item) => this.#shape(item, {}))).getBounds();
  }

  /** @type {(item: Item, style: L.PathOptions) => L.GeoJSON} */
  #shape(item, style) {
    const geometry = /** @type {any} */ (geometryOf(this.draft.plan, item));
    return L.geoJSON(geometry, {
      style,
      interactive: style.interactive,
      pointToLayer: (_, place) => L.circleMarker(place, { ...style, radius: 4 }),
    });
  }

  #draw() {
    const { plan, item: selected } = this.draft;
    this.#frame = 0;
    this.#layer.clearLayers().addLayer(siteLayer(toSite(plan)));
    for (const course of plan.items.filter((item) => item.kind === "course")) this.#start(course);
    if (selected) {
      const wide = !selected.lines.length;
      const style = { color: SELECTED, weight: wide ? 18 : 3, opacity: wide ? 0.35 : 1 };
      this.#layer.addLayer(this.#shape(selected, { ...style, fill: false, interactive: false }));
    }
    for (const [kind, weight] of Object.entries(TARGETS)) {
      for (const item of plan.items.filter((each) => each.kind === kind)) {
        const target = this.#shape(item, { weight, opacity: 0, fillOpacity: 0, interactive: true });
        target.on("click", (event) => {
          if (this.drawing) return;
          L.DomEvent.stopPropagation(event);
          this.draft.select({ id: item.id });
        });
        this.#layer.addLayer(target);
      }
    }
  }

  /**
   * An arrow where the course begins, which points the way it is driven.
   * @param {Item} course
   */
  #start(course) {
    const { plan } = this.draft;
    const line = lineOf(plan, course);
    const arrow = h("span.course-start", null, icon("up"));
    arrow.style.rotate = `${Math.PI / 2 - line.yawAt(0)}rad`;
    this.#layer.addLayer(pin(planeOf(plan).position(line.at(0)), arrow, { interactive: false }));
  }
}
