/** Areas that are slow or closed for a time: drawing, extending and ending them. */

import { post, request } from "../lib/api.js";
import { CartLayer, markOf } from "../lib/cart_layer.js";
import { HOUR_MS, moment, now } from "../lib/clock.js";
import { ask, notify } from "../lib/dialogs.js";
import { field, fill, h, redraw, select } from "../lib/dom.js";
import { count, names } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { addFitButton, baseMap, fit } from "../lib/map.js";
import { PublishedMap } from "../lib/published_map.js";
import { statusOf } from "../lib/status.js";
import { cornersOf, ruleOf, ZoneLayer } from "../lib/zone_layer.js";
import { TimeField } from "./time_field.js";
import { cartsAtClosedRoads } from "./waiting_carts.js";
import { ZoneSketch } from "./zone_sketch.js";

/** @import { CartSummary, Page, Zone } from "../lib/types.js" */

const MOST_NAMES = 100;

/**
 * @param {HTMLElement} root
 * @param {Page} page
 */
export function show(root, page) {
  const { signal, feed } = page;
  const sheet = h("div", { role: "application", "aria-label": "Map of the zones" });
  const [board, list] = [h("div.board", null, sheet), h("div.stack")];
  const [unable, unsure] = [h("p.problem"), h("p.note")];
  const waiting = cartsAtClosedRoads(page);
  const draw = h("button.primary", { onclick: () => sketch.begin() }, icon("plus"), "Draw a zone");
  const head = h("div.row.spread", null, h("h1", null, "Zones"), page.may("operator") && draw);
  fill(root, board, h("div.side.stack", null, head, waiting.element, unable, list, unsure));

  const map = baseMap(sheet, { tiles: page.me.tiles, signal, options: { doubleClickZoom: false } });
  const site = new PublishedMap(map, page.api, { signal }, () => fit(map, site.bounds));
  const [zones, layer] = [new ZoneLayer(map), new CartLayer(map)];
  const sketch = new ZoneSketch(map, (polygon) => add(page, polygon));
  board.append(sketch.prompt);
  addFitButton(map, "Show the whole map", () => fit(map, site.bounds));
  map.on("resize", ({ oldSize, newSize }) => oldSize.x !== newSize.x && fit(map, site.bounds));

  /** @type {CartSummary[]} */
  let carts = [];
  feed.watch((overview) => {
    carts = overview?.carts ?? carts;
    draw.disabled = typeof overview?.map_version !== "number";
    site.follow(overview?.map_version);
    layer.show(carts.flatMap((cart) => markOf(cart, statusOf(cart, overview !== null).shape)));
    zones.show(overview?.zones ?? []);
    waiting.show(overview?.carts ?? []);
    redraw(list, overview && [overview.zones, overview.map_version], () => {
      if (!overview) return h("p.muted", null, "Which zones are in force is unknown.");
      if (overview.map_version === null) return h("p.muted", null, "A zone needs a published map.");
      const entries = (overview.zones ?? []).map((zone) => entry(page, map, zone));
      return entries.length ? entries : h("p.muted", null, "No area is slowed or closed.");
    });
    showCarts(unable, "cannot obey a zone", overview?.cannot_obey);
    showCarts(unsure, "not yet known to have the zones", overview?.unconfirmed);
  }, signal);
}

/** @type {(element: HTMLElement, words: string, carts?: string[]) => void} */
function showCarts(element, words, carts = []) {
  element.hidden = !carts.length;
  redraw(element, carts, () => [
    h("strong", null, `${count(carts.length, "cart")} ${words}: `),
    names(carts, MOST_NAMES),
  ]);
}

/** @type {(page: Page, map: L.Map, zone: Zone) => HTMLElement} */
function entry(page, map, zone) {
  const until = `Until ${moment(zone.until_ms, "minute")}`;
  const buttons = [
    h("button.small", { onclick: () => fit(map, L.latLngBounds(cornersOf(zone))) }, "Show"),
    page.may("operator") && h("button.small", { onclick: () => extend(page, zone) }, "Change end"),
    page.may("operator") && h("button.small.danger", { onclick: () => end(page, zone) }, "End now"),
  ];
  const badge = h(
    zone.kind === "closed" ? "span.badge.bad" : "span.badge.wait",
    null,
    ruleOf(zone),
  );
  return h(
    "section.zone.stack",
    { "aria-label": titleOf(zone) },
    h("div.row.spread", null, h("h2", null, titleOf(zone)), badge),
    h("p", null, h("strong", null, until), h("span.muted", null, ` · by ${zone.created_by}`)),
    h("div.row", null, buttons),
  );
}

/** @param {Zone} zone */
const titleOf = (zone) => zone.name || (zone.kind === "closed" ? "Closed area" : "Slow area");

/** @type {(page: Page, polygon: number[][]) => Promise<boolean>} */
async function add(page, polygon) {
  const kind = select([
    ["slow", "Slow"],
    ["closed", "Closed"],
  ]);
  const limit = h("input", {
    type: "number",
    min: 1,
    max: 100,
    step: "any",
    value: 8,
    required: true,
  });
  const name = h("input", { maxlength: 80, placeholder: "Optional" });
  const until = new TimeField("Until", Math.ceil(now() / HOUR_MS + 1) * HOUR_MS);
  const limited = field("Limit (km/h)", limit);
  kind.onchange = () => {
    limited.hidden = limit.disabled = kind.value === "closed";
  };
  const submit = () =>
    post(`${page.api}/zones`, {
      kind: kind.value,
      polygon,
      until_ms: until.ahead(),
      limit_kmh: limit.disabled ? undefined : limit.valueAsNumber,
      name: name.value.trim(),
    });
  const body = [
    h("div.pair", null, field("Kind", kind), limited),
    until.element,
    field("Name", name),
  ];
  const done = await ask({ title: "New zone", body, yes: "Put in force", no: "Back", submit });
  if (done) notify("The zone is in force.");
  return done;
}

/** @type {(page: Page, zone: Zone) => Promise<boolean>} */
function extend(page, zone) {
  const until = new TimeField("Until", zone.until_ms);
  const submit = () =>
    request("PATCH", `${page.api}/zones/${zone.id}`, { body: { until_ms: until.ahead() } });
  return ask({ title: `End of “${titleOf(zone)}”`, body: until.element, yes: "Change", submit });
}

/** @type {(page: Page, zone: Zone) => Promise<boolean>} */
function end(page, zone) {
  const body =
    zone.kind === "closed"
      ? "A cart that has halted for it stays there until you let it proceed."
      : "Each cart speeds up again after its next standstill or hole.";
  const submit = () => request("DELETE", `${page.api}/zones/${zone.id}`);
  return ask({ title: `End “${titleOf(zone)}” now?`, body, yes: "End it", submit });
}
