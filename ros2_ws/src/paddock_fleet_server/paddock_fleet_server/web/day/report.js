/** The day's report: rounds, time by hole, distance, charge, stops and alarms. */

import { ApiError, address, get, request } from "../lib/api.js";
import { dayOf, moment, now, timeZone } from "../lib/clock.js";
import { ask } from "../lib/dialogs.js";
import { field, fill, h, setText } from "../lib/dom.js";
import { byName, metres, span } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { row, table } from "../lib/table.js";
import { KINDS } from "../views/alarms.js";
import { keepInAddress } from "../views/filters.js";
import { roundBadge } from "./rounds.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/types.js" */

/**
 * @typedef {Record<string, any>} Figures
 * @typedef {{ day: string, time_zone: string, until_ms: number, warnings: string[], totals: Figures,
 *   carts: Figures[], holes: Figures[], rounds: Figures[], alarms: Record<string, number> }} Report
 * @typedef {Record<string, (of: Figures) => Child>} Columns
 */

const PART = 100;
/** @type {(format: (value: number) => string) => (value: number | null) => string} */
const known = (format) => (value) => (value === null ? "–" : format(value));
const time = known(span);
const percent = known((pct) => `${Math.round(pct).toLocaleString()}%`);
const clock = known((ms) => moment(ms, "minute"));
const holeTime = known(
  (s) => `${Math.floor(Math.round(s) / 60)}:${String(Math.round(s) % 60).padStart(2, "0")}`,
);

/** @type {Columns} */
const TOTALS = {
  Rounds: (of) => of.rounds,
  Completed: (of) => of.rounds_completed,
  Cancelled: (of) => of.rounds_cancelled,
  Failed: (of) => of.rounds_failed,
  "Mean round": (of) => time(of.mean_round_s),
  Holes: (of) => of.holes,
  "Mean hole": (of) => time(of.mean_hole_s),
  Distance: (of) => metres(of.distance_m),
  "Charge used": (of) => percent(of.charge_used_pct),
  Charged: (of) => percent(of.charged_pct),
  Stops: (of) => of.stops,
  Alarms: (of) =>
    of.critical_alarms ? `${of.alarms} (${of.critical_alarms} critical)` : of.alarms,
};
/** @param {...string} names */
const pick = (...names) => Object.fromEntries(names.map((name) => [name, TOTALS[name]]));

/** @type {Record<string, { title: string, rows: (report: Report) => Figures[], columns: Columns }>} */
const TABLES = {
  carts: {
    title: "Carts",
    rows: ({ carts }) => [...carts].sort((a, b) => byName(a.cart, b.cart)),
    columns: {
      Cart: (of) => of.cart,
      ...pick("Rounds", "Mean round", "Holes", "Distance", "Charge used", "Stops", "Alarms"),
    },
  },
  rounds: {
    title: "Rounds",
    rows: ({ rounds }) => rounds,
    columns: {
      Cart: (of) => of.cart,
      Courses: (of) => of.courses.join(", "),
      State: (of) => roundBadge({ state: of.state }),
      Left: (of) => clock(of.started_ms),
      Ended: (of) => clock(of.ended_ms),
      Took: (of) => time(of.duration_s),
      Distance: (of) => metres(of.distance_m),
      "Charge used": (of) => percent(of.charge_pct),
    },
  },
  holes: {
    title: "Holes",
    rows: ({ holes }) => holes,
    columns: {
      Course: (of) => of.course,
      Hole: (of) => of.hole,
      Played: (of) => of.count,
      "Mean (min:s)": (of) => holeTime(of.mean_s),
      Quickest: (of) => holeTime(of.least_s),
      Slowest: (of) => holeTime(of.most_s),
    },
  },
  alarms: {
    title: "Alarms",
    rows: ({ alarms }) => Object.entries(alarms).map(([kind, times]) => ({ kind, times })),
    columns: { Alarm: (of) => KINDS[of.kind] ?? of.kind, Number: (of) => of.times },
  },
};

/**
 * @param {HTMLElement} root
 * @param {Page} page
 */
export function show(root, page) {
  const day = h("input", { type: "date", required: true, value: dayOf(now()), max: "9999-12-31" });
  keepInAddress(page, { day });
  const [about, problem] = [h("p.muted"), h("p.problem", { role: "alert" })];
  const [totals, rows] = [h("div.stack"), h("div.card.flush.numbers")];
  const save = h("a.button", { download: true }, icon("download"), "Export CSV");
  /** @type {Report | null} */
  let report = null;
  let [chosen, asked] = ["carts", 0];
  const tabs = Object.entries(TABLES).map(([name, { title }]) =>
    h("button", { value: name, onclick: () => choose(name) }, title),
  );
  const tools = h(
    "div.row.spread",
    null,
    h("div.row", { role: "group", "aria-label": "Table" }, tabs),
    save,
  );

  /** @param {string} name */
  function choose(name, length = PART) {
    chosen = name;
    for (const tab of tabs) tab.ariaPressed = String(tab.value === name);
    tools.hidden = rows.hidden = !report;
    if (!report) return;
    save.href = address(`${page.api}/report.csv`, { day: report.day, table: name });
    const [all, { columns }] = [TABLES[name].rows(report), TABLES[name]];
    const lines = all
      .slice(0, length)
      .map((of) => row(Object.values(columns).map((read) => read(of))));
    const more = h("button.small", { onclick: () => choose(name, 10 * length) }, "Show more");
    fill(
      rows,
      all.length ? table(Object.keys(columns), lines) : h("p.empty", null, "None on this day."),
      all.length > length && h("div.actions.pager", null, more),
    );
  }

  async function load() {
    if (!day.validity.valid) return;
    const mine = ++asked;
    const query = { day: day.value };
    const reply = await get(`${page.api}/report`, { query, signal: page.signal }).catch((error) => {
      if (error instanceof ApiError || page.signal.aborted) return error;
      throw error;
    });
    if (mine !== asked) return;
    report = reply instanceof Error ? null : reply;
    setText(problem, report ? "" : reply.message);
    const partial = report && report.until_ms > now() ? `, up to ${clock(now())}` : "";
    setText(about, report ? `${report.day} in ${report.time_zone}${partial}` : "");
    fill(totals, report && summary(report));
    choose(chosen);
  }

  day.onchange = load;
  const zone = h("button", { onclick: () => changeZone(page).then(load) }, "Time zone");
  const buttons = [
    field("Day", day),
    h("button", { onclick: load }, "Refresh"),
    page.may("administrator") && zone,
  ];
  const head = [h("div", null, h("h1", null, "Report"), about), h("div.row.low", null, buttons)];
  root.classList.add("sheet");
  fill(root, h("div.row.spread", null, head), problem, totals, tools, rows);
  choose(chosen);
  return load();
}

/** @param {Report} report */
function summary({ warnings, totals }) {
  const facts = Object.entries(TOTALS).map(([name, read]) =>
    h("div", null, h("dt", null, name), h("dd", null, read(totals))),
  );
  return [
    ...warnings.map((warning) => h("p.note", null, warning)),
    h("dl.facts.card", null, facts),
  ];
}

/** @param {Page} page */
function changeZone(page) {
  const zone = h("input", { required: true, list: "time-zones", value: timeZone() });
  const zones = Intl.supportedValuesOf("timeZone").map((name) => new Option(name));
  const hint = "Such as Europe/London. The report's days and the console's times go by it.";
  const body = [field("Time zone", zone, hint), h("datalist", { id: "time-zones" }, zones)];
  const submit = () => request("PATCH", page.api, { body: { time_zone: zone.value.trim() } });
  return ask({ title: `Time zone of ${page.facility}`, body, yes: "Change", submit });
}
