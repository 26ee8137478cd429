/** Draws the car, its ways and fixed blocks. A map's units are centimetres, with north at negative y. */

import { svg } from "./dom.js";

/** @param {string} kind @param {{x: number, y: number}[]} points */
function line(kind, points) {
  return svg("polyline", { class: kind, points: points.map(({ x, y }) => `${x},${-y}`).join(" ") });
}

/** @param {import("./state.js").State} state */
export function carFigure({ car, pose: believed, plan, trail, simulation }) {
  const pose = simulation?.pose ?? believed;
  if (!pose) return [];
  const { length, width, tail } = car;
  const nose = length - tail;
  const body = { class: "body", x: -tail, y: -width / 2, width: length, height: width, rx: 3 };
  const arrow = `M${nose - 2},0 L${nose - 11},${width / 3} l2.5,${-width / 3} l-2.5,${-width / 3}z`;
  const corners = simulation?.corners ?? [];
  return [
    ...corners.flatMap((_, at) => (at % 4 ? [] : [line("block", corners.slice(at, at + 4))])),
    line("plan", plan),
    line("trail", trail),
    svg(
      "g",
      { class: "car", transform: `translate(${pose.x} ${-pose.y}) rotate(${-pose.deg})` },
      svg("rect", body),
      svg("path", { class: "nose", d: arrow }),
    ),
  ];
}
