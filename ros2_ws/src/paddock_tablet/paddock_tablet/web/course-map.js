/** Draws Task 2's course from the carpark's mouth: as measured so far, or as it is simulated. */

import { carFigure } from "./car-figure.js";
import { find, svg } from "./dom.js";

const DEPTH_CM = 10;

/**
 * @param {number | null} x @param {number | null} near @param {number | null} length
 * @param {string | undefined} arrow its side
 */
function obstacle(x, near, length, arrow) {
  if (typeof x !== "number" || typeof near !== "number") return [];
  const width = length ?? 3 * DEPTH_CM;
  const box = { x: x - width / 2, y: -near - DEPTH_CM, width, height: DEPTH_CM };
  const parts = [svg("rect", { class: length ? "block" : "block unmeasured", ...box })];
  if (arrow) {
    const transform = `translate(${x} ${DEPTH_CM - near}) scale(${arrow === "left" ? -1 : 1} 1)`;
    parts.push(svg("path", { class: "face", d: "M-9,-2 h10 v-4 l8,6 l-8,6 v-4 h-10z", transform }));
  }
  return parts;
}

/** @param {import("./state.js").Course} course In the form of the car's own measurements. */
function asMeasured({ sizesM }) {
  const [gap1, gap2, length] = sizesM.map((metres) => metres * 100);
  return [0, gap1, 0, gap1 + DEPTH_CM + gap2, length];
}

/** @param {import("./state.js").State} state */
export function drawCourse(state) {
  const simulated = state.simulation?.course;
  const [x1, near1, x2, near2, length] = simulated ? asMeasured(simulated) : state.course;
  const arrows = simulated?.arrows ?? [1, 2].map((number) => state.results.get(number)?.name);
  const ways = [...state.trail, ...state.plan].map(({ y }) => y + 30);
  const farthest = Math.max(200, (near2 ?? 0) + (simulated ? 90 : 70), ...ways);
  const top = Math.ceil(farthest / 50) * 50;
  const side = top + 70;
  const marks = Array.from({ length: Math.min(top / 50, 20) }, (_, index) => index * 50);
  const wallX = simulated && (simulated.sizesM[2] / 2 + simulated.sizesM[3]) * 100 + 1;
  const walls = wallX && wallX < side / 2 ? `M${-wallX},50 V${-top} M${wallX},50 V${-top}` : "";
  const element = find("#course", SVGSVGElement);
  element.setAttribute("viewBox", `${-side / 2} ${-top} ${side} ${side}`);
  element.replaceChildren(
    svg("rect", { class: "ground", x: -side / 2, y: -top, width: side, height: side, rx: 4 }),
    svg("rect", { class: "home", x: -30, y: 0, width: 60, height: 50 }),
    svg("path", { class: "grid", d: marks.map((y) => `M${-side / 2},${-y} h${side}`).join(" ") }),
    ...marks.map((y) =>
      svg("text", { class: "axis", x: 14 - side / 2, y: -y - 6 }, `${y / 100} m`),
    ),
    svg("path", { class: "wall", d: `M-31,0 v51 h62 v-51 ${walls}` }),
    ...carFigure(state),
    ...obstacle(x1, near1, DEPTH_CM, arrows[0]),
    ...obstacle(x2, near2, length, arrows[1]),
  );
}
