/** Draws Task 1's arena: its grid, the obstacles with their results, and the car. */

import { carFigure } from "./car-figure.js";
import { find, onChange, svg } from "./dom.js";
import { CELL_CM, CELLS, FACES } from "./state.js";

const SIDE_CM = CELLS * CELL_CM;
const HALF = CELL_CM / 2;

/** @param {SVGElement} home */
function floor(home) {
  const cells = Array.from({ length: CELLS }, (_, cell) => cell);
  const rules = cells.map((n) => `M${n * CELL_CM},0 v${-SIDE_CM} M0,${-n * CELL_CM} h${SIDE_CM}`);
  const square = (/** @type {string} */ kind, /** @type {number} */ side) =>
    svg("rect", { class: kind, y: -side, width: side, height: side });
  return [
    square("ground", SIDE_CM),
    home,
    svg("path", { class: "grid", d: rules.join(" ") }),
    square("edge", SIDE_CM),
    ...cells.flatMap((n) => [
      svg("text", { class: "axis", x: n * CELL_CM + HALF, y: HALF }, `${n}`),
      svg("text", { class: "axis", x: -HALF, y: -n * CELL_CM - HALF }, `${n}`),
    ]),
  ];
}

/**
 * @param {import("./state.js").Obstacle} obstacle
 * @param {number | undefined} symbol
 * @param {Record<string, boolean>} looks
 */
function block({ id, x, y, face }, symbol, looks) {
  const kinds = Object.entries({ obstacle: true, read: !!symbol, faceless: !face, ...looks });
  const group = svg(
    "g",
    {
      class: kinds.flatMap(([kind, applies]) => (applies ? [kind] : [])).join(" "),
      "data-obstacle": id,
      transform: `translate(${x * CELL_CM + HALF} ${-y * CELL_CM - HALF})`,
    },
    svg("circle", { class: "halo", r: CELL_CM }),
    svg("rect", { class: "block", x: -HALF, y: -HALF, width: CELL_CM, height: CELL_CM }),
    svg("text", {}, `${symbol ?? id}`),
  );
  if (face) {
    const transform = `rotate(${90 * FACES.indexOf(face)})`;
    group.append(svg("path", { class: "face", d: "M-5,-4 v-2 h3 l2,-2 l2,2 h3 v2z", transform }));
  }
  return group;
}

export class ArenaMap {
  element = find("#arena", SVGSVGElement);
  #home = svg("path", { class: "home" });
  #car = svg("g");
  #blocks = svg("g");
  #ifChanged = onChange();

  constructor() {
    this.element.append(...floor(this.#home), this.#car, this.#blocks);
  }

  /** @param {PointerEvent} event The place under it in cells, which may be off the arena. */
  placeOf(event) {
    const toMap = this.element.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toMap);
    return { x: x / CELL_CM, y: -y / CELL_CM };
  }

  /**
   * @param {import("./state.js").State} state
   * @param {number | null} selected
   * @param {import("./state.js").Obstacle | null} carried
   */
  draw(state, selected, carried) {
    const [west, south, east, north] = state.zone.map((cm) => Math.min(Math.max(cm, 0), SIDE_CM));
    this.#home.setAttribute("d", `M${west},${-south} H${east} V${-north} H${west}z`);
    this.#car.replaceChildren(...carFigure(state));
    const obstacles = [...state.obstacles.values()].map((o) =>
      o.id === carried?.id ? carried : o,
    );
    this.#ifChanged(
      [obstacles, [...state.results], [...state.misses], selected, state.goal],
      () => {
        const blocks = obstacles.map((obstacle) =>
          block(obstacle, state.results.get(obstacle.id)?.symbol, {
            selected: obstacle.id === selected,
            missed: state.misses.has(obstacle.id),
            goal: obstacle.id === state.goal,
            leaving: !inArena(obstacle),
          }),
        );
        this.#blocks.replaceChildren(...blocks);
      },
    );
  }
}

/** @param {{x: number, y: number}} cell */
export function inArena({ x, y }) {
  return x >= 0 && y >= 0 && x < CELLS && y < CELLS;
}
