/** Says in words how one plan differs from another. */

import { metres } from "../lib/format.js";
import { isStretch, KINDS, stretchesOn, titleOf } from "./plan.js";
import { SHORTEST } from "./stretches.js";

/** @import { Item, Plan } from "./plan.js" */

const NAMED = 8;

/** @param {Item} item */
function called(item) {
  const kind = KINDS[item.kind].toLowerCase();
  if (item.kind === "hole") return `hole ${item.props.number} of “${item.props.course}”`;
  if (!isStretch(item)) return item.props.name ? `the ${kind} “${item.props.name}”` : `an ${kind}`;
  const limit = item.kind === "speed_zone" ? `${titleOf(item)} ` : "";
  return `the ${limit}${kind} at ${metres(item.props.from_m)} of “${item.props.course}”`;
}

/** @param {string[]} things */
function listed(things) {
  const more = things.length > NAMED ? [`${things.length - NAMED} more`] : [];
  return new Intl.ListFormat("en-GB").format([...things.slice(0, NAMED), ...more]);
}

/** @param {Item} item */
const contentOf = ({ kind, props, lines }) =>
  JSON.stringify([kind, Object.entries(props).sort(), lines]);

/**
 * What a map loses, changes and gains if `next` takes the place of `now`.
 * @type {(now: Plan, next: Plan) => string[]}
 */
export function differences(now, next) {
  /** @type {(plan: Plan, other: Plan) => Set<string>} */
  const only = (plan, other) => {
    const shared = new Set(other.items.map(contentOf));
    return new Set(plan.items.filter((item) => !shared.has(contentOf(item))).map(called));
  };
  const [old, fresh] = [only(now, next), only(next, now)];
  return Object.entries({
    removes: [...old].filter((each) => !fresh.has(each)),
    changes: [...old].filter((each) => fresh.has(each)),
    adds: [...fresh].filter((each) => !old.has(each)),
  }).flatMap(([verb, things]) => (things.length ? [`It ${verb} ${listed(things)}.`] : []));
}

/**
 * The holes and zones that an edit of their course has removed or cut short; "" if there is none.
 * @type {(before: Plan, after: Plan) => string}
 */
export function lossesOf(before, after) {
  const items = new Map(after.items.map((item) => [item.id, item]));
  const length = (/** @type {Item} */ { props }) => props.to_m - props.from_m;
  /** @type {[string[], string[]]} */
  const [removed, shortened] = [[], []];
  for (const course of before.items.filter((item) => item.kind === "course")) {
    const now = items.get(course.id);
    if (now === course) continue;
    // A stretch follows a point that is dragged, as is plain to see.
    const cut =
      now && (now.lines[0].length < course.lines[0].length || now.props.loop !== course.props.loop);
    for (const stretch of stretchesOn(before, course)) {
      const left = items.get(stretch.id);
      if (!left) removed.push(called(stretch));
      else if (cut && length(stretch) - length(left) >= SHORTEST) {
        shortened.push(`${called(stretch)} by ${metres(length(stretch) - length(left))}`);
      }
    }
  }
  const parts = [
    removed.length ? `removed ${listed(removed)}` : "",
    shortened.length ? `shortened ${listed(shortened)}` : "",
  ].filter(Boolean);
  return parts.length ? `That ${parts.join(", and ")}. Undo takes it back.` : "";
}
