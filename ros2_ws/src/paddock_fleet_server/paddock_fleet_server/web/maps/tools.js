/** Draws new courses, areas, stops, homes and chargers, by pointer or by keyboard. */

import { h, redraw } from "../lib/dom.js";
import { BY_KEYBOARD, latLng, positionOf } from "./canvas.js";
import { freeName, KINDS, lineOf, newItem, planeOf, withItem } from "./plan.js";
import { spliced } from "./reshape.js";

/** @import { Canvas } from "./canvas.js" */
/** @import { Item } from "./plan.js" */
/** @import { Position } from "./plane.js" */

/** @type {Record<string, { fewest: number, hint: string, title?: string }>} */
const TOOLS = {
  course: { fewest: 2, hint: "Click along the way, in driving order." },
  area: { fewest: 3, hint: "Click round the edge." },
  stop: { fewest: 1, hint: "Click where carts stop." },
  home: { fewest: 1, hint: "Click on a course, where the first cart waits.", title: "Home" },
  charger: { fewest: 1, hint: "Click on a course, where a cart stands to charge." },
};
const SNAP_PX = 14;

export class Tools {
  /** @type {{ kind: string, points: Position[], onto?: number } | null} */
  #work = null;
  #sketch = L.layerGroup();
  #hint = h("p", { role: "status" });
  #finish = h("button.primary.small", { onclick: () => this.finish() }, "Finish");
  #cancel = h("button.small", { onclick: () => this.cancel() }, "Cancel");
  prompt = h("div.prompt", { hidden: true }, this.#hint, this.#cancel, this.#finish);
  buttons = Object.keys(TOOLS).map((kind) => {
    const onclick = () => (this.#work?.kind === kind ? this.cancel() : this.begin(kind));
    return h(
      "button.small",
      { onclick, value: kind, "aria-pressed": "false" },
      TOOLS[kind].title ?? KINDS[kind],
    );
  });

  /** @param {Canvas} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    const { map } = canvas;
    this.#sketch.addTo(map);
    map.on("click", (event) => this.#put(positionOf(event.latlng)));
    map.on("dblclick", () => this.finish());
    map.getContainer().addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target !== map.getContainer()) return;
      this.#put(positionOf(map.getCenter()));
    });
  }

  /**
   * @param {string} kind
   * @param {Item} [onto] A course to draw on from, or an area to cut a part out of.
   */
  begin(kind, onto) {
    this.#work = { kind, points: [], onto: onto?.id };
    this.#show();
    this.canvas.draft.select(onto ? { id: onto.id } : null);
    this.canvas.map.getContainer().focus();
  }

  /** Goes on with the line that was being drawn when the page was left. */
  resume() {
    const { sketch, plan } = this.canvas.draft;
    if (!sketch) return;
    this.#work = { kind: sketch.kind, points: sketch.points, onto: plan.items[sketch.onto]?.id };
    this.#show();
    this.canvas.draft.select(null);
  }

  cancel() {
    if (!this.#work) return;
    this.#work = null;
    this.#show();
    this.canvas.draft.select(this.canvas.draft.selection);
  }

  /** Takes back the last point, and says whether a drawing was under way. */
  back() {
    if (!this.#work) return false;
    if (this.#work.points.pop()) this.#show();
    else this.cancel();
    return true;
  }

  finish() {
    if (!this.#work || this.#finish.disabled) return;
    const { draft } = this.canvas;
    const { plan } = draft;
    const [{ kind, points }, onto] = [this.#work, this.#onto()];
    this.cancel();
    if (onto?.kind === "course") {
      draft.change(spliced(plan, onto, 0, onto.lines[0].length, 0, points));
    } else if (onto) {
      draft.change(withItem(plan, { ...onto, lines: [...onto.lines, points] }));
    } else if (kind === "home") {
      const props = { name: freeName(plan, "stop", "Home"), home: true };
      const item = newItem("stop", props, [points]);
      draft.change(withItem(plan, item), { id: item.id });
    } else {
      const name = kind === "area" ? {} : { name: freeName(plan, kind, KINDS[kind]) };
      const item = newItem(kind, kind === "course" ? { ...name, loop: false } : name, [points]);
      draft.change(withItem(plan, item), { id: item.id });
    }
  }

  #onto() {
    return this.canvas.draft.plan.items.find((item) => item.id === this.#work?.onto);
  }

  /**
   * A destination must lie on the network, which no click is fine enough for from afar.
   * @param {Position} position
   */
  #onCourse(position) {
    const { map, draft } = this.canvas;
    const plane = planeOf(draft.plan);
    const clicked = map.latLngToContainerPoint(latLng(position));
    const away = (/** @type {Position} */ at) => latLng(at).distanceTo(latLng(position));
    const [nearest] = draft.plan.items
      .filter((item) => item.kind === "course")
      .map((course) => lineOf(draft.plan, course))
      .map((line) => plane.position(line.at(line.nearest(plane.point(position)).station)))
      .sort((a, b) => away(a) - away(b));
    const near =
      nearest && map.latLngToContainerPoint(latLng(nearest)).distanceTo(clicked) <= SNAP_PX;
    return near ? nearest : position;
  }

  /** @param {Position} clicked */
  #put(clicked) {
    if (!this.#work) return;
    const { points, kind } = this.#work;
    const position = TOOLS[kind].fewest === 1 ? this.#onCourse(clicked) : clicked;
    if (String(points.at(-1)) !== String(position)) points.push(position);
    this.#show();
    // Later, or the map would take this same click for one that clears the selection.
    if (TOOLS[kind].fewest === 1) queueMicrotask(() => this.finish());
  }

  #show() {
    const [work, onto] = [this.#work, this.#onto()];
    const { draft } = this.canvas;
    const at = onto ? draft.plan.items.indexOf(onto) : -1;
    draft.sketch = work?.points.length ? { kind: work.kind, points: work.points, onto: at } : null;
    this.canvas.drawing = work !== null;
    this.canvas.map.getContainer().classList.toggle("drawing", work !== null);
    if (!work && this.prompt.contains(document.activeElement))
      this.canvas.map.getContainer().focus();
    this.prompt.hidden = !work;
    for (const button of this.buttons) button.ariaPressed = String(button.value === work?.kind);
    this.#sketch.clearLayers();
    if (!work) return;
    const { fewest, hint } = TOOLS[work.kind];
    const lead = onto?.kind === "course" ? onto.lines[0].slice(-1) : [];
    const places = [...lead, ...work.points].map(latLng);
    redraw(this.#hint, hint, () => [`${hint} `, h("span.by-keyboard", null, BY_KEYBOARD)]);
    this.#finish.hidden = fewest === 1;
    this.#finish.disabled = places.length < fewest;
    const style = { color: "#2f7fd1", weight: 3, interactive: false };
    const closed = work.kind === "area";
    this.#sketch.addLayer(closed ? L.polygon(places, style) : L.polyline(places, style));
    for (const place of places)
      this.#sketch.addLayer(L.circleMarker(place, { ...style, radius: 4 }));
  }
}
