/** Changes the points of an item. Holes and zones keep their places on a course that changes. */

import { isClosed, lineOf, planeOf, stretchesOn, withItem, without, withProps } from "./plan.js";
import { Plane } from "./plane.js";
import { SHORTEST } from "./stretches.js";

/** @import { Item, Plan } from "./plan.js" */
/** @import { Line, Position } from "./plane.js" */

const REACH = 50_000;

/** @param {Item} item */
export const fewestPoints = (item) => (isClosed(item) ? 3 : item.kind === "course" ? 2 : 1);

/**
 * As `Array.splice`, on one of the item's lines.
 * @type {(plan: Plan, item: Item, line: number, at: number, count: number, put?: Position[]) => Plan}
 */
export function spliced(plan, item, line, at, count, put = []) {
  const points = item.lines[line];
  const changed = [...points.slice(0, at), ...put, ...points.slice(at + count)];
  const lines = item.lines.map((each, index) => (index === line ? changed : each));
  if (item.props.loop && at === 0 && put.length < count) {
    // A loop's start is also its end. The next point takes its place, so only one part changes.
    const moved = { ...item, lines: [[changed[0], ...points.slice(1)]] };
    return reshaped(reshaped(plan, item, moved), moved, { ...item, lines });
  }
  return reshaped(plan, item, { ...item, lines });
}

/** @type {(plan: Plan, before: Item, after: Item) => Plan} */
export function reshaped(plan, before, after) {
  const next = withItem(plan, after);
  return after.kind === "course" ? followed(next, after, lineOf(plan, before)) : next;
}

/**
 * With its origin at its middle, if it lies at a site that the map no longer has.
 * @type {(plan: Plan) => Plan}
 */
export function centred(plan) {
  /** @type {(plane: Plane) => (position: Position) => boolean} */
  const near = (plane) => (position) => plane.point(position).every((it) => Math.abs(it) <= REACH);
  const starts = plan.items.flatMap((item) => item.lines.map((line) => line[0]));
  if (starts.every(near(planeOf(plan)))) return plan;
  const [first, places] = [new Plane(starts[0]), plan.items.flatMap((item) => item.lines.flat())];
  const points = places.map(first.point);
  const middle = (/** @type {number} */ axis) => {
    const ends = [Math.min, Math.max].map((end) =>
      points.reduce((so, point) => end(so, point[axis]), 0),
    );
    return (ends[0] + ends[1]) / 2;
  };
  const origin = first.position([middle(0), middle(1)]);
  if (!places.every(near(new Plane(origin)))) return plan;
  // Lengths depend on the origin, and a course is measured once, so each is a new item.
  const items = plan.items.map((item) => ({ ...item }));
  return items.reduce(
    (next, item, at) =>
      item.kind === "course" ? followed(next, item, lineOf(plan, plan.items[at])) : next,
    /** @type {Plan} */ ({ head: { ...plan.head, origin }, items }),
  );
}

/**
 * With the course's stretches moved to where they were on its old line.
 * @type {(plan: Plan, course: Item, old: Line) => Plan}
 */
function followed(plan, course, old) {
  let next = plan;
  const now = lineOf(plan, course);
  const moved = stationsMoved(old, now);
  const tidy = (/** @type {number} */ station) =>
    Math.floor(Math.min(moved(station) + 0.005, now.length) * 100) / 100;
  for (const stretch of stretchesOn(plan, course)) {
    const [from_m, to_m] = [stretch.props.from_m, stretch.props.to_m].map(tidy);
    const gone = to_m - from_m < Math.min(SHORTEST, stretch.props.to_m - stretch.props.from_m) / 2;
    next = gone ? without(next, stretch) : withProps(next, stretch, { from_m, to_m });
  }
  return next;
}

/**
 * Where each station of a line is after an edit. Order is kept, so no overlap can come of it.
 * @type {(old: Line, now: Line) => (station: number) => number}
 */
function stationsMoved(old, now) {
  if (old.points.length === now.points.length) {
    return (station) => {
      const { index, share } = old.step(station);
      return now.stations[index] + share * (now.stations[index + 1] - now.stations[index]);
    };
  }
  // What both lines begin and end with stays, and the part between is stretched to fit.
  const most = Math.min(old.points.length, now.points.length);
  const same = (/** @type {number} */ index) =>
    String(old.points.at(index)) === String(now.points.at(index));
  let [head, tail] = [0, 0];
  while (head < most && same(head)) head++;
  while (head + tail < most && same(-1 - tail)) tail++;
  const from = head ? old.stations[head - 1] : 0;
  const kept = tail ? old.length - old.stations[old.points.length - tail] : 0;
  const [oldSpan, newSpan] = [old.length - kept - from, now.length - kept - from];
  return (station) => {
    if (station <= from) return station;
    if (station >= from + oldSpan) return station - oldSpan + newSpan;
    return from + ((station - from) * newSpan) / oldSpan;
  };
}
