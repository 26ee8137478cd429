/** Adds courses from a cart's drive or from a file, and tells what the import changed. */

import { ApiError, post } from "../lib/api.js";
import { HOUR_MS, now, wallTime } from "../lib/clock.js";
import { ask } from "../lib/dialogs.js";
import { field, h, select } from "../lib/dom.js";
import { byName, count, metres } from "../lib/format.js";
import { minutes } from "../views/filters.js";
import { SLOW_WORK } from "./checks.js";
import { mayReplace, planOf } from "./library.js";
import { freeName, fromSite, withItem } from "./plan.js";

/** @import { Page, Site } from "../lib/types.js" */
/** @import { Canvas } from "./canvas.js" */
/** @import { Problem } from "./checks.js" */

/**
 * @typedef {{ name: string, length_m: number, loop: boolean, points_read: number, changes: string[] }} Report
 * @typedef {{ map: Site, courses: Report[], notes: string[] }} Imported
 */

const MOST_BYTES = 50_000_000;
const MOST_MAP_BYTES = 10_000_000;

/** @param {string} detail */
const refusal = (detail) => new ApiError(422, { detail });

/** @type {(canvas: Canvas, page: Page) => Promise<void>} */
export async function importTrack(canvas, page) {
  const carts = (page.feed.latest?.carts ?? []).map((cart) => cart.id).sort(byName);
  const source = select([["", "A file"], ...carts.map(cartChoice)]);
  const file = h("input", { type: "file" });
  const [since, until] = [timeField(now() - HOUR_MS), timeField(now() + 60_000)];
  const name = h("input", { maxlength: 120 });
  const fromFile = h(
    "fieldset.source",
    null,
    field(
      "File",
      file,
      "GPX, KML, KMZ, GeoJSON, OpenStreetMap, NMEA or CSV, or a whole map. Up to 50 MB.",
    ),
  );
  const fromCart = h("fieldset.source.ends", null, field("From", since), field("Until", until));
  const choose = () => {
    fromFile.hidden = fromFile.disabled = source.value !== "";
    fromCart.hidden = fromCart.disabled = source.value === "";
  };
  source.addEventListener("change", choose);
  choose();

  /** @type {Imported | undefined} */
  let imported;
  /** @type {Site | null} */
  let whole = null;
  const submit = async () => {
    const [chosen, path] = [file.files?.[0], `${page.api}/maps/import`];
    const options = { ...SLOW_WORK, signal: page.signal };
    if (source.value) {
      const query = { name: name.value, cart: source.value, ...minutes(since.value, until.value) };
      imported = await post(path, undefined, { ...options, query });
      return;
    }
    if (!chosen) throw refusal("choose a file");
    if (chosen.size > MOST_BYTES) throw refusal("the file is over 50 MB");
    whole = await wholeMap(chosen, page);
    const query = { name: name.value, source: chosen.name.replace(/\.\w+$/, "").slice(0, 100) };
    if (!whole) imported = await post(path, chosen, { ...options, query });
  };
  const body = [
    field("Track", source),
    fromFile,
    fromCart,
    field("Name of the course", name, "Optional."),
  ];
  if (!(await ask({ title: "Import a track", body, yes: "Import", submit }))) return;
  if (imported) await add(canvas, imported);
  else if (
    whole &&
    (await mayReplace(canvas.draft, "Replace your map with this file?", "Replace"))
  ) {
    canvas.draft.replace(planOf(whole));
    canvas.show(canvas.draft.plan.items);
  }
}

/** @type {(cart: string) => [string, string]} */
const cartChoice = (cart) => [cart, `What ${cart} drove`];

/** @param {number} ms */
function timeField(ms) {
  return h("input", {
    type: "datetime-local",
    required: true,
    value: wallTime(ms),
  });
}

/**
 * A file that is a map already is opened as it is, with its holes and zones.
 * @type {(file: File, page: Page) => Promise<Site | null>}
 */
async function wholeMap(file, { api, signal }) {
  const site =
    file.size > MOST_MAP_BYTES ? null : await new Response(file).json().catch(() => null);
  if (!site?.origin || !site.features?.[0]?.properties?.kind) return null;
  /** @type {{ problems: Problem[] }} */
  const { problems } = await post(`${api}/maps/check`, file, { ...SLOW_WORK, signal });
  const conflict = problems.find((problem) => problem.layer === "conflict");
  if (conflict) throw refusal(conflict.message);
  return site;
}

/** @type {(canvas: Canvas, imported: Imported) => Promise<unknown>} */
function add(canvas, { map, courses, notes }) {
  const { draft } = canvas;
  const { items } = fromSite(map);
  let { plan } = draft;
  for (const item of items) {
    item.props.name = freeName(plan, "course", item.props.name);
    plan = withItem(plan, item);
  }
  draft.change(plan, { id: items[0].id });
  canvas.show(items);
  const lines = (/** @type {string[]} */ texts) =>
    h(
      "ul",
      null,
      texts.map((text) => h("li", null, text)),
    );
  const reports = courses.map(({ length_m, loop, points_read, changes }, index) => {
    const shape = `${loop ? "A loop" : "An open course"} of ${metres(length_m)}`;
    const summary = h("p", null, `${shape}, from ${count(points_read, "point")}.`);
    return h("div", null, h("h3", null, items[index].props.name), summary, lines(changes));
  });
  const body = h("div.import-report.stack", null, notes.length > 0 && lines(notes), reports);
  return ask({ title: `Added ${count(items.length, "course")}`, body, yes: "Done", no: null });
}
