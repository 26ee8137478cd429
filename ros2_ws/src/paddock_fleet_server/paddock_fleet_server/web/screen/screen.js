/** The in-cart screen: large figures, a map that follows the cart, Stop, Pause and Go. */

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
import { ZoneLayer } from "../lib/zone_layer.js";
import { Notices } from "./notices.js";
import { messageOf, OWN_BUTTON } from "./words.js";

/** @import { Screen } from "./words.js" */

const ZOOM = 18.5;
const NOTICE_MS = 6000;
const DOUBLE_TAP_MS = 1500;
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

  /** @type {(name: string, title: string, word: HTMLElement) => Promise<void>} */
  async function give(name, title, word) {
    setText(word, "Sending…");
    const reply = await post(commands, { name }, { token, patienceMs: 3000 }).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
    });
    if (["sent", "done"].includes(reply?.state) || trouble.textContent) return;
    const words = `${title} did not reach the cart. Please try again.`;
    setText(trouble, words);
    setTimeout(() => trouble.textContent === words && setText(trouble, ""), NOTICE_MS);
  }

  let [goesOn, wentOnMs] = [false, -Infinity];
  function drive() {
    // Go may take the place of Go on, and a double tap must not leave a waiting zone.
    if (goesOn) wentOnMs = performance.now();
    else if (performance.now() - wentOnMs < DOUBLE_TAP_MS) return;
    give(goesOn ? "go_on" : "proceed", goesOn ? "Go on" : "Go", goWord);
  }

  const [goWord, pauseWord, notices] = [h("span", null, "Go"), h("span"), new Notices()];
  const go = h("button.go", { onclick: drive, hidden: true }, icon("play"), goWord);
  const onclick = () => give("pause", "Pause", pauseWord);
  const pause = h("button.pause", { onclick, hidden: true }, icon("pause"), pauseWord);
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
      pause,
      h("div.figures", null, tiled),
      notices.element,
      stop,
    ),
  );

  const map = baseMap(canvas, { tiles, signal, options: STILL });
  const site = new PublishedMap(map, api, { token, signal });
  const layer = new CartLayer(map, { size: 2, named: false });
  const zones = new ZoneLayer(map);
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
    goesOn = Boolean(live?.may_go_on);
    go.hidden = !(goesOn || live?.may_go);
    setText(goWord, goesOn ? "Go on" : live?.go === "sent" ? "Go sent" : "Go");
    // Once there it keeps its place, so that nothing else comes under the finger.
    pause.hidden &&= !(live?.may_pause || goesOn);
    pause.disabled = !live?.may_pause;
    setText(pauseWord, "Pause");
    notices.show(screen ? (screen.messages ?? []) : undefined);
    zones.show(screen?.zones ?? []);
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
