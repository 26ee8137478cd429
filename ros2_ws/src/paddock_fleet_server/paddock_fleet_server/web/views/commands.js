/** Commands in plain words, and giving them. */

import { ApiError, post, sentence } from "../lib/api.js";
import { ask, notify } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";

/** @import { Command, Page } from "../lib/types.js" */

/** @type {Record<string, [string, string]>} Each state's word and tone. */
const STATES = {
  withheld: ["Waiting", "wait"],
  unsupported: ["Not supported", "bad"],
  publish_failed: ["Not sent", "bad"],
  sent: ["Sent", "wait"],
  deferred: ["Waiting on the cart", "wait"],
  done: ["Done", "good"],
  refused: ["Refused", "bad"],
  timeout: ["No answer", "bad"],
  superseded: ["Replaced", "plain"],
};
/** @type {Record<string, string>} */
const TITLES = {
  emergency_stop: "Stop",
  resume: "Resume",
  proceed: "Proceed",
  go_home: "Go home",
  charge: "Go to charge",
  pause: "Pause",
  go_on: "Go on",
};
const NOW_OR_NEVER = ["resume", "proceed", "pause", "go_on", "go_home", "charge"];
/** The browser has six connections, and a stop must find one free. */
const AT_ONCE = 3;
const OVERTAKEN = "A stop came first.";
/** @type {Record<string, [why: string, until: string]>} The reasons for which a setting waits. */
const WAITS = {
  offline: ["The cart is offline.", "once the cart is heard"],
  unknown_dialect: ["The cart has never connected.", "once the cart is heard"],
  no_position: ["The cart gives no position.", "once the cart is seen to stand"],
  speed_unknown: ["The cart gives no speed.", "once the cart is seen to stand"],
  moving: ["The cart is moving.", "when the cart stands still"],
  in_hole: ["The cart stands in a hole.", "when the cart leaves the hole"],
  ending_round: ["The cart has finished this course.", "once the cart has ended that round"],
};

/** @param {Command} command */
function dropped({ name, state, reason }) {
  return state === "withheld" && (NOW_OR_NEVER.includes(name) || !((reason ?? "") in WAITS));
}

/** @param {Command} command */
export const failed = (command) => dropped(command) || STATES[command.state]?.[1] === "bad";

/** @param {Pick<Command, "name" | "args">} command */
export function titleOf({ name, args }) {
  if (name === "set_speed_reduction") return `Slow down by ${args.percent}%`;
  if (name === "set_course")
    return args.course === null ? "End the round" : `Course ${args.course}`;
  if (name === "load_map") return `Map version ${args.version}`;
  if (name === "set_way") return args.way_id ? "New way" : "Way withdrawn";
  return TITLES[name] ?? name;
}

/** @param {Command} command */
export function stateBadge(command) {
  const { state } = command;
  const [word, tone] = STATES[dropped(command) ? "publish_failed" : state] ?? [state, "plain"];
  return h(`span.badge.${tone}`, null, word);
}

/**
 * Why a command is not done, or what the cart added.
 * @param {Command} command
 */
export function whyOf(command) {
  const { name, state, reason } = command;
  if (state === "unsupported") return "This cart's firmware has no such command.";
  if (state !== "withheld") return reason ? sentence(reason) : "";
  const [why, until] = WAITS[reason ?? ""] ?? [sentence(reason ?? ""), ""];
  if (dropped(command)) return `${why} Nothing was sent, and nothing will be.`;
  const byHoles = reason === "moving" && name !== "set_speed_reduction";
  return `${why} It goes out ${byHoles ? "at the next hole boundary, or a halt in no hole" : until}.`;
}

/**
 * Gives one command, and says what became of it so far.
 * @param {Page} page
 * @param {string} cart
 * @param {string} name
 * @param {Record<string, unknown>} [args]
 */
export async function give(page, cart, name, args) {
  /** @type {Command} */
  const command = await post(`${page.api}/carts/${cart}/commands`, { name, args });
  const what = titleOf(command);
  const waits = command.state === "withheld" && !dropped(command);
  if (["sent", "done"].includes(command.state)) notify(`${what}: sent to ${cart}.`);
  else notify(`${what}: ${whyOf(command)}`, waits ? "wait" : "bad");
}

/**
 * Asks, then sends each cart its own resume. The server lets none lift a stop that anybody gave
 * after the question came up, and that ends the rest.
 * @param {Page} page
 * @param {string[]} carts
 * @returns {Promise<string[]>} Those to which it went out.
 */
export async function resume(page, carts) {
  const seen = page.feed.latest;
  if (!(await mayDrive("Resume", carts, "A cart with somewhere to go drives off at once.")))
    return [];
  return giveEach(page, carts, {
    name: "resume",
    stop_mark: (seen ?? page.feed.latest)?.stop_mark,
  });
}

/**
 * Asks, then lets carts that have halted for a closed road drive on.
 * @param {Page} page
 * @param {string[]} carts
 */
export async function proceed(page, carts) {
  const effect =
    "A cart drives on at once, and one inside a closed zone leaves it at walking pace.";
  return (await mayDrive("Proceed", carts, effect))
    ? giveEach(page, carts, { name: "proceed" })
    : [];
}

/** @param {string[]} carts */
const whom = (carts) => (carts.length === 1 ? carts[0] : count(carts.length, "cart"));

/** @type {(verb: string, carts: string[], effect: string) => Promise<boolean>} */
function mayDrive(verb, carts, effect) {
  const body = [
    carts.length > 1 && h("p.names", null, carts.join(", ")),
    h("p", null, `${effect} Make sure that the way is clear.`),
  ];
  const title = verb === "Resume" ? `Resume ${whom(carts)}?` : `Let ${whom(carts)} proceed?`;
  return ask({ title, body, yes: verb });
}

/** @type {(page: Page, carts: string[], word: { name: string, stop_mark?: string }) => Promise<string[]>} */
async function giveEach(page, carts, word) {
  const [left, stopsBefore] = [[...carts], page.stops.given];
  /** @type {string[]} */
  const sent = [];
  let why = OVERTAKEN;
  async function work() {
    for (let cart = left.shift(); cart && page.stops.given === stopsBefore; cart = left.shift()) {
      try {
        const going = post(`${page.api}/carts/${cart}/commands`, word);
        const command = await page.stops.guard(going);
        if (["sent", "done"].includes(command.state)) sent.push(cart);
        else if (command.state === "superseded") [why, left.length] = [OVERTAKEN, 0];
        else why = `${cart}: ${whyOf(command)}`;
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        // It must not reach a cart long after it was asked for.
        [why, left.length] = [error.message, 0];
      }
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  if (sent.length === carts.length) notify(`${TITLES[word.name]} sent to ${whom(carts)}.`);
  else
    notify(
      `${TITLES[word.name]} sent to ${sent.length} of ${count(carts.length, "cart")}. ${why}`,
      "bad",
    );
  return sent;
}
