/** Joins the parts of the tablet page. */

import { ArenaMap } from "./arena-map.js";
import { Connection } from "./connection.js";
import { drawCourse } from "./course-map.js";
import { find, sentence, write } from "./dom.js";
import { DrivePad } from "./drive-pad.js";
import { OFFLINE_APP } from "./edition.js";
import { Gallery } from "./gallery.js";
import { LayoutEditor } from "./layout-editor.js";
import { Photographs } from "./photographs.js";
import { drawRunPanel } from "./run-panel.js";
import { serialCarrier } from "./serial-carrier.js";
import { SimulatorPanel } from "./simulator-panel.js";
import { socketCarrier } from "./socket-carrier.js";
import { State } from "./state.js";
import { StatusList } from "./status-list.js";

const state = new State();
const connection = new Connection(hear, onLink);
const send = connection.send.bind(connection);
const photographs = new Photographs(send, showResult);
const arena = new ArenaMap();
const editor = new LayoutEditor(state, arena, send, redraw);
const pad = new DrivePad(state, send);
const simulator = new SimulatorPanel(state, send, redraw);
const gallery = new Gallery();
const statuses = new StatusList();
let frame = 0;

function draw() {
  cancelAnimationFrame(frame);
  frame = 0;
  const sprint = state.task === 2;
  find("#floor", HTMLElement).classList.toggle("sprint", sprint);
  simulator.draw();
  editor.draw();
  if (sprint) drawCourse(state);
  else arena.draw(state, editor.selected, editor.carried);
  pad.draw();
  gallery.draw(state, photographs);
  drawRunPanel(state, connection.stopOwed);
}

function redraw() {
  frame ||= requestAnimationFrame(draw);
}

/** @param {string} line */
function hear(line) {
  state.hear(line);
  photographs.hear(line);
  simulator.hear(line);
  statuses.hear(line);
  redraw();
}

/**
 * A result counts as received only if its own line agrees with its announcement. Neither line has
 * a checksum, and the car repeats both until it hears from us.
 * @param {number} obstacle @param {number} symbol
 */
function showResult(obstacle, symbol) {
  draw();
  return state.results.get(obstacle)?.symbol === symbol;
}

/** @param {boolean} connected @param {string} why */
function onLink(connected, why) {
  if (state.connected && !connected) statuses.add(`the link is lost: ${why}`, "problem own");
  state.connected = connected;
  document.body.classList.toggle("connected", connected);
  write("#link", connected ? `Connected${OFFLINE_APP ? " by serial port" : ""}` : sentence(why));
  draw();
}

function stop() {
  connection.stop();
  pad.release();
  draw();
}

/** @param {boolean} confirmed */
function reset(confirmed) {
  const loses = state.running || state.results.size > 0 || state.misses.size > 0;
  // A simulated run costs nothing to repeat.
  const asks = loses && !confirmed && !state.simulation;
  const loss = state.running ? "It ends the run, and clears" : "It clears";
  write("#question p", `${loss} the results and photographs here. The run's folder keeps them.`);
  find("#question", HTMLElement).hidden = !asks;
  if (!asks) send("RESET");
}

// On the touch itself: a second finger makes no click, and neither does one that slides.
find("#stop", HTMLButtonElement).onpointerdown = stop;
find("#stop", HTMLButtonElement).onclick = (event) => void (event.pointerType || stop());
find("#start", HTMLButtonElement).onclick = () => send("START");
find("#reset", HTMLButtonElement).onclick = () => reset(false);
find("#really-reset", HTMLButtonElement).onclick = () => reset(true);
find("#keep", HTMLButtonElement).onclick = () => {
  find("#question", HTMLElement).hidden = true;
};

window.onresize = redraw;
draw();
connection.keepOpen(OFFLINE_APP ? serialCarrier() : socketCarrier());

if (OFFLINE_APP) {
  const manifest = { rel: "manifest", href: "app.webmanifest" };
  document.head.append(Object.assign(document.createElement("link"), manifest));
  navigator.serviceWorker
    ?.register("service-worker.js", { type: "module", updateViaCache: "none" })
    .then(() => navigator.serviceWorker.ready)
    .then(() => statuses.add("the app is stored for use with no network", "note own"))
    .catch((error) => statuses.add(`storing the app failed: ${error.message}`, "problem own"));
}
