/** Numbers, durations and names, as people read them. */

const natural = new Intl.Collator(undefined, { numeric: true });

/** Puts cart-2 before cart-10. */
export const byName = natural.compare;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/** @param {number} mps */
export function kmh(mps) {
  return String(Math.round(mps * 3.6));
}

/** @param {number} length */
export function metres(length) {
  return length < 1000 ? `${Math.round(length)} m` : `${(length / 1000).toFixed(1)} km`;
}

/**
 * "1 cart", "2 carts".
 * @param {number} number
 * @param {string} thing
 */
export function count(number, thing) {
  return `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;
}

/**
 * To the minute, where `duration` would round to hours.
 * @param {number} seconds
 */
export function span(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 60 || minutes >= 48 * 60) return duration(seconds);
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** @param {string[]} carts */
export function names(carts, most = 12) {
  const shown = [...carts].sort(byName).slice(0, most).join(", ");
  return carts.length > most ? `${shown} and ${carts.length - most} more` : shown;
}
