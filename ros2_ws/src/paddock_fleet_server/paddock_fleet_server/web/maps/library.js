/** Opens, saves and publishes the versions that the server keeps. */

import { get, getAll, post } from "../lib/api.js";
import { ask, notify } from "../lib/dialogs.js";
import { count } from "../lib/format.js";
import { SLOW_WORK } from "./checks.js";
import { fromSite, toSite } from "./plan.js";
import { publish } from "./publishing.js";

/** @import { Page, Site } from "../lib/types.js" */
/** @import { Canvas } from "./canvas.js" */
/** @import { Checks } from "./checks.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Plan } from "./plan.js" */
/** @import { Version } from "./versions.js" */

/**
 * Whether the draft may give way to another map.
 * @type {(draft: Draft, title: string, yes: string) => Promise<boolean>}
 */
export async function mayReplace(draft, title, yes) {
  const body = "Your changes are not saved, and will be lost.";
  return !draft.unsaved || ask({ title, body, yes, danger: true });
}

/** @type {(site: Site) => Plan} */
export function planOf(site) {
  const plan = fromSite(site);
  const lost = site.features.length - plan.items.length;
  if (lost) notify(`Left out ${count(lost, "stop or area")} with no shape.`, "wait");
  return plan;
}

/** Sends "change" when a version is saved, and "published" when one is put to use. */
export class Library extends EventTarget {
  /** @type {Promise<number> | null} */
  #saving = null;

  /**
   * @param {Canvas} canvas
   * @param {Page} page
   * @param {Checks} [checks]
   */
  constructor(canvas, page, checks) {
    super();
    this.canvas = canvas;
    this.draft = canvas.draft;
    this.page = page;
    this.checks = checks;
  }

  /** @param {number | null} version Null for an empty map. */
  async open(version) {
    const { draft, page } = this;
    if (!(await mayReplace(draft, "Discard your changes?", "Discard"))) return;
    const site =
      version === null ? { name: page.facility, features: [] } : await this.#fetch(version);
    draft.open(planOf(site), version);
    this.canvas.show(draft.plan.items);
  }

  /** The version that holds the draft as it is now. */
  async save() {
    // An earlier save may hold an earlier plan.
    while (this.#saving) await this.#saving;
    const { draft } = this;
    const { plan, version } = draft;
    if (!draft.unsaved && version !== null) return version;
    this.#saving = this.#basis(version)
      .then((based_on) => post(`${this.page.api}/maps`, { ...toSite(plan), based_on }, SLOW_WORK))
      .then((saved) => {
        draft.saved(plan, saved.version);
        this.dispatchEvent(new Event("change"));
        return saved.version;
      })
      .finally(() => {
        this.#saving = null;
      });
    return this.#saving;
  }

  /** It is saved first, since the server warns of what a stored version would do. */
  async publishDraft() {
    const { plan } = this.draft;
    const words = { title: "Publish this map?", yes: "Publish" };
    const done = await publish(this.page, await this.save(), words, (problems) =>
      this.checks?.report(plan, problems),
    );
    if (done) this.dispatchEvent(new Event("published"));
  }

  /** @param {number} version */
  async rollBack(version) {
    const words = { title: `Roll back to version ${version}?`, yes: "Roll back" };
    if (!(await publish(this.page, version, words))) return;
    this.dispatchEvent(new Event("published"));
    if (!this.draft.unsaved) await this.open(version);
  }

  /** @type {(version: number) => Promise<Site & { based_on?: number }>} */
  #fetch(version) {
    return get(`${this.page.api}/maps/${version}`, { signal: this.page.signal });
  }

  /**
   * The published version that a stored one is, or that it descends from through drafts; 0 for none.
   * @param {number | null} version
   */
  async #basis(version) {
    if (version === null) return 0;
    /** @type {Version[]} */
    const versions = await getAll(`${this.page.api}/maps`);
    const stored = versions.find((each) => each.version === version);
    if (!stored || stored.in_use || stored.published_ms !== null) return version;
    return (await this.#fetch(version)).based_on ?? version;
  }
}
