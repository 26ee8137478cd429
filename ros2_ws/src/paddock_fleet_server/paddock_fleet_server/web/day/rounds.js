/** The rounds: who is out, who is behind the pace, and who has yet to leave. */

import { get, request, sentence } from "../lib/api.js";
import { HOUR_MS, moment } from "../lib/clock.js";
import { ask, attempt, notify } from "../lib/dialogs.js";
import { field, fill, h, redraw, select } from "../lib/dom.js";
import { count, metres, span } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { History } from "../lib/table.js";
import { cartFilter, filterForm, keepInAddress } from "../views/filters.js";
import { CourseOrder, coursesOf } from "./course_order.js";
import { startRounds } from "./start_rounds.js";
import { TimeField } from "./time_field.js";
import { stoppedCarts } from "./waiting_carts.js";

/** @import { CartSummary, Page, Round } from "../lib/types.js" */

/** @type {Record<string, [word: string, tone: string]>} */
const STATES = {
  scheduled: ["Scheduled", "plain"],
  charging: ["Charging first", "wait"],
  playing: ["Playing", "good"],
  returning: ["Going home", "good"],
  completed: ["Completed", "plain"],
  cancelled: ["Cancelled", "plain"],
  failed: ["Failed", "bad"],
};
const MOST_BEHIND = 24;

/** @param {Pick<Round, "state"> & { suspended?: boolean | null }} round */
export function roundBadge({ state, suspended }) {
  const [word, tone] = suspended ? ["Suspended", "bad"] : (STATES[state] ?? [state, "plain"]);
  return h(`span.badge.${tone}`, null, word);
}

/**
 * @param {HTMLElement} root
 * @param {Page} page
 */
export function show(root, page) {
  const open = select([
    ["true", "Not ended"],
    ["false", "Ended"],
    ["", "All"],
  ]);
  const state = select([
    ["", "Any"],
    ...Object.entries(STATES).map(
      ([name, [word]]) => /** @type {[string, string]} */ ([name, word]),
    ),
  ]);
  const cart = cartFilter(page);
  keepInAddress(page, { open, state, cart: cart.input });

  /** @param {() => Promise<unknown>} job */
  const andReload = (job) => () => attempt(() => job().then(() => history.load()));
  /** @type {(words: string, round: Round, job: typeof cancel) => HTMLElement} */
  const button = (words, round, job) => {
    const onclick = andReload(() => job(page, round.id));
    return h(
      "button.small",
      { onclick, "aria-label": `${words} the round of ${round.cart}` },
      words,
    );
  };
  /** @type {History<Round>} */
  const history = new History({
    path: `${page.api}/rounds`,
    query: () => ({ open: open.value, state: state.value, cart: cart.input.value, limit: 100 }),
    order: (a, b) => (open.value === "true" ? a.start_ms - b.start_ms : 0),
    headings: ["Cart", "Start", "Courses", "State", "Progress", "Pace", ""],
    cells: (round) => [
      h("a", { href: page.link("carts", round.cart) }, round.cart),
      moment(round.start_ms, "minute"),
      round.courses.join(", "),
      [roundBadge(round), h("small", null, whyOf(round))],
      progressOf(round),
      paceOf(round),
      round.ended_ms === null &&
        page.may("operator") &&
        h("div.actions", null, button("Change", round, change), button("Cancel", round, cancel)),
    ],
    empty: () =>
      open.value === "true" && !state.value && !cart.input.value
        ? "No round is scheduled or under way."
        : "No round fits.",
    signal: page.signal,
    everyMs: 2000,
  });

  const onclick = andReload(() => startRounds(page));
  const start =
    page.may("operator") && h("button.primary", { onclick }, icon("plus"), "Start rounds");
  const behind = h("section.card.stack", { "aria-label": "Behind the pace", hidden: true });
  const stopped = stoppedCarts(page);
  root.classList.add("sheet");
  fill(
    root,
    h("div.row.spread", null, h("h1", null, "Rounds"), start),
    stopped.element,
    behind,
    filterForm([field("Show", open), field("State", state), cart.element], () => history.restart()),
    h("div.card.flush.cards", null, history.element),
  );
  page.feed.watch((overview) => {
    const carts = overview?.carts.filter((each) => each.round) ?? [];
    stopped.show(carts);
    showBehind(behind, page, carts);
  }, page.signal);
}

/** @type {(element: HTMLElement, page: Page, carts: CartSummary[]) => void} */
function showBehind(element, page, carts) {
  const late = carts.filter((cart) => cart.behind);
  late.sort((a, b) => (b.behind_s ?? 0) - (a.behind_s ?? 0));
  const shown = late.slice(0, MOST_BEHIND).map(({ id, behind_s = 0, activity }) => ({
    id,
    words: span(behind_s) + (activity === "queueing" ? ", queueing" : ""),
  }));
  element.hidden = !late.length;
  redraw(element, [late.length, shown], () => [
    h("h2", null, `${count(late.length, "cart")} behind the pace`),
    h(
      "div.row",
      null,
      shown.map(({ id, words }) =>
        h("a.badge.wait", { href: page.link("carts", id) }, `${id}: ${words}`),
      ),
    ),
  ]);
}

/** @param {Round} round */
function whyOf({ waits_for, reason }) {
  const why = waits_for ?? reason;
  return why ? sentence(why) : "";
}

/** @param {Round} round */
function progressOf({ started_ms, ended_ms, distance_m, course, hole, holes_done, holes, left_m }) {
  if (started_ms === null) return "";
  if (ended_ms !== null)
    return [span((ended_ms - started_ms) / 1000), h("small", null, metres(distance_m))];
  const place = course && (hole === null ? course : `${course}, hole ${hole}`);
  const left = left_m !== null && `${metres(left_m)} to go`;
  return [
    holes ? `${holes_done} of ${count(holes, "hole")}` : "",
    h("small", null, [place, left].filter(Boolean).join(" · ")),
  ];
}

/** @param {Round} round */
function paceOf({ behind, behind_s }) {
  if (behind_s === null) return "";
  if (behind_s <= 0) return "On pace";
  return h(behind ? "span.badge.wait" : "span", null, `${span(behind_s)} behind`);
}

/** @type {(page: Page, id: string) => Promise<void>} */
async function change(page, id) {
  const path = `${page.api}/rounds/${id}`;
  /** @type {[Round, import("./course_order.js").Course[]]} */
  const [round, courses] = await Promise.all([get(path, { signal: page.signal }), coursesOf(page)]);
  const order = new CourseOrder(courses, round.courses);
  const start = round.state === "scheduled" && new TimeField("Start", round.start_ms);
  const submit = () => {
    const moved = start && start.ms !== round.start_ms;
    const body = { courses: order.names, start_ms: moved ? start.ahead(HOUR_MS) : undefined };
    return request("PATCH", path, { body });
  };
  const begun = h("small", null, "The cart changes its way at standstill, or between two holes.");
  const body = [order.element, start ? start.element : begun];
  if (await ask({ title: `Round of ${round.cart}`, body, yes: "Change", submit }))
    notify(`The round of ${round.cart} is changed.`);
}

/** @type {(page: Page, id: string) => Promise<void>} */
async function cancel(page, id) {
  const path = `${page.api}/rounds/${id}`;
  /** @type {Round} */
  const { cart, state } = await get(path, { signal: page.signal });
  const body =
    state === "scheduled"
      ? "The cart will not leave. It may stand in the way of those behind it."
      : "The cart goes home, with its players.";
  const words = { title: `Cancel the round of ${cart}?`, yes: "Cancel it", no: "Keep it" };
  if (await ask({ ...words, body, danger: true, submit: () => request("DELETE", path) }))
    notify(`The round of ${cart} is cancelled.`);
}
