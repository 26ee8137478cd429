/** Carts that only a person can let go on, each with its own button. */

import { attempt } from "../lib/dialogs.js";
import { h, setText } from "../lib/dom.js";
import { byName, count } from "../lib/format.js";
import { resumable, stoppedByPlayers, stopperOf } from "../lib/status.js";
import { arrange } from "../lib/table.js";
import { proceed, resume } from "../views/commands.js";

/** @import { CartSummary, Page } from "../lib/types.js" */

const MOST_ROWS = 100;

export class WaitingCarts {
  #title = h("strong");
  #all = h("button.small", { type: "button" });
  #list = h("ul.waiting");
  #rest = h("small");
  /** @type {Map<string, { row: HTMLElement, why: HTMLElement }>} */
  #rows = new Map();

  /**
   * @param {object} kind
   * @param {string} kind.label
   * @param {(carts: CartSummary[]) => string} kind.title
   * @param {string} kind.verb
   * @param {(cart: CartSummary) => boolean} kind.waits
   * @param {(cart: CartSummary) => string} kind.why
   * @param {(cart: CartSummary) => boolean} [kind.alone] The button for all leaves it out.
   * @param {((carts: string[]) => Promise<unknown>) | false} kind.act False for one who only looks.
   */
  constructor(kind) {
    this.kind = kind;
    const head = h("div.row.spread", null, this.#title, kind.act && this.#all);
    const props = { "aria-label": kind.label, hidden: true };
    this.element = h("section.note.stack", props, head, this.#list, this.#rest);
  }

  /** @param {CartSummary[]} among */
  show(among) {
    const { waits, why, alone, title, verb } = this.kind;
    const carts = among.filter(waits).sort((a, b) => byName(a.id, b.id));
    const together = carts.filter((cart) => !alone?.(cart)).map((cart) => cart.id);
    const rows = new Map();
    for (const cart of carts.slice(0, MOST_ROWS)) {
      const entry = this.#rows.get(cart.id) ?? this.#row(cart.id);
      setText(entry.why, why(cart));
      rows.set(cart.id, entry);
    }
    this.#rows = rows;
    arrange(
      this.#list,
      [...rows.values()].map(({ row }) => row),
    );
    this.element.hidden = !carts.length;
    this.#all.hidden = together.length < 2;
    this.#all.onclick = () => this.#act(together);
    const all = together.length === carts.length ? "all " : "";
    setText(this.#all, `${verb} ${all}${together.length.toLocaleString()}`);
    setText(this.#title, title(carts));
    setText(this.#rest, carts.length > rows.size ? `And ${carts.length - rows.size} more.` : "");
  }

  /** @param {string[]} carts */
  #act(carts) {
    const { act } = this.kind;
    if (act) attempt(() => act(carts));
  }

  /** @param {string} id */
  #row(id) {
    const { verb, act } = this.kind;
    const props = { type: "button", "aria-label": `${verb} ${id}`, onclick: () => this.#act([id]) };
    const why = h("small");
    const who = h("div", null, h("b", null, id), why);
    return { why, row: h("li", null, who, act && h("button.small", props, verb)) };
  }
}

/** @param {Page} page */
export function stoppedCarts(page) {
  return new WaitingCarts({
    label: "Stopped carts",
    title: (carts) => {
      const [sure, all] = [carts.filter(resumable).length, carts.length];
      if (!sure) return `${count(all, "cart")} may not move until resumed.`;
      return `${count(sure, "cart")} will not move until resumed${all > sure ? `, and ${all - sure} may not` : ""}.`;
    },
    verb: "Resume",
    waits: (cart) => resumable(cart) || Boolean(cart.stop_unknown),
    why: stopperOf,
    // They may have stepped out, or seen something in the way.
    alone: stoppedByPlayers,
    act: page.may("operator") && ((carts) => resume(page, carts)),
  });
}

/** @param {Page} page */
export function cartsAtClosedRoads(page) {
  return new WaitingCarts({
    label: "Carts at a closed road",
    title: (carts) => `${count(carts.length, "cart")} halted for a closed road.`,
    verb: "Proceed",
    waits: (cart) => Boolean(cart.road),
    why: (cart) => (cart.road === "reopened" ? "The road is open again" : "It is still closed"),
    // One that is inside a closed zone may creep out, but somebody must mean that very cart.
    alone: (cart) => cart.road !== "reopened",
    act: page.may("operator") && ((carts) => proceed(page, carts)),
  });
}
