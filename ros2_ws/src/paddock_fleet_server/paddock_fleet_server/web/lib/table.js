/** Tables, and lists of the past that keep themselves up to date. */

import { ApiError, get, poll } from "./api.js";
import { fill, h, setText } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string[]} headings An empty one is for a column of buttons.
 * @param {HTMLElement[] | HTMLElement} rows The rows, or their `tbody`.
 */
export function table(headings, rows) {
  const cells = headings.map((text) => h("th", null, text || h("span.spoken", null, "Actions")));
  const body = Array.isArray(rows) ? h("tbody", null, rows) : rows;
  return h("table", null, h("thead", null, h("tr", null, cells)), body);
}

/** @param {(Child | Child[])[]} cells */
export function row(cells) {
  return h(
    "tr",
    null,
    cells.map((cell) => h("td", null, cell)),
  );
}

/**
 * A paged list of the API. The first page refreshes itself, if asked; older pages hold still.
 * @template {{ id: string | number }} Item
 */
export class History {
  #body = h("tbody");
  #message = h("p.empty");
  #problem = h("p.problem", { role: "alert" });
  #newer = h("button.small", { onclick: () => this.#turn(this.#cursors.slice(0, -1)) }, "Newer");
  #older = h(
    "button.small",
    { onclick: () => this.#turn([...this.#cursors, this.#next]) },
    "Older",
  );
  #pager = h("div.actions.pager", { hidden: true }, this.#newer, this.#older);
  /** @type {Map<string | number, { key: string, line: HTMLElement }>} */
  #rows = new Map();
  /** @type {(string | null)[]} */
  #cursors = [null];
  /** @type {string | null} */
  #next = null;
  #asked = 0;

  /**
   * @param {object} list
   * @param {string} list.path
   * @param {() => import("./api.js").Query} list.query
   * @param {(a: Item, b: Item) => number} [list.order] Within a page.
   * @param {string[]} list.headings
   * @param {(item: Item) => (Child | Child[])[]} list.cells
   * @param {() => string} list.empty
   * @param {AbortSignal} list.signal
   * @param {number} [list.everyMs]
   */
  constructor(list) {
    this.list = list;
    this.element = h(
      "div",
      null,
      this.#problem,
      table(list.headings, this.#body),
      this.#message,
      this.#pager,
    );
    const refresh = async () => this.#cursors.length === 1 && this.load();
    if (list.everyMs) poll(list.everyMs, list.signal, refresh);
    else this.load();
  }

  /** After a change of filters. */
  restart() {
    return this.#turn([null]);
  }

  async load() {
    const { path, query, signal } = this.list;
    const asked = ++this.#asked;
    try {
      const cursor = this.#cursors.at(-1);
      const page = await get(path, { query: { limit: 50, ...query(), cursor }, signal });
      if (asked === this.#asked) this.#show(page.items, page.next);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      if (asked === this.#asked)
        setText(this.#problem, `${error.message} This list is out of date.`);
    }
  }

  /** @param {(string | null)[]} cursors */
  #turn(cursors) {
    this.#cursors = cursors;
    return this.load();
  }

  /**
   * A cell that looks the same stays, so that no button is replaced under a finger.
   * @param {Item} item
   */
  #row(item) {
    const [key, last] = [JSON.stringify(item), this.#rows.get(item.id)];
    if (key === last?.key) return last;
    const line = last?.line ?? h("tr");
    for (const [index, content] of this.list.cells(item).entries()) {
      const [cell, old] = [h("td", null, content), line.children[index]];
      if (!old) line.append(cell);
      else if (!old.isEqualNode(cell)) old.replaceWith(cell);
    }
    return { key, line };
  }

  /**
   * @param {Item[]} items
   * @param {string | null} next
   */
  #show(items, next) {
    if (this.list.order) items.sort(this.list.order);
    const rows = new Map(items.map((item) => [item.id, this.#row(item)]));
    arrange(
      this.#body,
      [...rows.values()].map(({ line }) => line),
    );
    [this.#rows, this.#next] = [rows, next];
    setText(this.#problem, "");
    fill(this.#message, this.list.empty());
    this.#message.hidden = items.length > 0;
    this.#newer.disabled = this.#cursors.length === 1;
    this.#older.disabled = next === null;
    this.#pager.hidden = this.#newer.disabled && this.#older.disabled;
  }
}

/**
 * Makes these the children, and moves none that is in place: a moved element loses the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let place = parent.firstElementChild;
  for (const child of children) {
    if (child === place) place = place.nextElementSibling;
    else parent.insertBefore(child, place);
  }
}
