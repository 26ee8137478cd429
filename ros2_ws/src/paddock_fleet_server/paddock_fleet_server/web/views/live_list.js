/** The list beside the live map: finding carts, choosing several, and resuming them. */

import { h, redraw, setText } from "../lib/dom.js";
import { byName, count } from "../lib/format.js";
import { resumable } from "../lib/status.js";
import { arrange } from "../lib/table.js";
import { resume } from "./commands.js";
import { CartRow } from "./live_row.js";

/** @import { CartSummary, Page } from "../lib/types.js" */

/** @type {Record<string, (cart: CartSummary) => boolean>} */
const GROUPS = {
  All: () => true,
  Driving: (cart) => Boolean(cart.moving),
  Home: (cart) => cart.activity === "home",
  Behind: (cart) => Boolean(cart.behind),
  Stopped: (cart) => Boolean(cart.held),
  Silent: (cart) => !cart.online || Boolean(cart.stale),
};
/** Rows come in parts as the list is scrolled, so that its length costs nothing. */
const PART = 60;

export class CartList {
  /** @type {Set<string>} */
  chosen = new Set();
  /** @type {Map<string, CartRow>} */
  #rows = new Map();
  /** @type {CartSummary[]} */
  #carts = [];
  /** @type {CartSummary[]} */
  #found = [];
  #live = false;
  #group = "All";
  #length = PART;
  #list = h("ul", { "aria-label": "Carts" });
  #empty = h("div");
  #more = h("button.quiet", { onclick: () => this.#lengthen() });
  #search = h("input", {
    type: "search",
    placeholder: "Find a cart or a course",
    "aria-label": "Find a cart or a course",
  });
  #all = h("input", { type: "checkbox", onchange: () => this.#chooseAll() });
  #resume = h("button.primary", { onclick: () => this.#resumeChosen() });
  #chips = Object.keys(GROUPS).map((group) => {
    const tally = h("b");
    const onclick = () => this.#narrow(group);
    return { group, tally, button: h("button", { onclick }, tally, group) };
  });

  /**
   * @param {Page} page
   * @param {() => void} choiceChanged
   */
  constructor(page, choiceChanged) {
    this.page = page;
    this.choiceChanged = choiceChanged;
    this.#search.oninput = () => this.#narrow(this.#group);
    const chips = h(
      "div.chips",
      { role: "group", "aria-label": "Show" },
      this.#chips.map((chip) => chip.button),
    );
    const choice = h(
      "div.choice",
      null,
      h("label", null, this.#all, "Choose all stopped"),
      this.#resume,
    );
    const head = h(
      "div.head",
      null,
      h("h1.spoken", null, "Live"),
      chips,
      this.#search,
      page.may("operator") && choice,
    );
    this.element = h(
      "section.fleet",
      null,
      head,
      h("div.rows", null, this.#list, this.#empty, this.#more),
    );
    const end = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && this.#lengthen());
    end.observe(this.#more);
    page.signal.addEventListener("abort", () => end.disconnect());
  }

  /**
   * @param {CartSummary[]} carts
   * @param {boolean} live
   */
  show(carts, live) {
    [this.#carts, this.#live] = [carts, live];
    const words = this.#search.value.trim().toLowerCase();
    const named = (/** @type {CartSummary} */ cart) =>
      `${cart.id} ${cart.course ?? ""} ${cart.activity ?? ""}`.toLowerCase().includes(words);
    this.#found = carts.filter(GROUPS[this.#group]).filter(named);
    this.#found.sort((a, b) => byName(a.id, b.id));
    // A choice ends with its stop or its row, so that it resumes nothing by surprise.
    const seen = new Set(this.#found.filter(resumable).map((cart) => cart.id));
    for (const id of this.chosen) if (!seen.has(id)) this.chosen.delete(id);
    this.#showRows();
    this.#showHead();
  }

  /** @param {string} id */
  reveal(id) {
    this.#search.value = "";
    this.#narrow("All");
    if (!this.#rows.has(id)) {
      this.#search.value = id;
      this.#narrow("All");
    }
    this.#rows.get(id)?.reveal();
  }

  #showRows() {
    const rows = new Map();
    for (const cart of this.#found.slice(0, this.#length)) {
      const row =
        this.#rows.get(cart.id) ??
        new CartRow(this.page, cart.id, (on) => this.#choose([cart], on));
      row.show(cart, this.#live, this.chosen.has(cart.id));
      rows.set(cart.id, row);
    }
    this.#rows = rows;
    arrange(
      this.#list,
      [...rows.values()].map((row) => row.element),
    );
    this.#more.hidden = rows.size === this.#found.length;
    setText(this.#more, `Show more of ${count(this.#found.length, "cart")}`);
    const [some, any] = [rows.size > 0, this.#carts.length > 0];
    redraw(this.#empty, [some, any, this.#live], () => {
      if (some || !this.#live) return null;
      if (any) return h("p.empty", null, "No cart fits.");
      const connect = h("a.button", { href: this.page.link("connect") }, "Connect a cart");
      return h(
        "div.empty",
        null,
        "There are no carts here yet.",
        this.page.may("administrator") && connect,
      );
    });
  }

  #showHead() {
    for (const { group, tally, button } of this.#chips) {
      setText(tally, this.#live ? this.#carts.filter(GROUPS[group]).length.toLocaleString() : "?");
      button.ariaPressed = String(group === this.#group);
    }
    const stopped = this.#found.filter(resumable);
    this.#all.disabled = !stopped.length;
    this.#all.checked = stopped.length > 0 && stopped.every((cart) => this.chosen.has(cart.id));
    this.#resume.disabled = !(this.chosen.size && this.#live);
    setText(
      this.#resume,
      this.chosen.size ? `Resume ${count(this.chosen.size, "cart")}` : "Resume",
    );
  }

  /** @param {string} group */
  #narrow(group) {
    [this.#group, this.#length] = [group, PART];
    this.show(this.#carts, this.#live);
    this.choiceChanged();
  }

  #lengthen() {
    this.#length += PART;
    this.#showRows();
  }

  /**
   * @param {CartSummary[]} carts
   * @param {boolean} on
   */
  #choose(carts, on) {
    for (const { id } of carts) this.chosen[on ? "add" : "delete"](id);
    this.show(this.#carts, this.#live);
    this.choiceChanged();
  }

  #chooseAll() {
    this.#choose(this.#found.filter(resumable), this.#all.checked);
  }

  async #resumeChosen() {
    for (const id of await resume(this.page, [...this.chosen].sort(byName))) this.chosen.delete(id);
  }
}
