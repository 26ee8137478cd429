/** Lists what a person should read, newest first. Poses, ranges and chunks are left out. */

import { find, html, sentence } from "./dom.js";

const MAX_MESSAGES = 200;
const TOAST_MS = 4000;
const REFUSAL = /^(START )?(refused|ignored)|^cannot drive/;
/** @type {[RegExp, string][]} The first that fits. */
const KINDS = [
  [/^(layout accepted|no stop is latched|no mission has reported)/, "routine"],
  [/^waiting: /, "waiting"],
  [/verdict: not clean/, "problem"],
  [/verdict: clean/, "result"],
  [/refused|ignored|failed|stopped by|given up|unreachable|timeout|estop/, "problem"],
  [/no photograph|did not|lost|^warning|^cannot drive/, "problem"],
  [/\b(\d+) of (?!\1 )\d+ symbols read/, "problem"],
  [/^run \d+ ended/, "result"],
];

export class StatusList {
  #list = find("#messages", HTMLOListElement);
  #toastTimer = 0;
  /** @type {Set<string>} */
  #results = new Set();

  constructor() {
    const filter = find("#filter", HTMLSelectElement);
    filter.onchange = () => {
      this.#list.dataset.show = filter.value;
    };
  }

  /** @param {string} line */
  hear(line) {
    const [keyword, a, ...rest] = line.split(",");
    if (line === "PAST") {
      // The car's own account follows, with the times at which things happened.
      this.#remove(":not(.own, .waiting)");
    } else if (keyword === "PAST") {
      this.#tell(rest.join(","), Date.now() - 1000 * Number(a));
    } else if (/^T[12]_STATE$/.test(keyword)) {
      this.#remove(".waiting");
    } else if (keyword === "CLEAR") {
      this.#results.clear();
    } else if (!this.#results.has(line)) {
      // The car repeats a result until it is acknowledged.
      if (/^(T1_TARGET|T2_ARROW)$/.test(keyword)) this.#results.add(line);
      if (keyword === "STATUS" && REFUSAL.test(a)) this.toast(a);
      this.#tell(line, Date.now());
    }
  }

  /** @param {string} text @param {string} kind A routine message replaces one just before it. */
  add(text, kind, atMs = Date.now()) {
    const items = [...this.#list.querySelectorAll("li")];
    const before = items.find((item) => Number(item.dataset.at) <= atMs) ?? null;
    const item = html("li", kind);
    item.dataset.at = `${atMs}`;
    const clock = new Date(atMs).toLocaleTimeString("en-GB");
    item.append(html("time", "", clock), html("span", "", sentence(text)));
    this.#list.insertBefore(item, before);
    const repeated = before?.lastChild?.textContent === sentence(text);
    if (repeated || (kind === "routine" && before?.className === kind)) before?.remove();
    this.#list.children[MAX_MESSAGES]?.remove();
  }

  /** @param {string} text */
  toast(text) {
    const toast = find("#toast", HTMLElement);
    Object.assign(toast, { hidden: false, textContent: sentence(text) });
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => Object.assign(toast, { hidden: true }), TOAST_MS);
  }

  /** @param {string} line @param {number} atMs */
  #tell(line, atMs) {
    const [keyword, a, b, c, d] = line.split(",");
    if (keyword === "STATUS" && a) {
      this.add(a, KINDS.find(([pattern]) => pattern.test(a))?.[1] ?? "note", atMs);
    } else if (keyword === "T1_TARGET") {
      this.add(`obstacle ${a} shows ${c} (id ${b})`, "result", atMs);
    } else if (keyword === "T2_ARROW" && Number(d)) {
      this.add(`arrow ${a} points ${b.toLowerCase()}`, "result", atMs);
    } else if (keyword === "T2_ARROW") {
      this.add(`arrow ${a} was not read; the car goes ${b?.toLowerCase()}`, "problem", atMs);
    }
  }

  /** @param {string} selector */
  #remove(selector) {
    for (const item of this.#list.querySelectorAll(`li${selector}`)) item.remove();
  }
}
