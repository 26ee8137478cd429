/** What only a simulator offers: its clock, pace and camera, and the controls of Task 2's course. */

import { buttons, find, onChange, write } from "./dom.js";

export class SimulatorPanel {
  #pace = find("#pace", HTMLSelectElement);
  #picture = find("#camera img", HTMLImageElement);
  #tools = find("#course-tools", HTMLFieldSetElement);
  #sliders = [...this.#tools.querySelectorAll("input")];
  /** @type {string[]} */
  #chunks = [];
  /** @type {HTMLInputElement | null} The simulator's older value must not pull it from the hand. */
  #dragged = null;
  #ifPaceChanged = onChange();
  #state;

  /**
   * @param {import("./state.js").State} state
   * @param {(line: string) => void} send
   * @param {() => void} redraw
   */
  constructor(state, send, redraw) {
    this.#state = state;
    this.#pace.onchange = () => send(`SIM_PACE,${this.#pace.value}`);
    this.#picture.onload = this.#picture.onerror = () => state.simulation && send("SIM_FRAME");
    for (const [index, slider] of this.#sliders.entries()) {
      slider.oninput = () => {
        this.#dragged = slider;
        this.#course?.sizesM.splice(index, 1, slider.valueAsNumber);
        redraw();
      };
      slider.onchange = () => {
        this.#dragged = null;
        send(`SIM_COURSE,${slider.name},${slider.value}`);
      };
    }
    for (const button of buttons("[data-arrow]")) {
      button.onclick = () => {
        const [arrows, index] = [this.#course?.arrows ?? [], Number(button.dataset.arrow)];
        arrows[index] = arrows[index] === "left" ? "right" : "left";
        send(`SIM_COURSE,arrow${index + 1},${arrows[index]}`);
        redraw();
      };
    }
  }

  get #course() {
    return this.#state.simulation?.course;
  }

  /** @param {string} line */
  hear(line) {
    if (line.startsWith("SIM_CHUNK,")) {
      this.#chunks.push(atob(line.slice("SIM_CHUNK,".length)));
    } else if (line === "SIM_FRAME") {
      const jpeg = Uint8Array.from(this.#chunks.splice(0).join(""), (byte) => byte.charCodeAt(0));
      URL.revokeObjectURL(this.#picture.src);
      this.#picture.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
    }
  }

  draw() {
    const { simulation, connected, phase } = this.#state;
    document.body.classList.toggle("simulated", !!simulation);
    document.body.classList.toggle("fixed-blocks", !!simulation?.corners);
    if (!simulation) return;
    const { pace, reached, clock, geometric } = simulation;
    write("#clock", `${clock} s`);
    write("#lag", reached ? `This computer reaches only ${reached}×.` : "Simulated time");
    find("#lag", HTMLElement).classList.toggle("problem", !!reached);
    write("#camera-note", geometric ? "(geometric: boxes only)" : "");
    this.#pace.disabled = !connected;
    this.#ifPaceChanged([pace, connected], () => {
      const offered = [...this.#pace.options].some((option) => option.value === pace);
      if (!offered) this.#pace.add(new Option(`${pace}×`, pace));
      this.#pace.value = pace;
    });
    if (this.#course) this.#drawCourse(this.#course, ["WAITING", "IDLE"].includes(phase));
  }

  /** @param {import("./state.js").Course} course @param {boolean} unused by a run */
  #drawCourse({ sizesM, arrows }, unused) {
    this.#tools.disabled = !this.#state.connected || !unused;
    write("#course-hint", unused ? "Tap an arrow to turn it." : "RESET to change the course.");
    for (const [index, slider] of this.#sliders.entries()) {
      if (slider !== this.#dragged) slider.valueAsNumber = sizesM[index];
      write(`output:has(+ [name=${slider.name}])`, `${Math.round(sizesM[index] * 100)} cm`);
    }
    for (const [index, side] of arrows.entries()) {
      write(`[data-arrow="${index}"]`, `${index + 1}: ${side === "left" ? "← left" : "right →"}`);
    }
  }
}
