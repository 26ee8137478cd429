/** The facility's clock. The browser's may be wrong, or in another time zone. */

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

let zone = "UTC";
let aheadMs = 0;
let formats = formatsIn(zone);

/** @param {string} timeZone */
function formatsIn(timeZone) {
  /** @type {(options: Intl.DateTimeFormatOptions, locale?: string) => Intl.DateTimeFormat} */
  const format = (options, locale) =>
    new Intl.DateTimeFormat(locale, { timeZone, hourCycle: "h23", ...options });
  return {
    second: format({ timeStyle: "medium" }),
    minute: format({ timeStyle: "short" }),
    day: format({ day: "numeric", month: "short" }),
    // Swedish writes dates as ISO 8601 does.
    wall: format({ dateStyle: "short", timeStyle: "short" }, "sv"),
  };
}

/**
 * A zone that this browser does not know gives UTC, and `timeZone()` then says so.
 * @param {string} name
 * @param {number} [nowMs] The server's time.
 */
export function setClock(name, nowMs) {
  if (nowMs) aheadMs = nowMs - Date.now();
  if (name === zone) return;
  try {
    [formats, zone] = [formatsIn(name), name];
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    [formats, zone] = [formatsIn("UTC"), "UTC"];
  }
}

export const timeZone = () => zone;
export const now = () => Date.now() + aheadMs;

/** Whether the browser's own clock shows another hour. */
export const isElsewhere = () => offsetMs(now()) !== -new Date().getTimezoneOffset() * MINUTE_MS;

/**
 * "2026-05-17T15:00", as the facility's clocks show that moment.
 * @param {number} ms
 */
export const wallTime = (ms) => formats.wall.format(ms).replace(" ", "T");

/** @param {number} ms */
export const dayOf = (ms) => wallTime(ms).slice(0, 10);

/** @param {number} ms */
function offsetMs(ms) {
  return Date.parse(`${wallTime(ms)}Z`) - Math.floor(ms / MINUTE_MS) * MINUTE_MS;
}

/**
 * When the clocks show that time: never if summer time skips it, and twice if it is repeated.
 * @param {string} wall
 */
export function momentsAt(wall) {
  const naive = Date.parse(`${wall}Z`);
  if (Number.isNaN(naive)) return [];
  const guesses = new Set([naive - DAY_MS, naive + DAY_MS].map((near) => naive - offsetMs(near)));
  return [...guesses].filter((ms) => ms + offsetMs(ms) === naive);
}

/**
 * The time of day, with the day unless it is today.
 * @param {number} ms
 * @param {"second" | "minute"} [finest]
 */
export function moment(ms, finest = "second") {
  const time = formats[finest].format(ms);
  return dayOf(ms) === dayOf(now()) ? time : `${formats.day.format(ms)}, ${time}`;
}
