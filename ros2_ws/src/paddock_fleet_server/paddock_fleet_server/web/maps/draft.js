/** The map that is being edited: what is selected, what can be undone, and what is not saved. */

import { lossesOf } from "./differences.js";
import { fromSite, toSite } from "./plan.js";
import { centred } from "./reshape.js";

/** @import { Plan } from "./plan.js" */
/** @import { DraftStore } from "./draft_store.js" */
/** @typedef {{ id: number, line?: number, point?: number } | null} Selection */
/** @typedef {{ plan: Plan, selection: Selection }} Moment */
/** @typedef {{ kind: string, points: number[][], onto: number }} Sketch `onto` is an index, or -1. */

const UNDO_STEPS = 200;

/**
 * Sends "change" when the plan or the selection is another, "sketch" when the line that is being
 * drawn is, and "loss", with a sentence, when an edit has cost holes or zones.
 */
export class Draft extends EventTarget {
  /** @type {Selection} */
  selection = null;
  /** @type {number | null} The stored version that this began as. */
  version = null;
  /** @type {Plan | null} */
  #stored = null;
  /** @type {Moment[]} */
  #past = [];
  /** @type {Moment[]} */
  #future = [];
  #gesture = "";
  /** @type {Sketch | null} */
  #sketch = null;
  /** @type {{ plan: Plan, sketch: string } | null} What came from the store, and is still in it. */
  #resumed = null;

  /**
   * @param {string} name Of a new map.
   * @param {DraftStore} store
   */
  constructor(name, store) {
    super();
    this.store = store;
    /** @type {Plan} */
    this.plan = this.#stored = { head: { name }, items: [] };
  }

  get item() {
    return this.plan.items.find((item) => item.id === this.selection?.id);
  }

  get unsaved() {
    return this.plan !== this.#stored;
  }

  get sketch() {
    return this.#sketch;
  }

  set sketch(sketch) {
    this.#sketch = sketch;
    this.dispatchEvent(new Event("sketch"));
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /**
   * @param {Plan} plan
   * @param {Selection} [selection]
   * @param {string} [gesture] Changes in a row with the same one are undone together.
   */
  change(plan, selection = this.selection, gesture = "") {
    if (!gesture || gesture !== this.#gesture) {
      this.#past = [...this.#past.slice(1 - UNDO_STEPS), this.#now()];
    }
    this.#future = [];
    const detail = lossesOf(this.plan, plan);
    this.#show({ plan: centred(plan), selection }, gesture);
    if (detail) this.dispatchEvent(new CustomEvent("loss", { detail }));
  }

  /**
   * Another map altogether, as one step that can be undone.
   * @param {Plan} plan
   */
  replace(plan) {
    [this.#past, this.#future] = [[...this.#past.slice(1 - UNDO_STEPS), this.#now()], []];
    this.#show({ plan, selection: null });
  }

  /** @param {Selection} selection */
  select(selection) {
    this.#show({ plan: this.plan, selection });
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /**
   * Begins again from a stored version.
   * @param {Plan} plan
   * @param {number | null} version
   */
  open(plan, version) {
    [this.#past, this.#future, this.#stored, this.version] = [[], [], plan, version];
    this.#show({ plan, selection: null });
  }

  /**
   * @param {Plan} plan As it was sent: there may have been more changes since.
   * @param {number} version
   */
  saved(plan, version) {
    [this.#stored, this.version] = [plan, version];
    this.#show(this.#now());
  }

  /** Puts unsaved changes in the store, and says whether they are safe there. */
  keep() {
    const [{ plan, version, sketch }, resumed] = [this, this.#resumed];
    if (resumed?.plan === plan && this.unsaved && resumed.sketch === JSON.stringify(sketch)) {
      return true;
    }
    this.#resumed = null;
    return this.store.put(this.unsaved || sketch ? { version, site: toSite(plan), sketch } : null);
  }

  /** Takes up changes that were left in the store. Gives how many sets of them there are. */
  resume() {
    const { kept, more = 0 } = this.store.take() ?? {};
    if (!kept) return 0;
    [this.#stored, this.version, this.#sketch] = [null, kept.version, kept.sketch ?? null];
    this.#resumed = { plan: centred(fromSite(kept.site)), sketch: JSON.stringify(this.#sketch) };
    this.#show({ plan: this.#resumed.plan, selection: null });
    return more + 1;
  }

  #now() {
    return { plan: this.plan, selection: this.selection };
  }

  /** @type {(from: Moment[], to: Moment[]) => void} */
  #travel(from, to) {
    const moment = from.pop();
    if (!moment) return;
    to.push(this.#now());
    this.#show(moment);
  }

  /** @param {Moment} moment */
  #show({ plan, selection }, gesture = "") {
    [this.plan, this.selection, this.#gesture] = [plan, selection, gesture];
    this.dispatchEvent(new Event("change"));
  }
}
