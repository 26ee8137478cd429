/** Every cart of the facility, on the map and in a list. */

import { CartLayer, markOf } from "../lib/cart_layer.js";
import { fill, h } from "../lib/dom.js";
import { addFitButton, baseMap, fit } from "../lib/map.js";
import { PublishedMap } from "../lib/published_map.js";
import { statusOf } from "../lib/status.js";
import { CartList } from "./live_list.js";

/** @import { CartSummary, Page } from "../lib/types.js" */

/**
 * @param {HTMLElement} root
 * @param {Page} page
 */
export function show(root, page) {
  const { signal, feed } = page;
  /** @type {CartSummary[]} */
  let carts = [];
  let placed = false;
  const list = new CartList(page, draw);
  const element = h("div", { role: "region", "aria-label": "Map of the carts" });
  fill(root, element, list.element);
  const map = baseMap(element, { tiles: page.me.tiles, signal });
  const site = new PublishedMap(map, page.api, { signal }, () => fit(map, site.bounds));
  const layer = new CartLayer(map);

  function fitAll() {
    const bounds = site.bounds;
    for (const { lat, lon } of carts.flatMap((cart) => markOf(cart, "unknown")))
      bounds.extend([lat, lon]);
    placed = bounds.isValid();
    fit(map, bounds);
  }

  function draw() {
    const live = feed.latest !== null;
    layer.show(
      carts.flatMap((cart) => markOf(cart, statusOf(cart, live).shape, list.chosen.has(cart.id))),
    );
  }

  addFitButton(map, "Show all carts", fitAll);
  // A tablet that is turned shows the whole site again.
  map.on("resize", ({ oldSize, newSize }) => oldSize.x !== newSize.x && fit(map, site.bounds));
  map.on("click", (event) => {
    const id = layer.at(event.containerPoint);
    if (id) list.reveal(id);
  });
  feed.watch((overview) => {
    if (!overview && !feed.lost) return;
    carts = overview?.carts ?? carts;
    site.follow(overview?.map_version);
    if (!placed && overview?.map_version === null) fitAll();
    list.show(carts, overview !== null);
    draw();
  }, signal);
}
