/** Has the server check the plan after each edit, and shows the problems in words and on the map. */

import { ApiError, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { latLng, pin } from "./canvas.js";
import { lineOf, planeOf, toSite } from "./plan.js";
import { widen } from "./points.js";

/** @import { Page } from "../lib/types.js" */
/** @import { Canvas } from "./canvas.js" */
/** @import { Plan } from "./plan.js" */

/**
 * @typedef {object} Problem
 * @property {"conflict" | "connectivity" | "drive"} layer
 * @property {string} message
 * @property {string | null} course
 * @property {number | null} feature
 * @property {number | null} at_m
 * @property {number} from_m
 * @property {number} to_m
 * @property {number | null} lat
 * @property {number} lon
 */

export const SLOW_WORK = { patienceMs: 660_000 };
const QUIET_MS = 600;
const CLOSE_ZOOM = 20;
const LAYERS = { conflict: "No overlaps", connectivity: "Connected", drive: "Drivable" };
/** A check outlasts its view, and several would take the connections that a stop needs. */
let lastCheck = /** @type {Promise<unknown>} */ (Promise.resolve());

/** Sends "change" when its verdict is another. */
export class Checks extends EventTarget {
  element = h("section.checks.stack", { "aria-label": "Check" });
  #verdict = h("h2", { "aria-live": "polite" });
  #body = h("div.stack");
  #marks = L.layerGroup();
  /** @type {{ plan: Plan, problems: Problem[], warnings: Problem[], failure?: string } | null} */
  #result = null;
  #asking = false;
  #timer = 0;

  /**
   * @param {Canvas} canvas
   * @param {Page} page
   */
  constructor(canvas, page) {
    super();
    this.canvas = canvas;
    this.draft = canvas.draft;
    this.page = page;
    this.#marks.addTo(canvas.map);
    fill(this.element, this.#verdict, this.#body);
    let seen = this.draft.plan;
    this.draft.addEventListener("change", () => {
      if (seen === this.draft.plan) return;
      seen = this.draft.plan;
      this.#show();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#ask(), QUIET_MS);
    });
    this.#show();
  }

  /** Whether the plan, as it is now, is known to have a problem. */
  get failed() {
    return this.#result?.plan === this.draft.plan && this.#result.problems.length > 0;
  }

  /**
   * @param {Plan} plan
   * @param {Problem[]} problems
   * @param {{ warnings?: Problem[], failure?: string }} [more] `failure` is why there is no verdict.
   */
  report(plan, problems, { warnings = [], failure } = {}) {
    this.#result = { plan, problems, warnings, failure };
    this.#mark();
    this.#show();
  }

  /** One at a time: an answer for a plan that has changed since is not shown, but asked again. */
  async #ask() {
    const { plan } = this.draft;
    const { api, signal } = this.page;
    if (this.#asking || signal.aborted) return;
    if (!plan.items.length) return this.report(plan, []);
    this.#asking = true;
    try {
      const check = lastCheck.then(() => {
        signal.throwIfAborted();
        return post(`${api}/maps/check`, toSite(plan), { ...SLOW_WORK, signal });
      });
      lastCheck = check.catch(() => {});
      const { problems, warnings } = await check;
      if (plan === this.draft.plan) this.report(plan, problems, { warnings });
    } catch (error) {
      if (error instanceof ApiError) this.report(plan, [], { failure: error.message });
      else if (!signal.aborted) throw error;
    } finally {
      this.#asking = false;
    }
    if (plan !== this.draft.plan) this.#ask();
  }

  #show() {
    const { plan } = this.draft;
    const fresh = this.#result?.plan === plan;
    const { problems = [], warnings = [], failure = "" } = this.#result ?? {};
    this.element.hidden = !plan.items.length;
    this.element.ariaBusy = String(!fresh);
    this.#body.inert = !fresh;
    const again = h("button.small", { onclick: () => this.#ask() }, "Check again");
    const layers = Object.entries(LAYERS).map(([layer, words]) => {
      const bad = problems.some((problem) => problem.layer === layer);
      const mark = icon(fresh ? (bad ? "close" : "check") : "clock");
      const spoken = h("span.spoken", null, fresh && (bad ? ": no" : ": yes"));
      return h(`span.badge.${fresh ? (bad ? "bad" : "good") : "idle"}`, null, mark, words, spoken);
    });
    const verdict = problems.length
      ? `${count(problems.length, "problem")} to mend`
      : "The map passes";
    fill(this.#verdict, fresh ? (failure ? "Not checked" : verdict) : "Checking…");
    const items = problems.map((problem, index) => this.#entry(problem, index + 1));
    const cautions = warnings.length > 0 && [
      h("strong", null, count(warnings.length, "warning")),
      h("small", null, "The map can be published with these, but rounds may not find their way."),
      h(
        "ol",
        { "aria-label": "Warnings" },
        warnings.map((each, index) => this.#entry(each, items.length + index + 1)),
      ),
    ];
    if (this.#body.contains(document.activeElement)) this.canvas.map.getContainer().focus();
    if (failure) fill(this.#body, h("p.problem", null, failure), h("div.row", null, again));
    else
      fill(
        this.#body,
        h("div.row.tight", null, layers),
        items.length > 0 && h("ol", null, items),
        cautions,
      );
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Problem} problem */
  #subject({ course, feature }) {
    const { items } = this.draft.plan;
    const named = items.find((item) => item.kind === "course" && item.props.name === course);
    return named ?? items[feature ?? -1];
  }

  /** @type {(problem: Problem, number: number) => HTMLElement} */
  #entry(problem, number) {
    const subject = this.#subject(problem);
    const mend = () => {
      this.#visit(problem);
      widen(this.draft, subject, problem.at_m ?? 0);
    };
    const buttons = [
      subject && h("button.small", { onclick: () => this.#visit(problem) }, "Show"),
      problem.layer === "drive" && h("button.small", { onclick: mend }, "Widen it"),
    ];
    const words = h("div", null, h("p", null, problem.message), h("div.row.tight", null, buttons));
    return h("li", null, h(this.#flagOf(problem), null, number), words);
  }

  /** @param {Problem} problem */
  #flagOf(problem) {
    return this.#result?.warnings.includes(problem) ? "span.flag.mild" : "span.flag";
  }

  /** @param {Problem} problem */
  #visit(problem) {
    const [{ map }, subject] = [this.canvas, this.#subject(problem)];
    if (subject) this.draft.select({ id: subject.id });
    if (problem.lat === null) return;
    const zoom = problem.layer === "drive" ? CLOSE_ZOOM : CLOSE_ZOOM - 2;
    map.setView([problem.lat, problem.lon], Math.max(map.getZoom(), zoom), { animate: false });
  }

  #mark() {
    const { plan } = this.draft;
    this.#marks.clearLayers();
    const { problems = [], warnings = [] } = this.#result ?? {};
    for (const [index, problem] of [...problems, ...warnings].entries()) {
      const { lat, lon, from_m, to_m, message } = problem;
      if (lat === null) continue;
      const subject = this.#subject(problem);
      if (subject?.kind === "course") {
        const line = lineOf(plan, subject);
        const parts =
          from_m <= to_m
            ? [[from_m, to_m]]
            : [
                [from_m, line.length],
                [0, to_m],
              ];
        const places = parts.map(([from, to]) =>
          line.slice(from, to).map(planeOf(plan).position).map(latLng),
        );
        const color = index < problems.length ? "#c0281f" : "#a86200";
        const style = { color, weight: 20, opacity: 0.35, interactive: false };
        this.#marks.addLayer(L.polyline(places, style));
      }
      const flag = h(
        this.#flagOf(problem),
        { title: message, role: "img", "aria-label": message },
        index + 1,
      );
      const marker = pin([lon, lat], flag, { zIndexOffset: 3000 });
      this.#marks.addLayer(marker.on("click", () => this.#visit(problem)));
    }
  }
}
