/** The dialog that starts many carts' rounds at once. */

import { ApiError, post } from "../lib/api.js";
import { HOUR_MS, moment, now } from "../lib/clock.js";
import { ask, notify } from "../lib/dialogs.js";
import { field, h, setText } from "../lib/dom.js";
import { byName, count } from "../lib/format.js";
import { statusOf } from "../lib/status.js";
import { arrange } from "../lib/table.js";
import { CourseOrder, coursesOf } from "./course_order.js";
import { TimeField } from "./time_field.js";
import { stoppedCarts } from "./waiting_carts.js";

/** @import { CartSummary, Page, Round } from "../lib/types.js" */

const MOST_BOXES = 200;

/** @param {Page} page */
export async function startRounds(page) {
  const order = new CourseOrder(await coursesOf(page));
  const start = new TimeField("Start", now());
  const minutes = { type: "number", step: "any" };
  const interval = h("input", { ...minutes, min: 0, max: 60, value: 2, required: true });
  const pace = h("input", { ...minutes, min: 0.02, max: 120, placeholder: "The usual" });
  const [stopped, summary] = [stoppedCarts(page), h("p.muted", { role: "status" })];
  const choice = new CartChoice(() => {
    stopped.show(choice.carts);
    const carts = choice.carts.length;
    setText(summary, carts ? `${count(carts, "cart")} will leave in the order they stand.` : "");
  });
  const open = new AbortController();
  page.feed.watch((overview) => choice.show(overview?.carts), open.signal);

  /** @type {{ items: Round[], warnings: string[], stopped: string[] } | undefined} */
  let reply;
  const submit = async () => {
    if (!choice.carts.length) throw new ApiError(422, { detail: "choose at least one cart" });
    reply = await post(`${page.api}/rounds`, {
      carts: choice.carts.map((cart) => cart.id),
      courses: order.names,
      start_ms: Math.round(start.ahead(HOUR_MS)),
      interval_s: interval.valueAsNumber * 60,
      hole_s: pace.value ? pace.valueAsNumber * 60 : undefined,
    });
  };
  const paces = [field("Minutes between carts", interval), field("Minutes for a hole", pace)];
  const body = [
    h(
      "div.columns",
      null,
      h("div.stack", null, choice.element, stopped.element),
      h("div.stack", null, order.element, start.element, h("div.pair", null, paces), summary),
    ),
  ];
  const question = { title: "Start rounds", body, yes: "Start", submit, until: page.signal };
  await ask({ ...question, wide: true }).finally(() => open.abort());
  if (reply) await tell(page, reply);
}

/** @type {(page: Page, reply: { items: Round[], warnings: string[], stopped: string[] }) => Promise<void>} */
async function tell(page, { items, warnings, stopped }) {
  const title = `${count(items.length, "round")} scheduled`;
  const [first, last] = [items[0], items[items.length - 1]].map((each) =>
    moment(each.start_ms, "minute"),
  );
  const times = first === last ? `from ${first}` : `from ${first} to ${last}`;
  const [list, open, ids] = [
    stoppedCarts(page),
    new AbortController(),
    new Set(items.map((each) => each.cart)),
  ];
  page.feed.watch(
    (overview) => list.show(overview?.carts.filter((cart) => ids.has(cart.id)) ?? []),
    open.signal,
  );
  const body = [
    h("p", null, `They are to leave ${times}.`),
    ...warnings.map((warning) => h("p.note", null, warning)),
    list.element,
  ];
  if (warnings.length || stopped.length || !list.element.hidden)
    await ask({ title, body, yes: "Done", no: null, until: page.signal });
  else notify(`${title}, to leave ${times}.`);
  open.abort();
}

/** @param {CartSummary} cart */
const isFree = (cart) => cart.activity === "home" && !cart.round;

class CartChoice {
  /** @type {Set<string>} */
  #chosen = new Set();
  /** @type {CartSummary[]} */
  #all = [];
  #live = false;
  /** @type {Map<string, { label: HTMLElement, box: HTMLInputElement, word: HTMLElement }>} */
  #boxes = new Map();
  #home = h("input", { type: "checkbox", onchange: () => this.#chooseHome() });
  #homeWords = h("strong");
  #search = h("input", { type: "search", placeholder: "Find a cart", "aria-label": "Find a cart" });
  #grid = h("div.boxes", { role: "group", "aria-label": "Carts" });
  #rest = h("small");

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.#search.oninput = () => this.#draw();
    // Enter in a field sends its form.
    this.#search.onkeydown = (event) => event.key !== "Enter";
    const home = h("label.row", null, this.#home, this.#homeWords);
    const head = h("div.row.spread", null, home, this.#search);
    this.element = h("div.stack.cart-choice", null, head, this.#grid, this.#rest);
  }

  /** Those that are chosen. */
  get carts() {
    return this.#all.filter((cart) => this.#chosen.has(cart.id));
  }

  /** @param {CartSummary[]} [carts] None while the server is lost. */
  show(carts) {
    this.#live = carts !== undefined;
    if (carts) this.#all = [...carts].sort((a, b) => byName(a.id, b.id));
    this.#draw();
  }

  #chooseHome() {
    const free = this.#all.filter(isFree);
    for (const { id } of free) this.#chosen[this.#home.checked ? "add" : "delete"](id);
    this.#draw();
  }

  #draw() {
    const words = this.#search.value.trim().toLowerCase();
    const found = this.#all.filter((cart) => cart.id.toLowerCase().includes(words));
    const boxes = new Map();
    for (const cart of found.slice(0, MOST_BOXES)) {
      const entry = this.#boxes.get(cart.id) ?? this.#box(cart.id);
      entry.box.checked = this.#chosen.has(cart.id);
      setText(entry.word, this.#live ? wordFor(cart) : "Unknown");
      boxes.set(cart.id, entry);
    }
    this.#boxes = boxes;
    arrange(
      this.#grid,
      [...boxes.values()].map(({ label }) => label),
    );
    const [free, more] = [this.#all.filter(isFree), found.length - boxes.size];
    this.#home.disabled = !free.length;
    this.#home.checked = free.length > 0 && free.every((cart) => this.#chosen.has(cart.id));
    setText(this.#homeWords, `All at home with no round (${free.length.toLocaleString()})`);
    setText(this.#rest, more ? `And ${more.toLocaleString()} more: find them by name.` : "");
    this.changed();
  }

  /** @param {string} id */
  #box(id) {
    const [box, word] = [h("input", { type: "checkbox", "aria-label": id }), h("small")];
    box.onchange = () => {
      this.#chosen[box.checked ? "add" : "delete"](id);
      this.#draw();
    };
    const label = h("label", { title: id }, box, h("span", null, h("b", null, id), word));
    return { box, word, label };
  }
}

/** @param {CartSummary} cart */
function wordFor(cart) {
  if (cart.round) return "Has a round";
  if (cart.activity !== "home") return statusOf(cart, true).word;
  return cart.battery_pct === undefined ? "At home" : `Home, ${cart.battery_pct}%`;
}
