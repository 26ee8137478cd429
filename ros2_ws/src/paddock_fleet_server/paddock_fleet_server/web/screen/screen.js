/** The in-cart screen: large figures, a map that follows the cart, Stop and Go. */

import { ApiError, post } from "../lib/api.js";
import { CartLayer, markOf } from "../lib/cart_layer.js";
import { fill, h, setText } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { kmh } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { baseMap } from "../lib/map.js";
import { PublishedMap } from "../lib/published_map.js";
import { gapOf, statusOf } from "../lib/status.js";
import { Stops } from "../lib/stops.js";
import { messageOf, OWN_BUTTON } from "./words.js";

/** @import { Screen } from "./words.js" */

const ZOOM = 18.5;
const NOTICE_MS = 6000;
const STILL = {
  zoomControl: false,
  dragging: false,
  touchZoom: false,
  scrollWheelZoom: false,
  doubleClickZoom: false,
  keyboard: false,
};

/** @type {Record<string, (screen: Screen) => [value: string | false, note?: string]>} */
const FIGURES = {
  Hole: ({ cart }) => [!cart.stale && String(cart.hole ?? "–"), cart.course],
  Speed: (screen) => [
    screen.cart.speed_mps !== undefined && `${kmh(screen.cart.speed_mps)} km/h`,
    limitOf(screen),
  ],
  "Cart ahead": ({ cart }) => [gapOf(cart)],
  Battery: ({ cart }) => [cart.battery_pct !== undefined && `${cart.battery_pct}%`],
};

/**
 * @param {[string, string]} its The facility and the cart.
 * @param {import("../lib/types.js").Tiles | null} tiles
 * @param {{ token: string, signal: AbortSignal, refused: () => void }} link
 */
export function showScreen([facility, id], tiles, link) {
  const { token, signal } = link;
  const api = `/api/facilities/${facility}`;
  const commands = `${api}/carts/${id}/commands`;
  const [headline, more, state, trouble] = [
    h("h1"),
    h("p"),
    h("span.link"),
    h("p.trouble", { role: "alert" }),
  ];
  const message = h(
    "header",
    null,
    h("div", { role: "status" }, headline, more),
    h("div.who", null, h("b", null, id), state),
  );
  const stops = new Stops(
    (waiting) =>
      setText(trouble, waiting.length ? `The stop has not gone through. ${OWN_BUTTON}` : ""),
    token,
  );

  async function proceed() {
    setText(goWord, "Sending…");
    const reply = await post(commands, { name: "proceed" }, { token, patienceMs: 3000 }).catch(
      (error) => {
        if (!(error instanceof ApiError)) throw error;
      },
    );
    if (["sent", "done"].includes(reply?.state) || trouble.textContent) return;
    const words = "Go did not reach the cart. Please try again.";
    setText(trouble, words);
    setTimeout(() => trouble.textContent === words && setText(trouble, ""), NOTICE_MS);
  }

  const goWord = h("span", null, "Go");
  const go = h("button.go", { onclick: proceed, hidden: true }, icon("play"), goWord);
  const stop = h("button.halt", { onclick: () => stops.send(commands, id) }, icon("stop"), "Stop");
  const figures = Object.entries(FIGURES).map(([name, read]) => ({
    name,
    read,
    value: h("b"),
    note: h("span"),
  }));
  const tiled = figures.map(({ name, value, note }) =>
    h("div", { role: "group", "aria-label": name }, h("span", null, name), value, note),
  );
  const canvas = h("div", { role: "img", "aria-label": "Map" });
  document.title = `${id} · Paddock`;
  fill(
    document.body,
    h(
      "main.screen",
      null,
      message,
      h("div.place", null, canvas, trouble, go),
      h("div.figures", null, tiled),
      stop,
    ),
  );

  const map = baseMap(canvas, { tiles, signal, options: STILL });
  const site = new PublishedMap(map, api, { token, signal });
  const layer = new CartLayer(map, { size: 2, named: false });
  /** @type {Feed<Screen>} */
  const feed = new Feed(`${api}/carts/${id}/feed`, link);
  feed.watch((screen) => {
    const live = screen?.cart.online && screen.server.broker ? screen : null;
    const [tone, first, second] = messageOf(screen, feed.lost);
    message.dataset.tone = tone;
    setText(headline, first);
    setText(more, second);
    setText(state, live ? "Connected" : "Not connected");
    for (const { read, value, note } of figures) {
      const [figure, words] = live ? read(live) : [""];
      setText(value, figure || "unknown");
      value.classList.toggle("word", ["unknown", "none"].includes(figure || "unknown"));
      setText(note, words ?? "");
    }
    go.hidden = !live?.may_go;
    setText(goWord, live?.go === "sent" ? "Go sent" : "Go");
    site.follow(screen?.map_version);
    const marks = live ? markOf(live.cart, statusOf(live.cart, true).shape) : [];
    layer.show(marks);
    canvas.classList.toggle("faded", !marks.length);
    for (const { lat, lon } of marks) map.setView([lat, lon], ZOOM, { animate: false });
  }, signal);
}

/** @param {Screen} screen */
function limitOf({ limit_mps, reduction_pct, zones_known }) {
  if (limit_mps !== undefined) return `limit ${kmh(limit_mps)} km/h`;
  if (reduction_pct) return `slowed by ${Math.round(reduction_pct)}%`;
  return zones_known ? "no speed zone" : "limit unknown";
}
