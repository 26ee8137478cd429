/** What the car has told the page. Lengths are in centimetres, and obstacles in cells. */

/**
 * @typedef {{id: number, x: number, y: number, face: string}} Obstacle
 * @typedef {{symbol: number, name: string, confidence: number}} Result
 * @typedef {{x: number, y: number, deg: number}} Pose
 * @typedef {{sizesM: number[], arrows: string[]}} Course two gaps, a length and the walls' clearance
 *
 * @typedef {object} Simulation
 * @property {string} pace
 * @property {string} reached the pace, if the machine falls short of the chosen one
 * @property {boolean} geometric
 * @property {string} clock
 * @property {Pose | null} pose where the car truly is
 * @property {Course | null} course
 * @property {{x: number, y: number}[]} [corners] four of each block, if the page cannot move them
 */

export const CELL_CM = 10;
export const CELLS = 20;
export const FACES = ["N", "E", "S", "W"];
const RUNNING = ["PLANNING", "DRIVING", "LOOKING", "SAVING"];
const MAX_TRAIL = 2000;

/** @param {string[]} fields x and y by turns */
function points(fields) {
  const pairs = fields.flatMap((x, at) => (at % 2 ? [] : [{ x: +x, y: Number(fields[at + 1]) }]));
  return pairs.filter(({ x, y }) => Number.isFinite(x + y));
}

export class State {
  connected = false;
  car = { length: 21, width: 20, tail: 3, radius: 28, topMps: 0.1 };
  /** @type {Map<number, Obstacle>} */
  obstacles = new Map();
  /** @type {Map<number, Result>} by obstacle, or in Task 2 by arrow */
  results = new Map();
  /** @type {Map<number, string>} why each obstacle that was given up has no result */
  misses = new Map();
  /** The start zone's west, south, east and north edges. */
  zone = [0, 0, 40, 40];
  /** @type {Pose | null} */
  pose = null;
  /** @type {{x: number, y: number}[]} */
  trail = [];
  /** @type {{x: number, y: number}[]} the way that the car means to drive */
  plan = [];
  /** @type {Simulation | null} Null on a real car. */
  simulation = null;
  /** @type {string[]} front, left and right */
  ranges = [];
  /** @type {(number | null)[]} Task 2: x and near face of each obstacle, and the second's length */
  course = [];
  task = 0;
  /** The name of a mission from another package, if one is launched in place of a task. */
  mission = "";
  /** Whether a course or a tour is launched, in place of a task. */
  onRoute = false;
  phase = "";
  detail = "";
  /** @type {number | null} */
  goal = null;
  stoppedBy = "";
  ending = "";
  lastStatus = "";

  get running() {
    return !this.onRoute && RUNNING.includes(this.phase);
  }

  get editable() {
    return this.connected && !this.running;
  }

  /** The obstacles, or in Task 2 the arrows, that should each have a result. */
  get cards() {
    const ids = this.task === 2 ? [1, 2] : [...this.obstacles.keys(), ...this.results.keys()];
    return [...new Set(ids)].sort((a, b) => a - b);
  }

  get readCount() {
    return [...this.results.keys()].filter((id) => !this.misses.has(id)).length;
  }

  /** @param {string} line Other lines than those named here are left alone. */
  hear(line) {
    if (line.startsWith("ALG|")) {
      this.#layout(line.split("|").slice(1).filter(Boolean));
      return;
    }
    const [keyword, ...fields] = line.replace(/[()]|(?<=^ADD,)B/g, "").split(",");
    const [a, b, c, d, e] = fields.map(Number);
    const numeric = (/** @type {number[]} */ ...values) => values.every(Number.isFinite);
    if (keyword === "CAR" && numeric(a, b, c, d, e)) {
      this.car = { length: a, width: b, tail: c, radius: d, topMps: e };
      Object.assign(this, { task: 0, phase: "", detail: "", goal: null, ranges: [], course: [] });
      Object.assign(this, { onRoute: false, mission: "", simulation: null });
    } else if (keyword.startsWith("SIM_")) {
      this.#simulate(keyword, fields);
    } else if (keyword === "ROUTE_STATE" && fields.length === 2) {
      Object.assign(this, { task: 0, onRoute: true, phase: fields[0], detail: fields[1] });
    } else if (keyword === "CLEAR") {
      Object.assign(this, { results: new Map(), misses: new Map(), trail: [], ending: "" });
      this.plan = [];
    } else if (keyword === "FORGET") {
      this.results.delete(a);
      this.misses.delete(a);
    } else if (keyword === "MISS" && numeric(a)) {
      this.misses.set(a, line.split(",")[2] ?? "");
    } else if (keyword === "ZONE" && numeric(a, b, c, d)) {
      this.zone = [a, b, c, d];
    } else if (keyword === "TRAIL") {
      this.trail.push(...points(fields));
    } else if (keyword === "PLAN") {
      this.plan = points(fields);
    } else if (keyword === "ADD" && numeric(a, b, c)) {
      this.obstacles.set(a, { id: a, x: b, y: c, face: "" });
    } else if (keyword === "POSE" && numeric(a, b, c)) {
      this.pose = { x: a, y: b, deg: c };
      if (!this.simulation) this.#passThrough(this.pose);
    } else if (keyword === "T1_TARGET" && numeric(a, b, d)) {
      this.results.set(a, { symbol: b, name: fields[2], confidence: d });
      this.misses.delete(a);
    } else if (keyword === "T2_ARROW" && numeric(a, c, d)) {
      this.results.set(a, { symbol: c, name: fields[1].toLowerCase(), confidence: d });
      if (!d) this.misses.set(a, `not read; the car went ${fields[1].toLowerCase()}`);
    } else if (keyword === "T1_STATE" && fields.length === 6) {
      this.#task1(fields);
    } else if (keyword === "T2_STATE" && fields.length === 4) {
      const detail = [fields[2], fields[3] && `${fields[3]} s`].filter(Boolean).join(" · ");
      Object.assign(this, { task: 2, phase: fields[0], detail, goal: null });
    } else if (keyword === "MISSION_STATE" && fields.length === 3) {
      const [phase, mission, detail] = fields;
      Object.assign(this, { task: 0, phase, mission, detail, goal: null });
    } else if (keyword === "T2_COURSE") {
      this.course = fields.map((field) => (field && numeric(+field) ? +field : null));
    } else if (keyword === "SENSORS") {
      this.ranges = fields;
    } else if (keyword === "STOPS") {
      this.stoppedBy = line.slice("STOPS,".length);
    } else if (keyword === "STATUS") {
      this.lastStatus = line.slice("STATUS,".length);
      if (this.lastStatus.startsWith("waiting: ")) this.detail = this.lastStatus;
    } else if (keyword === "DONE") {
      this.ending = this.lastStatus;
    }
  }

  /** @param {string[]} entries */
  #layout(entries) {
    this.obstacles.clear();
    for (const entry of entries) {
      const fields = entry.split(",");
      const [id, x, y] = fields.map(Number);
      if (![id, x, y].every(Number.isFinite) || !FACES.includes(fields[3])) continue;
      const cell = { x: Math.floor(x / CELL_CM), y: Math.floor(y / CELL_CM) };
      this.obstacles.set(id, { id, ...cell, face: fields[3] });
    }
  }

  /** @param {string} keyword @param {string[]} fields */
  #simulate(keyword, fields) {
    const blank = { pace: "1", reached: "", geometric: false, clock: "", pose: null, course: null };
    this.simulation ??= blank;
    if (keyword === "SIM_STATE") {
      const [pace, reached, perception] = fields;
      Object.assign(this.simulation, { pace, reached, geometric: perception === "geometric" });
    } else if (keyword === "SIM_CLOCK") {
      this.simulation.clock = fields[0];
    } else if (keyword === "SIM_POSE") {
      const [x, y, deg] = fields.map(Number);
      this.simulation.pose = { x, y, deg };
      this.#passThrough(this.simulation.pose);
    } else if (keyword === "SIM_BLOCKS") {
      this.simulation.corners = points(fields);
    } else if (keyword === "SIM_COURSE") {
      this.simulation.course = { sizesM: fields.slice(0, 4).map(Number), arrows: fields.slice(4) };
    }
  }

  /** @param {Pose} pose */
  #passThrough(pose) {
    const last = this.trail.at(-1);
    const moved = !last || Math.hypot(pose.x - last.x, pose.y - last.y) >= 1;
    if (this.running && moved && this.trail.push(pose) > MAX_TRAIL) this.trail.shift();
  }

  /** @param {string[]} fields */
  #task1([phase, leg, legs, obstacle, face, remaining]) {
    Object.assign(this, { task: 1, phase, detail: "", goal: null });
    if (this.running && obstacle && phase !== "PLANNING") {
      this.goal = Number(obstacle);
      this.detail = `leg ${leg} of ${legs} · obstacle ${obstacle}, face ${face}`;
      if (phase === "DRIVING") this.detail += ` · ${remaining} cm to go`;
    }
  }
}
