/** What needs a person now, and what did before. */

import { post, sentence } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { attempt } from "../lib/dialogs.js";
import { field, fill, h, select } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { History } from "../lib/table.js";
import { cartFilter, filterForm, keepInAddress } from "./filters.js";

/**
 * @typedef {{ id: string, cart: string, kind: string, severity: string, text: string,
 *   opened_ms: number, closed_ms: number | null, acknowledged_by: string | null,
 *   times: number }} Alarm
 */

/** @type {Record<string, string>} */
export const KINDS = {
  moving_under_stop: "Moving under a stop",
  flooding: "Cut off for flooding",
  stop_refused: "Stop refused",
  command_timeout: "No answer",
  event: "Report from the cart",
  offline: "Offline",
  short_headway: "Too close",
  off_course: "Off course",
  low_battery: "Low battery",
  skew: "Wrong clock",
  reconnecting: "Unsteady link",
  too_fast: "Too fast",
  stuck: "Stuck",
  stopped_by_players: "Stopped by its players",
  oncoming: "Oncoming cart",
  in_closed_zone: "In a closed zone",
  behind_pace: "Behind the pace",
  round_held: "Round held up",
  round_failed: "Round failed",
};

/**
 * @param {HTMLElement} root
 * @param {import("../lib/types.js").Page} page
 */
export function show(root, page) {
  const state = select([
    ["true", "Open"],
    ["false", "Past"],
    ["", "Open and past"],
  ]);
  const kind = select([["", "Any"], ...Object.entries(KINDS)]);
  const cart = cartFilter(page);
  keepInAddress(page, { open: state, kind, cart: cart.input });

  /** @param {Alarm} alarm */
  function response(alarm) {
    if (alarm.acknowledged_by)
      return h("span.muted", null, `Acknowledged by ${alarm.acknowledged_by}`);
    const acknowledge = async () => {
      await post(`${page.api}/alarms/${alarm.id}/acknowledge`);
      await history.load();
      history.element.focus();
    };
    const button = h(
      "button.small",
      { onclick: () => attempt(acknowledge) },
      icon("check"),
      "Acknowledge",
    );
    return alarm.closed_ms === null && page.may("operator") && button;
  }

  /** @type {History<Alarm>} */
  const history = new History({
    path: `${page.api}/alarms`,
    query: () => ({ open: state.value, kind: kind.value, cart: cart.input.value }),
    headings: ["Level", "Cart", "Alarm", "Since", ""],
    cells: (alarm) => [
      level(alarm),
      h("a", { href: page.link("carts", alarm.cart) }, alarm.cart),
      [
        h("strong", null, KINDS[alarm.kind] ?? alarm.kind),
        h("small", null, alarm.kind === "event" ? alarm.text : sentence(alarm.text)),
      ],
      [
        moment(alarm.opened_ms),
        alarm.times > 1 && h("small", null, `${alarm.times.toLocaleString()} times`),
        alarm.closed_ms !== null &&
          h("small", null, `lasted ${duration((alarm.closed_ms - alarm.opened_ms) / 1000)}`),
      ],
      response(alarm),
    ],
    empty: () =>
      state.value === "true" && !kind.value && !cart.input.value
        ? "All is well: no alarm is open."
        : "No alarm fits.",
    signal: page.signal,
    everyMs: 1500,
  });
  history.element.tabIndex = -1;
  const fields = [field("Show", state), field("Kind", kind), cart.element];
  const filters = filterForm(fields, () => history.restart());
  root.classList.add("sheet");
  fill(root, h("h1", null, "Alarms"), filters, h("div.card.flush", null, history.element));
}

/** @param {Alarm} alarm */
function level({ severity, closed_ms }) {
  if (closed_ms !== null) return h("span.badge", null, icon("check"), "Over");
  if (severity === "critical") return h("span.badge.bad", null, icon("stop"), "Critical");
  return h("span.badge.wait", null, icon("warning"), "Warning");
}
