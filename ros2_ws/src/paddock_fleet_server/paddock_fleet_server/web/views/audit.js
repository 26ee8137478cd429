/** Who did what, and when. */

import { moment } from "../lib/clock.js";
import { field, fill, h, select } from "../lib/dom.js";
import { History } from "../lib/table.js";
import { filterForm, keepInAddress, minutes } from "./filters.js";

/**
 * @typedef {{ id: string, at_ms: number, by: string, address: string | null, action: string,
 *   target: string | null, detail: Record<string, unknown>, status: number, times: number }} Entry
 */

const [LONG, LONGEST] = [60, 120];
/** @type {[string, string][]} */
const ACTIONS = [
  ["", "Any"],
  ["login", "Logins"],
  ["user", "People"],
  ["cart", "Carts"],
  ["map", "Maps"],
  ["zone", "Zones"],
  ["round", "Rounds"],
  ["command", "Commands"],
  ["message", "Messages"],
  ["alarm", "Alarms"],
];

/**
 * @param {HTMLElement} root
 * @param {import("../lib/types.js").Page} page
 */
export function show(root, page) {
  const action = select(ACTIONS);
  const [by, target] = [0, 1].map(() =>
    h("input", { maxlength: 128, placeholder: "Any", autocapitalize: "none" }),
  );
  const [since, until] = [0, 1].map(() => h("input", { type: "datetime-local" }));
  keepInAddress(page, { by, action, target, since, until });
  const history = new History({
    path: `${page.api}/audit`,
    query: () => ({
      by: by.value.trim(),
      action: action.value,
      target: target.value.trim(),
      ...minutes(since.value, until.value),
    }),
    headings: ["Time", "Who", "Action", "What"],
    cells,
    empty: () => "No entry fits.",
    signal: page.signal,
    everyMs: 5000,
  });
  const fields = { Who: by, Action: action, Target: target, From: since, Until: until };
  const filters = Object.entries(fields).map(([label, control]) => field(label, control));
  root.classList.add("sheet");
  fill(
    root,
    h("h1", null, "Audit"),
    filterForm(filters, () => history.restart()),
    h("div.card.flush.cards", null, history.element),
  );
}

/** @param {Entry} entry */
function cells({ at_ms, by, address, action, target, detail, status, times }) {
  const details = Object.entries(detail ?? {})
    .filter(([, value]) => !["null", '""', "{}"].includes(JSON.stringify(value)))
    .map(([key, value]) => `${key.replace(/_ms$/, "")}: ${shown(key, value)}`)
    .sort((a, b) => Number(a.length > LONG) - Number(b.length > LONG))
    .join(" · ");
  const brief = h("summary", null, `${details.slice(0, LONGEST)}…`);
  const doubt = status >= 500 ? "May not have worked" : status >= 400 && "Refused";
  return [
    [moment(at_ms), times > 1 && h("small", null, `${times.toLocaleString()} times`)],
    [by, h("small", null, address)],
    [h("strong", null, action), " ", doubt && h("span.badge.bad", null, doubt)],
    [
      target,
      h("small", null, details.length > LONGEST ? h("details", null, brief, details) : details),
    ],
  ];
}

/** @type {(key: string, value: unknown) => string} */
function shown(key, value) {
  // A refused request may have named any number.
  if (key.endsWith("_ms") && typeof value === "number" && Math.abs(value) < 1e14)
    return moment(value);
  if (typeof value === "string") return value;
  const words = Array.isArray(value) && value.every((each) => typeof each === "string");
  return words ? value.join(", ") : JSON.stringify(value);
}
