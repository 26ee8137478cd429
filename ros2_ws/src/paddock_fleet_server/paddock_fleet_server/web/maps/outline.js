/** Lists all that is on the map: each course with its holes and zones, then the rest. */

import { h, setText } from "../lib/dom.js";
import { metres } from "../lib/format.js";
import { isHome } from "../lib/map.js";
import { isStretch, KINDS, lineOf, stretchesOn, titleOf } from "./plan.js";

/** @import { Canvas } from "./canvas.js" */
/** @import { Item, Plan } from "./plan.js" */

/**
 * @param {Canvas} canvas
 * @param {HTMLElement} [details] Takes the focus when a row is chosen by keyboard.
 */
export function outline(canvas, details) {
  const { draft } = canvas;
  const list = h("div.outline", { role: "group", "aria-label": "On this map" });
  /** @type {Map<number, HTMLElement>} Rows are kept, so that an edit takes no focus or click away. */
  let rows = new Map();

  /** @param {Item} item */
  function newRow({ id, kind }) {
    const onclick = (/** @type {MouseEvent} */ event) => {
      draft.select({ id });
      if (draft.item) canvas.reveal(draft.item);
      if (event.detail === 0) details?.focus();
    };
    return h(`button.entry.${kind}`, { onclick }, h("span"), h("small"));
  }

  draft.addEventListener("change", () => {
    const { plan } = draft;
    const courses = plan.items.filter((item) => item.kind === "course");
    const others = plan.items.filter((item) => item.kind !== "course" && !isStretch(item));
    const items = [
      ...courses.flatMap((course) => [course, ...stretchesOn(plan, course)]),
      ...others,
    ];
    const before = rows;
    rows = new Map(items.map((item) => [item.id, before.get(item.id) ?? newRow(item)]));
    for (const [id, row] of before) if (!rows.has(id)) row.remove();
    for (const [index, item] of items.entries()) {
      const row = /** @type {HTMLElement} */ (rows.get(item.id));
      setText(row.children[0], titleOf(item));
      setText(row.children[1], extent(plan, item));
      row.ariaCurrent = item === draft.item ? "true" : null;
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    }
  });
  return list;
}

/** @type {(plan: Plan, item: Item) => string} */
function extent(plan, item) {
  const { kind, props } = item;
  if (isStretch(item)) return `${Math.round(props.from_m)} to ${Math.round(props.to_m)} m`;
  if (kind === "stop" && isHome(props)) return "Home";
  if (kind !== "course") return props.name ? KINDS[kind] : "";
  return `${props.loop ? "Loop, " : ""}${metres(lineOf(plan, item).length)}`;
}
