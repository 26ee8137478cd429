/** One cart: how it is, what is wanted of it, its commands and its track. */

import { sendOn } from "../day/errands.js";
import { showMessages, writeMessage } from "../day/messages.js";
import { get, poll } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { attempt } from "../lib/dialogs.js";
import { fill, h, redraw, setText } from "../lib/dom.js";
import { count, duration, kmh } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { detailOf, gapOf, onlyPauses, PAUSE_WARNING, shapeIcon, statusOf } from "../lib/status.js";
import { History } from "../lib/table.js";
import { Settings } from "./cart_settings.js";
import { Track } from "./cart_track.js";
import { give, resume, stateBadge, titleOf, whyOf } from "./commands.js";

/** @import { CartView, Command, CartSummary, Page } from "../lib/types.js" */

const REFRESH_MS = 1000;
/** @type {Record<string, (cart: CartSummary, view: CartView) => string | false>} False is unknown. */
const FACTS = {
  Speed: (cart) => cart.speed_mps !== undefined && `${kmh(cart.speed_mps)} km/h`,
  "Gap ahead": (cart) => (cart.leader ? `${gapOf(cart)} to ${cart.leader}` : gapOf(cart)),
  Battery: (cart) =>
    Boolean(cart.online) && cart.battery_pct !== undefined && `${cart.battery_pct}%`,
  Round: roundOf,
  "Last heard": (_, { heard_age_s: age }) =>
    age !== null && (age < 2 ? "just now" : `${duration(age)} ago`),
  "Its clock": (_, { skew_ms: skew }) => skew !== null && skewOf(skew),
  Dialect: (cart) => cart.dialect ?? false,
};

/**
 * @param {HTMLElement} root
 * @param {Page} page
 */
export async function show(root, page) {
  const { signal, feed } = page;
  const id = page.path[0] ?? "";
  const path = `${page.api}/carts/${encodeURIComponent(id)}`;
  /** @type {CartView} */
  let view = await get(path, { signal });
  const status = h("p.status");
  const pause = h("p.note", { hidden: true }, PAUSE_WARNING);
  const repeats = h("p.muted");
  const facts = Object.entries(FACTS).map(([name, read]) => ({ name, read, value: h("dd") }));
  const track = new Track(page, id, () => view.skew_ms ?? 0);
  const operates = page.may("operator") && view.state !== "retired";
  const settings = new Settings(page, id, operates);
  const errands = errandButtons(page, id);
  const [waits, messages] = [h("p.note"), h("section.on-show", { "aria-label": "Messages" })];
  const back = h(
    "a.button",
    { href: page.link("live"), "aria-label": "Back to Live" },
    icon("back"),
  );
  root.classList.add("sheet");
  fill(
    root,
    h(
      "div.row.spread",
      null,
      h("div.row", null, back, h("div", null, h("h1", null, id), status)),
      buttons(page, id, operates),
    ),
    operates && errands.element,
    pause,
    waits,
    messages,
    h(
      "dl.facts.card",
      null,
      facts.map(({ name, value }) => h("div", null, h("dt", null, name), value)),
    ),
    h(
      "div.halves",
      null,
      h("div.stack", null, settings.element, commands(page, id), repeats),
      track.element,
    ),
  );

  feed.watch((overview) => {
    // The feed has no retired cart.
    const retired = view.state === "retired" && { id, state: view.state, dialect: view.dialect };
    /** @type {CartSummary | undefined} */
    const cart = overview?.carts.find((each) => each.id === id) ?? (retired || undefined);
    const { shape, word } = statusOf(cart, overview !== null);
    const detail = retired ? "its history is kept" : cart ? detailOf(cart) : "";
    redraw(status, [shape, word, detail], () => [
      shapeIcon(shape),
      h("strong", null, word),
      h("span.muted", null, detail),
    ]);
    for (const { read, value } of facts) setText(value, (cart && read(cart, view)) || "unknown");
    errands.show(view.can, cart);
    setText(waits, cart?.waits_for ? `Its round: ${cart.waits_for}.` : "");
    waits.hidden = !cart?.waits_for;
    showMessages(
      messages,
      page,
      overview?.messages?.filter((each) => (each.cart ?? id) === id) ?? [],
    );
    pause.hidden = !onlyPauses(view);
    settings.show(view, Boolean(cart) && !retired);
    showRepeats(repeats, view.repeats);
    track.showLive(cart, shape, overview?.map_version);
  }, signal);
  poll(REFRESH_MS, signal, async () => {
    view = await get(path, { signal });
  });
}

/**
 * @param {Page} page
 * @param {string} id
 * @param {boolean} operates
 */
function buttons(page, id, operates) {
  const stop = () => page.stops.send(`${page.api}/carts/${id}/commands`, id);
  const proceed = () => attempt(() => give(page, id, "proceed"));
  return h(
    "div.row",
    null,
    ["Rounds", "Alarms", "Traffic"].map((title) =>
      h(
        "a.aside",
        { href: `${page.link(title.toLowerCase())}?cart=${id}` },
        `Its ${title.toLowerCase()}`,
      ),
    ),
    operates && [
      h(
        "button",
        { onclick: proceed, title: "Let it leave a waiting zone, or a road that was closed" },
        "Proceed",
      ),
      h("button", { onclick: () => resume(page, [id]) }, "Resume"),
      h("button.stop", { onclick: stop }, icon("stop"), "Stop this cart"),
    ],
  );
}

/**
 * @param {Page} page
 * @param {string} id
 */
function errandButtons(page, id) {
  /** @type {(sign: import("../lib/icons.js").IconName, words: string, job: () => Promise<unknown>) => HTMLButtonElement} */
  const button = (sign, words, job) =>
    h("button", { onclick: () => attempt(job) }, icon(sign), words);
  const buttons = {
    go_home: button("home", "Send home", () => sendOn(page, "go_home", id)),
    charge: button("charger", "Send to charge", () => sendOn(page, "charge", id)),
    pause: button("pause", "Pause", () => give(page, id, "pause")),
    go_on: button("play", "Go on", () => give(page, id, "go_on")),
  };
  const message = button("message", "Message", () => writeMessage(page, id));
  return {
    element: h("div.row", null, message, Object.values(buttons)),
    /** @type {(can: string[], cart?: CartSummary) => void} */
    show(can, cart) {
      for (const [name, each] of Object.entries(buttons)) each.hidden = !can.includes(name);
      [buttons.pause.disabled, buttons.go_on.disabled] = [Boolean(cart?.paused), !cart?.paused];
    },
  };
}

/** @param {CartSummary} cart */
function roundOf({ round, round_state, start_ms, holes_done = 0, holes }) {
  if (!round) return "none";
  if (start_ms) return `at ${moment(start_ms, "minute")}`;
  return round_state === "playing" && holes
    ? `${holes_done} of ${count(holes, "hole")}`
    : String(round_state);
}

/**
 * @param {Page} page
 * @param {string} cart
 */
function commands(page, cart) {
  const history = new History({
    path: `${page.api}/commands`,
    query: () => ({ cart, limit: 6 }),
    headings: ["Command", "State", "Given"],
    cells: (/** @type {Command} */ command) => [
      [titleOf(command), h("small", null, whyOf(command))],
      stateBadge(command),
      [moment(command.issued_ms), h("small", null, command.issued_by)],
    ],
    empty: () => "It has had no commands.",
    signal: page.signal,
    everyMs: REFRESH_MS,
  });
  return h(
    "section.card.flush",
    { "aria-label": "Commands" },
    h("h2", null, "Commands"),
    history.element,
  );
}

/**
 * What the server has sent again by itself, apart from people's commands.
 * @param {HTMLElement} element
 * @param {Command[]} repeats
 */
function showRepeats(element, repeats) {
  const sent = repeats.filter(({ state }) => state !== "withheld");
  const words = sent.map((each) => `${titleOf(each)} at ${moment(each.issued_ms)}`);
  setText(element, sent.length ? `Last repeated by the server: ${words.join(", ")}.` : "");
}

/** @param {number} ms */
function skewOf(ms) {
  if (Math.abs(ms) < 1500) return "on time";
  return `${duration(Math.abs(ms) / 1000)} ${ms > 0 ? "ahead" : "behind"}`;
}
