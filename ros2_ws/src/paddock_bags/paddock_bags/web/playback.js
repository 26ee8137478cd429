// Plays a report back: one clock moves each run's car, cursor, photograph and timeline.
// The page holds this file inline, so it imports nothing.

/** @typedef {[t: number, x: number, y: number, yaw: number]} Sample */
/**
 * What report_page.py says of a run. Times are seconds into its recording.
 * @typedef {object} Run
 * @property {string} letter
 * @property {number} zero_s where the page's clock reads zero
 * @property {number} end_s
 * @property {[west: number, south: number, east: number, north: number]} extent of its map
 * @property {[left: number, top: number, width: number, height: number] | null} plots
 * @property {[number, number][]} body about the rear axle, from the front left
 * @property {number} silence_s with no pose for this long, the car's place is unknown
 * @property {Sample[]} track
 */
/** @typedef {(clock_s: number) => void} Show */

const SVG = "http://www.w3.org/2000/svg";
const MAP_UNITS = 1000;
const LEAST_CAR_UNITS = 30;
const TRAIL_POSES = 2500;
// Groups of events get their true height only once they are near the view, which moves the rest.
const SETTLING_FRAMES = 4;
// The page's times are rounded to a thousandth.
const SLACK_S = 0.001;
const KEY_STEPS_S = new Map([
  ["ArrowLeft", -0.1],
  ["ArrowRight", 0.1],
]);

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 */
function find(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function draw(parent, tag, attributes = {}) {
  const shape = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

/**
 * The index of the last of some ascending times that has come, or -1.
 * @param {number[]} times
 * @param {number} t
 */
function lastAt(times, t) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= t + SLACK_S) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * Where a car is at each time of the clock. In a silence it stays where it was last known.
 * @param {Run} run
 */
function follow({ track, zero_s, silence_s }) {
  const times = track.map(([t]) => t);
  return (/** @type {number} */ clock_s) => {
    const t = clock_s + zero_s;
    const index = lastAt(times, t);
    const [at, x, y, yaw] = track[Math.max(index, 0)];
    const next = index < 0 ? undefined : track[index + 1];
    if (!next || next[0] - at > silence_s) {
      return { index, x, y, yaw, known: Math.abs(t - at) <= silence_s };
    }
    const share = (t - at) / (next[0] - at || 1);
    const turn = Math.atan2(Math.sin(next[3] - yaw), Math.cos(next[3] - yaw));
    return {
      index,
      x: x + share * (next[1] - x),
      y: y + share * (next[2] - y),
      yaw: yaw + share * turn,
      known: true,
    };
  };
}

/**
 * A run's car and the way that it has come, on a map that may be the other run's.
 * @param {Element} layer
 * @param {Run["extent"]} extent
 * @param {Run} run
 * @returns {Show}
 */
function carOn(layer, [west, south, east, north], run) {
  const [across, up] = [MAP_UNITS / (east - west), MAP_UNITS / (north - south)];
  const points = run.track.map(([, x, y]) => [(x - west) * across, (north - y) * up]);
  const words = points.map(([x, y], index) => {
    const joined = index > 0 && run.track[index][0] - run.track[index - 1][0] <= run.silence_s;
    return `${joined ? "L" : "M"}${x.toFixed(1)},${y.toFixed(1)}`;
  });
  const group = draw(layer, "g", { class: `vehicle ${run.letter}` });
  const trail = draw(group, "path");
  const car = draw(group, "g", { class: "car" });
  const [[nose, side], [tail]] = run.body;
  // On a site's map, a cart at its true size would be a speck.
  const grown = Math.max(1, LEAST_CAR_UNITS / ((nose - tail) * across));
  draw(car, "polygon", { points: run.body.join(" ") });
  const arrow = [
    nose,
    0,
    nose - side * 1.2,
    side / 2,
    nose - side * 0.9,
    0,
    nose - side * 1.2,
    -side / 2,
  ];
  draw(car, "polygon", { class: "nose", points: arrow.join(" ") });
  const label = draw(group, "text");
  label.textContent = run.letter;
  const poseAt = follow(run);
  return (clock_s) => {
    const { index, x, y, yaw, known } = poseAt(clock_s);
    const [left, top] = [(x - west) * across, (north - y) * up];
    const scale = `scale(${across * grown} ${-up * grown})`;
    const turn = `rotate(${(yaw * 180) / Math.PI})`;
    car.setAttribute("transform", `translate(${left} ${top}) ${scale} ${turn}`);
    label.setAttribute("transform", `translate(${left} ${top})`);
    const behind = words.slice(Math.max(index - TRAIL_POSES, 0), index + 1);
    trail.setAttribute("d", behind.join("").replace(/^L/, "M"));
    group.classList.toggle("unknown", !known);
  };
}

/**
 * @param {HTMLElement} stage
 * @param {Run} run
 * @param {Run[]} others those to draw on its map too
 * @returns {Show[]}
 */
function map(stage, run, others) {
  const layer = draw(find(stage, ".map", HTMLElement), "svg", {
    viewBox: `0 0 ${MAP_UNITS} ${MAP_UNITS}`,
    preserveAspectRatio: "none",
  });
  const driven = [...others, run].filter(({ track }) => track.length);
  const readout = find(stage, ".pose", HTMLElement);
  const poseAt = run.track.length ? follow(run) : undefined;
  const tell = (/** @type {number} */ clock_s) => {
    const pose = poseAt?.(clock_s);
    const t = clock_s + run.zero_s;
    let text = t > run.end_s ? "the recording has ended" : "no pose is recorded";
    if (pose?.known) {
      const heading = Math.round((pose.yaw * 180) / Math.PI);
      text = `x ${pose.x.toFixed(2)} m, y ${pose.y.toFixed(2)} m, heading ${heading}°`;
    }
    const whose = run.letter ? `${run.letter} at its ${t.toFixed(2)} s` : "The car's own estimate";
    readout.textContent = `${whose}: ${text}`;
  };
  readout.className += ` ${run.letter}`;
  return [...driven.map((each) => carOn(layer, run.extent, each)), tell];
}

/**
 * @param {HTMLElement} stage
 * @param {Run} run
 * @returns {Show[]}
 */
function plots(stage, run) {
  if (!run.plots) return [];
  const area = find(stage, ".plots", HTMLElement).appendChild(document.createElement("div"));
  const [left, top, width, height] = run.plots.map((share) => `${share * 100}%`);
  Object.assign(area.style, { left, top, width, height });
  area.className = "area";
  const cursor = area.appendChild(document.createElement("div"));
  cursor.className = "cursor";
  const drag = (/** @type {PointerEvent} */ event) => {
    if (event.buttons !== 1) return;
    const box = area.getBoundingClientRect();
    seek(first_s + ((event.clientX - box.left) / box.width) * (last_s - first_s));
  };
  area.addEventListener("pointerdown", drag);
  area.addEventListener("pointermove", drag);
  const move = (/** @type {number} */ clock_s) => {
    cursor.style.left = `${((clock_s - first_s) / (last_s - first_s)) * 100}%`;
  };
  return [move];
}

/**
 * Marks the newest child of a list that has come, and goes to the time of one that is clicked.
 * @param {HTMLElement} list
 * @param {Run} run
 * @param {(item: HTMLElement | undefined) => void} onChange
 * @returns {Show}
 */
function timed(list, run, onChange) {
  const items = [...list.querySelectorAll("[data-t]")].filter((it) => it instanceof HTMLElement);
  const times = items.map((item) => Number(item.dataset.t));
  let [shown, clicked] = [-2, -1];
  list.addEventListener("click", ({ target }) => {
    const item = target instanceof Element ? target.closest("[data-t]") : null;
    if (!(item instanceof HTMLElement)) return;
    clicked = items.indexOf(item);
    seek(times[clicked] - run.zero_s);
    // A photograph lies below the map that it has just moved.
    if (list.dataset.side) find(document, ".player", HTMLElement).scrollIntoView();
  });
  return (clock_s) => {
    const newest = lastAt(times, clock_s + run.zero_s);
    // Of several at one moment, the one that was clicked stays marked.
    const index = Math.abs(times[clicked] - times[newest]) <= 2 * SLACK_S ? clicked : newest;
    if (index === shown) return;
    items[shown]?.removeAttribute("aria-current");
    items[index]?.setAttribute("aria-current", "true");
    shown = index;
    onChange(items[index]);
  };
}

/**
 * @param {HTMLElement} stage
 * @param {Run} run
 */
function timeline(stage, run) {
  const list = find(stage, ".timeline", HTMLElement);
  let retry = 0;
  // Only the list scrolls, and only when it must: never the page, nor a row from under the mouse.
  const reveal = (/** @type {HTMLElement | undefined} */ row, frames = SETTLING_FRAMES) => {
    const view = list.getBoundingClientRect();
    const box = row?.getBoundingClientRect();
    if (!box) list.scrollTop = 0;
    else if (box.top < view.top || box.bottom > view.bottom) {
      list.scrollTop += box.top - view.top - view.height / 3;
    }
    cancelAnimationFrame(retry);
    if (frames) retry = requestAnimationFrame(() => reveal(row, frames - 1));
  };
  return timed(list, run, reveal);
}

/**
 * @param {HTMLElement} stage
 * @param {Run} run
 * @param {HTMLElement} gallery
 */
function photographs(stage, run, gallery) {
  const newest = find(stage, ".newest", HTMLElement);
  newest.hidden = !gallery.querySelector("[data-t]");
  return timed(gallery, run, (figure) => {
    const picture = figure ? [find(figure, "img", HTMLElement).cloneNode()] : [];
    find(newest, ".frame", HTMLElement).replaceChildren(...picture);
    const caption = figure?.textContent?.replace(" ", " s: ") ?? "No photograph yet";
    find(newest, "figcaption", HTMLElement).textContent = caption;
    newest.classList.toggle("missed", figure?.classList.contains("missed") ?? false);
  });
}

const play = find(document, "#play", HTMLButtonElement);
const pace = find(document, "#pace", HTMLSelectElement);
const slider = find(document, "#slider", HTMLInputElement);
const clock = find(document, "#clock", HTMLElement);
const [first_s, last_s] = [Number(slider.min), Number(slider.max)];
const stages = [...document.querySelectorAll(".stage")].filter((it) => it instanceof HTMLElement);
/** @type {Run[]} */
const runs = stages.map((stage) => JSON.parse(stage.dataset.run ?? ""));
const shared = document.querySelector("[data-shared]") !== null;
const shows = stages.flatMap((stage, side) => [
  ...map(stage, runs[side], shared ? [runs[1 - side]] : []),
  ...plots(stage, runs[side]),
  photographs(stage, runs[side], find(document, `[data-side="${side}"]`, HTMLElement)),
  timeline(stage, runs[side]),
]);
let now_s = first_s;
let request = 0;

/** @param {number} to_s */
function seek(to_s) {
  now_s = Math.min(Math.max(to_s, first_s), last_s);
  slider.valueAsNumber = now_s;
  clock.textContent = now_s.toFixed(2);
  slider.setAttribute("aria-valuetext", `${clock.textContent} s`);
  for (const show of shows) show(now_s);
}

function pause() {
  cancelAnimationFrame(request);
  request = 0;
  play.textContent = "Play";
}

/** @param {number | undefined} before_ms the time of the frame before */
function advance(before_ms) {
  request = requestAnimationFrame((frame_ms) => {
    seek(now_s + ((frame_ms - (before_ms ?? frame_ms)) / 1000) * Number(pace.value));
    if (now_s < last_s) advance(frame_ms);
    else pause();
  });
}

function toggle() {
  if (request) return pause();
  if (now_s >= last_s - SLACK_S) seek(first_s);
  play.textContent = "Pause";
  advance(undefined);
}

play.addEventListener("click", toggle);
slider.addEventListener("input", () => seek(slider.valueAsNumber));
// A hidden tab gets no frames, and would leap ahead on its return.
document.addEventListener("visibilitychange", pause);
document.addEventListener("keydown", (event) => {
  const step_s = KEY_STEPS_S.get(event.key);
  if (event.target === pace || event.altKey || event.ctrlKey || event.metaKey) return;
  if (step_s) seek(now_s + step_s * (event.shiftKey ? 10 : 1));
  else if (event.key === " " && event.target !== play) toggle();
  else return;
  event.preventDefault();
});
seek(slider.valueAsNumber);

export {};
