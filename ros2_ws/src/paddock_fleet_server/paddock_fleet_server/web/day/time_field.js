/** A time of day and its date, in the facility's time zone. */

import { ApiError } from "../lib/api.js";
import { MINUTE_MS, momentsAt, now, timeZone, wallTime } from "../lib/clock.js";
import { field, h, setText } from "../lib/dom.js";
import { span } from "../lib/format.js";

export class TimeField {
  #time = h("input", { type: "time", required: true });
  #day = h("input", { type: "date", required: true });
  #hint = h("small");
  #first;

  /**
   * @param {string} label
   * @param {number} ms
   */
  constructor(label, ms) {
    this.#first = { ms, wall: wallTime(ms) };
    [this.#day.value, this.#time.value] = this.#first.wall.split("T");
    const fields = h("div.pair", null, field(label, this.#time), field("Day", this.#day));
    this.element = h("div.field", { oninput: () => this.#explain() }, fields, this.#hint);
    this.#explain();
  }

  /** One that was left alone keeps its seconds. It throws an ApiError for a time that never is. */
  get ms() {
    const ms = this.#read();
    if (ms !== undefined) return ms;
    const detail = `summer time skips ${this.#time.value} on that day, in ${timeZone()}`;
    throw new ApiError(422, { detail });
  }

  /**
   * As `ms`, for a time that must lie ahead.
   * @param {number} [graceMs] How long ago it may be.
   */
  ahead(graceMs = 0) {
    if (this.ms > now() - graceMs) return this.ms;
    throw new ApiError(422, {
      detail: `${this.#time.value} has passed: change the time or the day`,
    });
  }

  #read() {
    const wall = `${this.#day.value}T${this.#time.value}`;
    if (wall === this.#first.wall) return this.#first.ms;
    const moments = momentsAt(wall);
    return moments.find((ms) => ms > now() - MINUTE_MS) ?? moments.at(-1);
  }

  #explain() {
    const ms = this.#read();
    const away = Math.abs((ms ?? 0) - now());
    const when = (ms ?? 0) > now() ? `In ${span(away / 1000)}.` : `${span(away / 1000)} ago.`;
    const said = ms === undefined ? "" : away < MINUTE_MS ? "Now." : when;
    setText(this.#hint, `${said} Time zone: ${timeZone()}.`.trim());
  }
}
