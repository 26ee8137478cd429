/** What the screen says to a player. */

import { onlyPauses, statusOf } from "../lib/status.js";

/**
 * @typedef {object} Screen
 * @property {{ broker: boolean }} server
 * @property {number | null} map_version
 * @property {import("../lib/types.js").CartSummary} cart
 * @property {boolean} [zones_known]
 * @property {number} [limit_mps]
 * @property {number} [reduction_pct]
 * @property {"stop" | "own_stop" | "no_course" | "waiting_zone" | "end" | "unknown" | "paused"
 *   | "queueing" | "closed_road" | "home" | "charging" | "stuck" | "suspended" | "scheduled"} [hold]
 * @property {string} [said]
 * @property {boolean} [may_go]
 * @property {string} [go]
 * @property {boolean} [may_pause]
 * @property {boolean} [may_go_on]
 * @property {string} [pause] What has become of a Pause or a Go on.
 * @property {import("../lib/types.js").Message[]} [messages]
 * @property {import("../lib/types.js").Zone[]} [zones]
 *
 * @typedef {[tone: "good" | "wait" | "bad", headline: string, more: string]} Message
 */

export const OWN_BUTTON = "In danger, use the cart's own stop button.";
const STAFF = "The staff will let it drive on.";
/** @type {Record<string, string>} What has become of a Go. */
const GO = {
  sent: "Go was sent. Waiting for the cart…",
  deferred: "Go was sent. Waiting for the cart…",
  done: "The cart has taken Go.",
  refused: "The cart refused. Press Go again.",
  timeout: "The cart did not answer. Press Go again.",
};
/** @type {Record<string, string>} */
const PAUSE = {
  sent: "Waiting for the cart's answer…",
  refused: "The cart refused. Please try again.",
  timeout: "The cart did not answer. Please try again.",
};
/** @type {Partial<Record<NonNullable<Screen["hold"]>, Message>>} */
const HOLDS = {
  waiting_zone: ["wait", "Waiting zone", "Please call the staff."],
  no_course: ["wait", "Parked", "No round has been started."],
  end: ["good", "End of the course", "Thank you for playing."],
  queueing: ["wait", "Waiting for the cart ahead", "It drives on by itself. Please stay seated."],
  closed_road: ["wait", "Halted for a closed road", STAFF],
  home: ["good", "At home", "No round is under way."],
  charging: ["good", "At the charger", ""],
  stuck: ["bad", "The cart cannot go on", "Please call the staff."],
  suspended: ["wait", "Waiting for the staff", STAFF],
  scheduled: ["wait", "Your round has not begun", "The cart leaves by itself. Please stay seated."],
};

/**
 * @param {Screen | null} screen
 * @param {boolean} lost
 * @returns {Message}
 */
export function messageOf(screen, lost) {
  if (!screen) return lost ? ["bad", "No connection", OWN_BUTTON] : ["wait", "Connecting…", ""];
  const { cart, hold, said } = screen;
  if (!cart.online || !screen.server.broker) return ["bad", "The cart is out of reach", OWN_BUTTON];
  const { shape, word } = statusOf(cart, true);
  if (shape === "unconfirmed") return ["bad", word, OWN_BUTTON];
  if (cart.state === "braking" || cart.state === "resuming")
    return ["wait", word, "Please hold on."];
  if (hold === "stop" && onlyPauses(cart))
    return ["bad", "Paused", `A pause is no safety stop. ${OWN_BUTTON}`];
  if (hold === "stop") return ["bad", stoppedBy(cart.stop?.by), STAFF];
  if (hold === "own_stop") return ["bad", "The cart has stopped itself", said ?? STAFF];
  if (cart.stale) return ["wait", "Position unknown", "The cart has not said where it is."];
  const asked = PAUSE[screen.pause ?? ""];
  if (cart.paused && hold === "paused")
    return ["wait", "Paused", asked ?? "Press Go on when all are seated."];
  if (cart.paused) return ["wait", "Pausing", "Stay seated until the cart stands."];
  if (screen.may_go)
    return ["wait", "Waiting zone", GO[screen.go ?? ""] ?? "Press Go when the way is clear."];
  /** @type {Message} */
  const [tone, headline, more] = hold
    ? (HOLDS[hold] ?? ["wait", "Standing", said ?? "The cart has given no reason."])
    : ["good", cart.moving ? "Driving" : "Connected", "Please stay seated."];
  return asked ? ["wait", headline, asked] : [tone, headline, more];
}

/** @param {string | undefined} by */
function stoppedBy(by) {
  if (by === "(in-cart screen)") return "Stopped from this screen";
  // The server repeats a stop under its own name, whoever gave it.
  return by && by !== "(server)" ? "Stopped by the staff" : "Stopped";
}
