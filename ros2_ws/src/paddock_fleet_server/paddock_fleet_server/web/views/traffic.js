/** The raw messages in both directions, and why any was dropped. */

import { address, get, poll, sentence } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { field, fill, h, select, setText } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { History } from "../lib/table.js";
import { cartFilter, filterForm, keepInAddress, minutes } from "./filters.js";

/**
 * @typedef {{ id: number, cart: string | null, direction: "up" | "down", topic: string,
 *   payload: string, retained: boolean, server_ms: number, reason: string | null,
 *   detail: string | null }} Message
 */

/** @type {Record<string, string>} */
const REASONS = {
  malformed: "Malformed",
  invalid: "Invalid value",
  duplicate: "Duplicate",
  regression: "Out of order",
  too_large: "Too large",
  dialect_error: "Fault in the dialect",
  too_many_carts: "Too many carts",
  retired: "Retired cart",
  denied: "Wrong topic",
  unknown_facility: "Wrong facility",
};
/** These come from overload, and are only counted. */
const UNKEPT = ["rate_limited", "backlog"];

/**
 * @param {HTMLElement} root
 * @param {import("../lib/types.js").Page} page
 */
export function show(root, page) {
  const { api, signal } = page;
  const cart = cartFilter(page);
  const direction = select([
    ["", "Both ways"],
    ["up", "Up, from carts"],
    ["down", "Down, to carts"],
  ]);
  const outcome = select([
    ["", "Everything"],
    ["kept", "Not dropped"],
    ["dropped", "All dropped"],
    ...Object.entries(REASONS),
  ]);
  const topic = h("input", { maxlength: 512, placeholder: "Any", autocapitalize: "none" });
  const [since, until] = [0, 1].map(() => h("input", { type: "datetime-local" }));
  keepInAddress(page, { cart: cart.input, direction, show: outcome, topic, since, until });
  const query = () => ({
    cart: cart.input.value,
    direction: direction.value,
    dropped: { kept: false, dropped: true }[outcome.value],
    reason: outcome.value in REASONS ? outcome.value : null,
    topic: topic.value.trim(),
    ...minutes(since.value, until.value),
  });
  const history = new History({
    path: `${api}/traffic`,
    query,
    headings: ["Time", "Cart", "Way", "Topic and message"],
    cells,
    empty: () => "No message fits.",
    signal,
  });
  const save = h("a.button", { download: true }, icon("download"), "Export CSV");
  const filters = filterForm(
    [
      cart.element,
      field("Way", direction),
      field("Show", outcome),
      field("Topic starts with", topic),
      field("From", since),
      field("Until", until),
    ],
    () => apply(),
  );
  const link = () => save.setAttribute("href", address(`${api}/traffic.csv`, query()));
  const apply = () => {
    if (!filters.reportValidity()) return;
    link();
    history.restart();
  };
  link();
  const totals = h("p.muted");
  const buttons = h("div.row", null, h("button", { onclick: apply }, "Refresh"), save);
  root.classList.add("sheet");
  fill(
    root,
    h("div.row.spread", null, h("div", null, h("h1", null, "Traffic"), totals), buttons),
    filters,
    h("div.card.flush", null, history.element),
  );
  const tell = async () => setText(totals, summary(await get(`${api}/stats`, { signal })));
  poll(2000, signal, tell, () => setText(totals, "The totals are unknown."));
}

/** @param {Message} message */
function cells({ server_ms, cart, direction, topic, payload, retained, reason, detail }) {
  const dropped =
    reason && h("span.badge.bad", null, `Dropped: ${(REASONS[reason] ?? reason).toLowerCase()}`);
  const head = h(
    "summary",
    null,
    h(
      "span.row",
      null,
      h("code.topic", null, topic),
      retained && h("span.badge", null, "Retained"),
      dropped,
    ),
    detail && h("small.cause", null, sentence(detail)),
    h("code.start", null, payload.slice(0, 200)),
  );
  return [
    moment(server_ms),
    cart ?? "unknown",
    h("span.way", null, icon(direction), direction === "up" ? "Up" : "Down"),
    h("details", null, head, h("pre", null, payload)),
  ];
}

/** @param {{ received: number, dropped: Record<string, number> }} stats */
function summary({ received, dropped }) {
  const sum = (/** @type {string[]} */ reasons) =>
    reasons.reduce((total, each) => total + (dropped[each] ?? 0), 0);
  const [all, unkept] = [sum(Object.keys(dropped)), sum(UNKEPT)];
  const overload = unkept
    ? ` ${unkept.toLocaleString()} of those came too fast, and are only counted.`
    : "";
  return `Since the server started: ${received.toLocaleString()} received, ${all.toLocaleString()} dropped.${overload}`;
}
