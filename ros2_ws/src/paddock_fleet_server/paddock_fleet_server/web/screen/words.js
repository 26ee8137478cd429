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
 * @property {"stop" | "own_stop" | "no_course" | "waiting_zone" | "end" | "unknown"} [hold]
 * @property {string} [said]
 * @property {boolean} [may_go]
 * @property {string} [go]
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
  if (screen.may_go)
    return ["wait", "Waiting zone", GO[screen.go ?? ""] ?? "Press Go when the way is clear."];
  if (hold === "waiting_zone") return ["wait", "Waiting zone", "Please call the staff."];
  if (hold === "no_course") return ["wait", "Parked", "No round has been started."];
  if (hold === "end") return ["good", "End of the course", "Thank you for playing."];
  if (hold) return ["wait", "Standing", said ?? "The cart has given no reason."];
  return ["good", cart.moving ? "Driving" : "Connected", "Please stay seated."];
}

/** @param {string | undefined} by */
function stoppedBy(by) {
  if (by === "(in-cart screen)") return "Stopped from this screen";
  // The server repeats a stop under its own name, whoever gave it.
  return by && by !== "(server)" ? "Stopped by the staff" : "Stopped";
}
