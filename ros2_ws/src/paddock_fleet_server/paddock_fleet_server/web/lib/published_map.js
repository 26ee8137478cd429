/** Keeps the facility's published map drawn, whichever version that is. */

import { fromSite, toSite } from "../maps/plan.js";
import { ApiError, get } from "./api.js";
import { siteLayer } from "./map.js";

export class PublishedMap {
  /** @type {L.FeatureGroup | undefined} */
  #layer;
  /** @type {number | null} */
  #version = null;

  /**
   * @param {L.Map} map
   * @param {string} api
   * @param {import("./api.js").Options} options
   * @param {() => void} [drawn]
   */
  constructor(map, api, options, drawn) {
    this.map = map;
    this.api = api;
    this.options = options;
    this.drawn = drawn;
  }

  /** A copy, which may be extended. */
  get bounds() {
    return L.latLngBounds([]).extend(this.#layer?.getBounds() ?? L.latLngBounds([]));
  }

  /**
   * Call it with each frame: a download that failed is then tried again.
   * @param {number | null | undefined} version
   */
  async follow(version) {
    if (typeof version !== "number" || version === this.#version) return;
    this.#version = version;
    try {
      /** @type {import("./types.js").Site} */
      const site = await get(`${this.api}/maps/${version}`, this.options);
      if (version !== this.#version) return;
      this.#layer?.remove();
      // Holes and zones go where a cart has them, by their metres, whatever line the file gives.
      this.#layer = siteLayer(toSite(fromSite(site))).addTo(this.map);
      this.drawn?.();
    } catch (error) {
      if (error instanceof ApiError) this.#version = null;
      else if (!this.options.signal?.aborted) throw error;
    }
  }
}
