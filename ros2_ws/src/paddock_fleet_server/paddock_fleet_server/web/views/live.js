/** Every cart of the facility, on the map and in a list. */

import { sendOn } from "../day/errands.js";
import { showMessages, writeMessage } from "../day/messages.js";
import { startRounds } from "../day/start_rounds.js";
import { cartsAtClosedRoads } from "../day/waiting_carts.js";
import { CartLayer, markOf } from "../lib/cart_layer.js";
import { attempt } from "../lib/dialogs.js";
import { fill, h, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { addFitButton, baseMap, fit } from "../lib/map.js";
import { PublishedMap } from "../lib/published_map.js";
import { statusOf } from "../lib/status.js";
import { ZoneLayer } from "../lib/zone_layer.js";
import { CartList } from "./live_list.js";

/** @import { CartSummary, Overview, Page } from "../lib/types.js" */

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
  const [messages, waiting] = [
    h("section.on-show", { "aria-label": "Messages" }),
    cartsAtClosedRoads(page),
  ];
  const gist = h("summary");
  const parts = h("div.stack", null, messages, waiting.element);
  const news = h("details.news", { open: matchMedia("(width >= 900px)").matches }, gist, parts);
  fill(
    root,
    page.may("operator") && toolbar(page),
    h("div.board", null, element, news),
    list.element,
  );
  const map = baseMap(element, { tiles: page.me.tiles, signal });
  const site = new PublishedMap(map, page.api, { signal }, () => fit(map, site.bounds));
  const [layer, zones] = [new CartLayer(map), new ZoneLayer(map)];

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
    showMessages(messages, page, overview?.messages ?? []);
    waiting.show(overview?.carts ?? []);
    setText(gist, overview ? gistOf(overview) : "");
    news.hidden = !gist.textContent;
    zones.show(overview?.zones ?? []);
    if (!overview && !feed.lost) return;
    carts = overview?.carts ?? carts;
    site.follow(overview?.map_version);
    if (!placed && overview?.map_version === null) fitAll();
    list.show(carts, overview !== null);
    draw();
  }, signal);
}

/** @param {Overview} overview */
function gistOf({ messages = [], carts }) {
  const halted = carts.filter((cart) => cart.road).length;
  const parts = [
    messages.length && count(messages.length, "message"),
    halted && `${count(halted, "cart")} at a closed road`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Page} page */
function toolbar(page) {
  /** @type {[import("../lib/icons.js").IconName, string, () => Promise<unknown>][]} */
  const actions = [
    ["rounds", "Start rounds", () => startRounds(page)],
    ["message", "Message all", () => writeMessage(page)],
    ["home", "All home", () => sendOn(page, "go_home")],
    ["charger", "Charge all", () => sendOn(page, "charge")],
  ];
  const buttons = actions.map(([sign, words, job]) =>
    h("button.small", { onclick: () => attempt(job) }, icon(sign), words),
  );
  return h("div.toolbar", { role: "group", "aria-label": "All carts" }, buttons);
}
