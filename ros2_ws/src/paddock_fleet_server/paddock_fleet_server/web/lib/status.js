/** What a cart is doing, in a word and a shape. The shapes differ, so colour is never needed. */

import { moment } from "./clock.js";
import { duration, metres, span } from "./format.js";
import { drawing } from "./icons.js";

/** @import { CartSummary } from "./types.js" */

const DISC = "M0-9a9 9 0 1 0 0 18a9 9 0 1 0 0-18z";
/** On a grid from -12 to 12: a filled `body`, and a white `mark` on it. */
export const SHAPES = {
  driving: { colour: "#1c7a4d", body: "M0-11L9 10L0 5L-9 10z", mark: "" },
  standing: { colour: "#1c7a4d", body: DISC, mark: "M-2.5-3v6M2.5-3v6" },
  stopped: { colour: "#c0281f", body: "M-4-10h8l6 6v8l-6 6h-8l-6-6v-8z", mark: "M-4.5 0h9" },
  unconfirmed: { colour: "#c0281f", body: "M0-11L11.5 9.5h-23z", mark: "M0-3v5M0 6v.1" },
  stale: {
    colour: "#a86200",
    body: "M0-11.5L11.5 0L0 11.5L-11.5 0z",
    mark: "M-2.5-2.5a2.5 2.5 0 1 1 3.5 2.2q-1 .5-1 1.8M0 5v.1",
  },
  stuck: { colour: "#a86200", body: DISC, mark: "M0-4.5v5M0 4.5v.1" },
  offline: { colour: "#6a736d", body: "M-8.5-8.5h17v17h-17z", mark: "M-3.5-3.5l7 7M3.5-3.5l-7 7" },
  unknown: { colour: "#9aa29c", body: DISC, mark: "" },
};

/**
 * @typedef {keyof typeof SHAPES} Shape
 * @typedef {{ shape: Shape, word: string }} Status
 */

/** @type {Record<CartSummary["state"], Status>} The server judges; this only names its verdict. */
const STATES = {
  retired: { shape: "offline", word: "Retired" },
  moving_under_stop: { shape: "unconfirmed", word: "Still moving" },
  stop_refused: { shape: "unconfirmed", word: "Stop refused" },
  stop_unconfirmed: { shape: "unconfirmed", word: "Stop not confirmed" },
  never_connected: { shape: "offline", word: "Never connected" },
  offline: { shape: "offline", word: "Offline" },
  braking: { shape: "driving", word: "Braking" },
  driving: { shape: "driving", word: "Driving" },
  resuming: { shape: "standing", word: "Resuming" },
  stopped: { shape: "stopped", word: "Stopped" },
  halted: { shape: "stopped", word: "Halted" },
  no_position: { shape: "stale", word: "No position" },
  speed_unknown: { shape: "stale", word: "Speed unknown" },
  standing: { shape: "standing", word: "Standing" },
};
/** @type {Partial<Record<NonNullable<CartSummary["activity"]>, string>>} Why a cart stands. */
const ACTIVITIES = {
  waiting: "Waiting",
  paused: "On pause",
  queueing: "Queueing",
  home: "At home",
  charging: "Charging",
  stuck: "Stuck",
  suspended: "Needs a resume",
};
/**
 * By dialect, what its vehicles are called if a stop only pauses them. The server fills it in.
 * @type {Record<string, string | null>}
 */
const PAUSING = JSON.parse(
  document.querySelector("meta[name=pausing-dialects]")?.getAttribute("content") ?? "{}",
);
export const PAUSE_WARNING =
  `A ${Object.values(PAUSING).filter(Boolean).join(" or ")} vehicle is only asked to pause. ` +
  "A pause is no safety stop: if people are in danger, use the stop button on the vehicle.";

/** @param {{ dialect?: string | null }} cart */
export function onlyPauses(cart) {
  return Boolean(PAUSING[cart.dialect ?? ""]);
}

/**
 * Whether a resume has anything to lift.
 * @param {CartSummary} cart
 */
export function resumable(cart) {
  return Boolean(cart.stopped || cart.halted || cart.needs_resume);
}

/** @param {CartSummary} cart */
export const stoppedByPlayers = (cart) =>
  Boolean(cart.stopped) && cart.stop?.by === "(in-cart screen)";

/** @param {CartSummary} cart */
export function stopperOf(cart) {
  const { stopped, halted, stop, stop_unknown } = cart;
  if (stop_unknown) return "Cannot say if it is stopped";
  if (!stopped) return halted ? "Halted by itself" : "Awaits a first resume";
  if (stoppedByPlayers(cart)) return "Stopped by its players";
  // The server repeats a stop under its own name, whoever gave it.
  return stop && stop.by !== "(server)" ? `Stopped by ${stop.by}` : "Stopped";
}

/**
 * @param {Pick<CartSummary, "state" | "dialect" | "activity"> | undefined} cart
 * @param {boolean} live False while the server is lost.
 * @returns {Status}
 */
export function statusOf(cart, live) {
  if (!cart || !live) return { shape: "unknown", word: "Unknown" };
  if (cart.state === "stopped" && onlyPauses(cart)) return { shape: "stopped", word: "Paused" };
  const word = cart.state === "standing" && cart.activity && ACTIVITIES[cart.activity];
  if (word) return { shape: cart.activity === "stuck" ? "stuck" : "standing", word };
  return STATES[cart.state];
}

/**
 * What goes with the status: why it stands, how old its place is, or where it is.
 * @param {CartSummary} cart
 */
export function detailOf(cart) {
  const age = cart.age_s === undefined ? "" : `last position ${duration(cart.age_s)} ago`;
  const place = [cart.course ?? "no course", cart.hole !== undefined && `hole ${cart.hole}`];
  const parked = cart.activity === "home" || cart.activity === "charging";
  const here = parked
    ? [cart.state !== "standing" && `${cart.activity === "home" ? "at home" : "charging"}`]
    : place;
  const parts = cart.online && !cart.stale ? here : [age];
  return [stopDetail(cart), dayDetail(cart), ...parts].filter(Boolean).join(" · ");
}

/** @param {CartSummary} cart */
function dayDetail({ road, behind, behind_s = 0, round_state, start_ms }) {
  if (road) return road === "closed" ? "closed road" : "road open again, needs Proceed";
  if (behind) return `${span(behind_s)} behind`;
  if (round_state === "scheduled" && start_ms) return `round at ${moment(start_ms, "minute")}`;
  return round_state === "returning" && "going home";
}

/** @param {CartSummary} cart */
function stopDetail(cart) {
  const { stop, resume } = cart;
  if (!cart.stopped) return cart.halted ? (resume?.reason ?? "by the cart itself") : "";
  if (cart.confirmed && onlyPauses(cart)) return "confirmed, no safety stop";
  if (cart.confirmed) return cart.online ? "confirmed" : "stop confirmed";
  if (cart.state === "braking") return "";
  if (resume) return "no answer to resume yet";
  if (!cart.online) return cart.state === "offline" ? "" : "offline";
  if (stop?.state === "done") return cart.moving ? "although it answered the stop" : "asking again";
  return stop?.reason ?? (stop?.state === "timeout" ? "no answer" : "waiting for its answer");
}

/** @param {CartSummary} cart */
export function gapOf(cart) {
  if (cart.headway === "none") return "none";
  return cart.gap_m === undefined ? "unknown" : metres(cart.gap_m);
}

/** @param {Shape} shape */
export function shapeIcon(shape) {
  const { colour, body, mark } = SHAPES[shape];
  return drawing("shape", "-12 -12 24 24", [
    { d: body, fill: colour },
    { d: mark, class: "mark" },
  ]);
}
