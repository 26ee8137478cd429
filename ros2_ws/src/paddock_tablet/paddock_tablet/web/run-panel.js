/** Shows the mission's state, the car's place and its ranges. */

import { find, sentence, write } from "./dom.js";

/**
 * @param {import("./state.js").State} state
 * @param {boolean} stopOwed
 * @returns {[string, string, string?]} the headline, its detail, and its colour
 */
function headline(state, stopOwed) {
  const { connected, stoppedBy, phase, ending, detail, task, misses } = state;
  if (stopOwed) return ["Stop pending", "Not confirmed: the car may be moving.", "bad"];
  if (!connected) return ["No link", "What is shown may be out of date."];
  if (stoppedBy) return ["Stopped", `by ${stoppedBy}`, "bad"];
  if (state.onRoute) return [phase.toLowerCase(), detail, phase === "FAILED" ? "bad" : ""];
  if (!task && !state.mission) return ["Manual", "No task is launched; drive by hand."];
  if (phase === "IDLE" || (["DONE", "FAILED"].includes(phase) && !ending)) {
    return ["Ready", task === 1 ? "Lay out the obstacles, then START." : ""];
  }
  if (phase === "FAILED") return ["Failed", ending, "bad"];
  if (phase !== "DONE") return [phase.toLowerCase(), ending || detail];
  if (!misses.size) return ["Done", ending, "good"];
  return [`Read ${state.readCount} of ${state.readCount + misses.size}`, ending, "bad"];
}

/** @param {import("./state.js").State} state @param {boolean} stopOwed */
export function drawRunPanel(state, stopOwed) {
  const [phase, detail, tone = ""] = headline(state, stopOwed);
  const launched = state.task ? `Task ${state.task}` : state.onRoute ? "Route" : state.mission;
  write("#task", launched || "Car");
  write("#phase", sentence(phase));
  write("#detail", sentence(detail));
  find("#run", HTMLElement).dataset.tone = tone;
  find("#stop", HTMLElement).classList.toggle("pending", stopOwed);
  find("#start", HTMLButtonElement).disabled = !state.editable || !launched || stopOwed;
  find("#reset", HTMLButtonElement).disabled = !state.connected;

  const { pose, ranges } = state;
  const [front, left, right] = ranges.map((cm) => (cm === "0" ? "far" : cm || "?"));
  const place = pose ? `x ${pose.x}, y ${pose.y} cm · ${pose.deg}°` : "";
  write("#readings", right ? `${place}\nleft ${left} · front ${front} · right ${right}` : place);
}
