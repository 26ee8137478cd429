/** Draws a zone's outline on the map, by pointer or by keyboard. */

import { h } from "../lib/dom.js";
import { BY_KEYBOARD, positionOf } from "../maps/canvas.js";

const FEWEST = 3;
const STYLE = { color: "#2f7fd1", weight: 3, interactive: false, pane: "zones" };

export class ZoneSketch {
  /** @type {L.LatLng[] | null} */
  #corners = null;
  #layer = L.layerGroup();
  #hint = h("p", null, "Click each corner. ", h("span.by-keyboard", null, BY_KEYBOARD));
  #undo = h("button.small", { onclick: () => this.#set(this.#corners?.slice(0, -1)) }, "Undo");
  #finish = h("button.primary.small", { onclick: () => this.#end() }, "Finish");
  #cancel = h("button.small", { onclick: () => this.#set(null) }, "Cancel");
  prompt = h("div.prompt", { hidden: true }, this.#hint, this.#cancel, this.#undo, this.#finish);

  /**
   * @param {L.Map} map
   * @param {(polygon: number[][]) => Promise<boolean>} drawn If it says no, the outline stays.
   */
  constructor(map, drawn) {
    this.map = map;
    this.drawn = drawn;
    this.#layer.addTo(map);
    map.on("click", (event) => this.#put(event.latlng));
    map.on("dblclick", () => this.#end());
    map.getContainer().addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#set(null);
      if (event.key === "Enter" && event.target === map.getContainer()) this.#put(map.getCenter());
    });
  }

  begin() {
    this.#set([]);
    this.map.getContainer().focus();
  }

  /** @param {L.LatLng} place */
  #put(place) {
    if (this.#corners && !this.#corners.at(-1)?.equals(place)) this.#set([...this.#corners, place]);
  }

  async #end() {
    if (!this.#corners || this.#finish.disabled) return;
    if (await this.drawn(this.#corners.map(positionOf))) this.#set(null);
  }

  /** @param {L.LatLng[] | null | undefined} corners */
  #set(corners) {
    this.#corners = corners ?? null;
    this.prompt.hidden = !corners;
    this.map.getContainer().classList.toggle("drawing", Boolean(corners));
    this.#layer.clearLayers();
    if (!corners) return;
    this.#undo.disabled = !corners.length;
    this.#finish.disabled = corners.length < FEWEST;
    this.#layer.addLayer(L.polygon(corners, STYLE));
    for (const place of corners)
      this.#layer.addLayer(L.circleMarker(place, { ...STYLE, radius: 4 }));
  }
}
