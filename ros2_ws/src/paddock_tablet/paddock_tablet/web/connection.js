/** Keeps a link to the car, whatever carries it, and opens it again by itself. */

/**
 * @typedef {object} Carrier
 * @property {(ends: Ends) => Promise<string>} run opens a link; resolves with why it ended
 *
 * @typedef {object} Ends
 * @property {(write: (text: string) => void) => void} opened
 * @property {(text: string) => void} heard
 * @property {(close: () => void) => void} watch from now on, silence closes the link
 */

const RETRY_MS = 700;
const SILENCE_MS = 5000;
const GREET_EVERY_MS = 1500;
const MAX_LINE = 4096;
const STORED_STOP = "paddock-tablet-stop-1";

export class Connection {
  /** @type {((text: string) => void) | null} */
  #write = null;
  #greeted = false;
  #resetSinceStop = false;
  #onLine;
  #onLink;

  /**
   * @param {(line: string) => void} onLine
   * @param {(connected: boolean, why: string) => void} onLink
   */
  constructor(onLine, onLink) {
    this.#onLine = onLine;
    this.#onLink = onLink;
  }

  /** A stop is owed until the car confirms it or a later RESET: through a dead link, and a reload. */
  get stopOwed() {
    return localStorage.getItem(STORED_STOP) !== null;
  }

  /** @param {string} line Never kept for later: by then it may be the wrong thing to do. */
  send(line) {
    if (!this.#greeted) return;
    if (line === "RESET") this.#resetSinceStop = true;
    this.#write?.(`${line}\n`);
  }

  stop() {
    this.#write?.("STOP\n");
    this.#resetSinceStop = false;
    localStorage.setItem(STORED_STOP, "owed");
  }

  /** @param {Carrier} carrier */
  async keepOpen(carrier) {
    for (;;) {
      this.#onLink(false, await this.#runOnce(carrier));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** @param {Carrier} carrier */
  async #runOnce(carrier) {
    let [pending, watchdog, greeting, close] = ["", 0, 0, () => {}];
    const feedWatchdog = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(close, SILENCE_MS);
    };
    const why = await carrier.run({
      watch: (closer) => {
        close = closer;
        feedWatchdog();
      },
      opened: (write) => {
        this.#write = write;
        this.#greet();
        // The car opens its serial port only after the link is up, and drops what came before.
        greeting = setInterval(() => this.#greet(), GREET_EVERY_MS);
      },
      heard: (text) => {
        const lines = (pending + text).split(/\r?\n/);
        pending = (lines.pop() ?? "").slice(0, MAX_LINE + 1);
        for (const line of lines) {
          // Not on any line: a bridge that has restarted talks on, and needs a new greeting.
          if (line === "ALIVE") feedWatchdog();
          if (line.length <= MAX_LINE) this.#hear(line);
        }
      },
    });
    clearTimeout(watchdog);
    clearInterval(greeting);
    this.#write = null;
    this.#greeted = false;
    return why;
  }

  #greet() {
    if (this.stopOwed) this.#write?.("\nSTOP\n");
    if (!this.#greeted) this.#write?.("\nHELLO,2\n");
  }

  /** @param {string} line */
  #hear(line) {
    const wasReset = this.#resetSinceStop && line === "STATUS,reset";
    if (wasReset || /^STOPS,(.*; )?tablet: /.test(line)) localStorage.removeItem(STORED_STOP);
    if (!this.#greeted && line.startsWith("CAR,")) {
      this.#greeted = true;
      this.#onLink(true, "");
    }
    if (this.#greeted) this.#onLine(line);
  }
}
