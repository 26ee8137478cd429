/** Sounds while a critical alarm is not acknowledged, and shows whether it can be heard. */

import { h, redraw } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const KEY = "paddock-muted";
const EVERY_MS = 2500;
const NOTES_HZ = [880, 660, 880, 660];
const NOTE_S = 0.2;
const LOUDNESS = 0.25;
const LOOKS = /** @type {const} */ ({
  on: ["sound", "Sound on", "Critical alarms sound. Click to mute them."],
  muted: ["muted", "Sound muted", "Critical alarms are silent. Click to hear them."],
  blocked: ["muted", "Sound blocked", "The browser allows sound only after a click on this page."],
});

export class Siren {
  button = h("button.sound", { onclick: () => this.#toggle() });
  #audio = new AudioContext();
  #muted = localStorage.getItem(KEY) !== null;
  #alarmed = false;
  #rangMs = -Infinity;

  constructor() {
    this.#audio.onstatechange = () => this.#update();
    // After the button's own listener, which must still find the sound blocked.
    addEventListener("click", () => this.#audio.resume());
    addEventListener("keyup", (event) => event.target === this.button || this.#audio.resume());
    setInterval(() => this.#update(), EVERY_MS);
    this.#update();
  }

  /**
   * Call it with each frame: a hidden tab gets few timers, but all of its frames.
   * @param {boolean} alarmed
   */
  follow(alarmed) {
    this.#alarmed = alarmed;
    this.#update();
  }

  get #state() {
    return this.#muted ? "muted" : this.#audio.state === "running" ? "on" : "blocked";
  }

  #toggle() {
    this.#muted = this.#state === "on";
    if (this.#muted) localStorage.setItem(KEY, "1");
    else localStorage.removeItem(KEY);
    if (!this.#muted && !this.#alarmed) this.#play(NOTES_HZ.slice(0, 1));
    this.#update();
  }

  #update() {
    const state = this.#state;
    redraw(this.button, state, () => {
      const [sign, words, title] = LOOKS[state];
      this.button.dataset.state = state;
      this.button.title = title;
      return [icon(sign), h("span", null, words)];
    });
    if (this.#alarmed && state === "on" && performance.now() - this.#rangMs >= EVERY_MS) {
      this.#rangMs = performance.now();
      this.#play(NOTES_HZ);
    }
  }

  /** @param {number[]} notes */
  #play(notes) {
    const audio = this.#audio;
    const tone = new OscillatorNode(audio, { type: "square" });
    for (const [index, hz] of notes.entries())
      tone.frequency.setValueAtTime(hz, audio.currentTime + index * NOTE_S);
    tone.connect(new GainNode(audio, { gain: LOUDNESS })).connect(audio.destination);
    tone.start();
    tone.stop(audio.currentTime + notes.length * NOTE_S);
  }
}
