/** Keeps unsaved work in this browser. Each tab has its own place, so that none spoils another's. */

/**
 * @typedef {object} Kept
 * @property {number | null} version The stored version that the work began as.
 * @property {import("../lib/types.js").Site} site
 * @property {import("./draft.js").Sketch | null} [sketch]
 */

const FORMAT = 1;

export class DraftStore {
  #name;
  #own;
  /** @type {string | null} The place that this tab's work came from. */
  #taken = null;

  /** @param {string} name The same for all tabs of one person and facility. */
  constructor(name) {
    this.#name = name;
    this.#own = `${name}\n${Math.random()}`;
  }

  /**
   * What this tab left before a reload, or else the newest, and how many more there are.
   * It stays where it is until `put`, since its tab may still be open.
   * @returns {{ kept: Kept, more: number } | null}
   */
  take() {
    const found = Object.keys(localStorage)
      .filter((key) => key.split("\n")[0] === this.#name)
      .map((key) => ({ key, kept: JSON.parse(localStorage.getItem(key) ?? "null") }))
      .filter(({ kept }) => kept?.format === FORMAT)
      .sort((a, b) => (b.kept.at_ms ?? 0) - (a.kept.at_ms ?? 0));
    const chosen = found.find(({ key }) => key === sessionStorage.getItem(this.#name)) ?? found[0];
    this.#taken = chosen?.key ?? null;
    return chosen ? { kept: chosen.kept, more: found.length - 1 } : null;
  }

  /**
   * Says whether the work is safe here.
   * @param {Kept | null} work Null once there is nothing to keep.
   */
  put(work) {
    try {
      if (work) {
        const kept = { format: FORMAT, at_ms: Date.now(), ...work };
        localStorage.setItem(this.#own, JSON.stringify(kept));
        sessionStorage.setItem(this.#name, this.#own);
      } else localStorage.removeItem(this.#own);
      if (this.#taken) localStorage.removeItem(this.#taken);
      this.#taken = null;
      return true;
    } catch {
      return !work;
    }
  }

  /**
   * Whether another tab has just taken this one's work over.
   * @param {StorageEvent} event
   */
  emptiedBy(event) {
    return event.newValue === null && event.key === this.#own;
  }
}
