/** The versions of a facility's map, and which carts carry each. */

import { get, getAll, poll } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { attempt } from "../lib/dialogs.js";
import { h, redraw, setText } from "../lib/dom.js";
import { count, names } from "../lib/format.js";

/** @import { Page } from "../lib/types.js" */
/** @import { Library } from "./library.js" */

/**
 * @typedef {object} Version
 * @property {number} version
 * @property {string} name
 * @property {string} created_by
 * @property {number} created_ms
 * @property {number | null} published_ms
 * @property {boolean} in_use
 * @property {number} carts
 */

const PERIOD_MS = 2000;
const PAGE = 20;

/** @type {(library: Library, page: Page) => { element: HTMLElement, refresh: () => Promise<void> }} */
export function versions(library, page) {
  const { api, signal } = page;
  const [trouble, list, rest] = [h("p.problem"), h("ol.versions"), h("p.muted")];
  let limit = PAGE;
  const older = h("button.small", { hidden: true }, "Show older versions");
  older.addEventListener("click", () => {
    limit += PAGE;
    attempt(refresh);
  });
  const element = h("div.stack", { hidden: true }, trouble, list, older, rest);
  /** @type {Map<string, string[]>} The carts by the version that they report. */
  let carriers = new Map();
  let counted = "";

  async function refresh() {
    if (element.hidden) return;
    /** @type {{ items: Version[], next: string | null }} */
    const { items, next } = await get(`${api}/maps`, { signal, query: { limit } });
    const counts = String([page.feed.latest?.carts.length, ...items.map((each) => each.carts)]);
    if (counts !== counted) carriers = byVersion(await getAll(`${api}/carts`, { signal }));
    counted = counts;
    setText(trouble, "");
    older.hidden = !next;
    const none = h("li.muted", null, "No version is saved yet.");
    redraw(list, [items, [...carriers]], () => (items.length ? items.map(entry) : none));
    const silent = carriers.get("") ?? [];
    const note = "A cart that speaks v1 cannot be sent a map.";
    setText(rest, silent.length ? `No version is reported by ${names(silent)}. ${note}` : "");
  }

  /** @param {Version} each */
  function entry({ version, name, created_by, created_ms, published_ms, in_use }) {
    const draft = !in_use && published_ms === null;
    const badge = in_use
      ? h("span.badge.good", null, "In use")
      : draft && h("span.badge", null, "Draft");
    const carts = carriers.get(String(version)) ?? [];
    const mayRollBack = !in_use && !draft && page.may("administrator");
    const download = {
      href: `${api}/maps/${version}`,
      download: `${page.facility}-${version}.geojson`,
    };
    const buttons = [
      h("button.small", { onclick: () => attempt(() => library.open(version)) }, "Open"),
      mayRollBack &&
        h("button.small", { onclick: () => attempt(() => library.rollBack(version)) }, "Roll back"),
      h("a", download, "Download"),
    ];
    const carried = `On ${count(carts.length, "cart")}: ${names(carts)}`;
    return h(
      "li",
      { "aria-label": `Version ${version}` },
      h("div.row.spread", null, h("h3", null, `Version ${version}`), badge),
      h("small", null, `${name}, saved ${moment(created_ms)} by ${created_by}`),
      (in_use || carts.length > 0) && h("p", null, carts.length ? carried : "On no cart yet"),
      h("div.row.tight", null, buttons),
    );
  }

  poll(PERIOD_MS, signal, refresh, (error) => setText(trouble, error.message));
  return { element, refresh };
}

/** @param {{ id: string, reported: { map_version?: number | string } }[]} carts */
function byVersion(carts) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const { id, reported } of carts) {
    const version = String(reported.map_version ?? "");
    groups
      .set(version, groups.get(version) ?? [])
      .get(version)
      ?.push(id);
  }
  return groups;
}
