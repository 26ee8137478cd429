/** Draws the temporary zones on a map. */

import { label } from "./map.js";

/** @import { Zone } from "./types.js" */

const LOOKS = {
  slow: { color: "#b97400", fillColor: "#f3b942", dashArray: "7 5" },
  closed: { color: "#c0281f", fillColor: "#c0281f" },
};

/** @param {Pick<Zone, "kind" | "limit_kmh">} zone */
export const ruleOf = (zone) =>
  zone.kind === "closed" ? "Closed" : `Slow, ${zone.limit_kmh} km/h`;

/** @param {Pick<Zone, "polygon">} zone */
export const cornersOf = (zone) => zone.polygon.map(([lon, lat]) => L.latLng(lat, lon));

export class ZoneLayer {
  #group = L.layerGroup();
  #drawn = "[]";

  /** @param {L.Map} map */
  constructor(map) {
    // A pane of their own keeps them above a map that is published later.
    map.createPane("zones").style.zIndex = "450";
    this.#group.addTo(map);
  }

  /** @param {Pick<Zone, "kind" | "limit_kmh" | "polygon">[]} zones */
  show(zones) {
    const key = JSON.stringify(zones);
    if (key === this.#drawn) return;
    this.#drawn = key;
    this.#group.clearLayers();
    for (const zone of zones) {
      const look = { ...LOOKS[zone.kind], weight: 2, fillOpacity: 0.22, pane: "zones" };
      const shape = L.polygon(cornersOf(zone), { ...look, interactive: false });
      const top = L.latLng(shape.getBounds().getNorth(), shape.getBounds().getCenter().lng);
      this.#group
        .addLayer(shape)
        .addLayer(label(top, ruleOf(zone), zone.kind).setZIndexOffset(1000));
    }
  }
}
