/** The courses of a round, in the order of play. */

import { ApiError, get } from "../lib/api.js";
import { field, h } from "../lib/dom.js";
import { byName, count } from "../lib/format.js";

/** @import { Page, Site } from "../lib/types.js" */
/** @typedef {{ name: string, holes: number }} Course */

/**
 * Those of the published map.
 * @param {Page} page
 * @returns {Promise<Course[]>}
 */
export async function coursesOf({ api, feed, signal }) {
  if (!feed.latest) throw new ApiError(0, { detail: "the server is not connected yet" });
  const version = feed.latest.map_version;
  if (version === null) throw new ApiError(422, { detail: "a round needs a published map" });
  /** @type {Site} */
  const { features } = await get(`${api}/maps/${version}`, { signal });
  const all = (/** @type {string} */ kind) =>
    features.map((each) => each.properties).filter((each) => each?.kind === kind);
  const holes = all("hole");
  return all("course")
    .map(({ name }) => ({ name, holes: holes.filter((hole) => hole.course === name).length }))
    .sort((a, b) => Number(!a.holes) - Number(!b.holes) || byName(a.name, b.name));
}

/** One choice for each course, and an empty one for the next. */
export class CourseOrder {
  element = h("div.courses", { role: "group", "aria-label": "Courses" });
  /** @type {HTMLSelectElement[]} */
  #choices = [];

  /**
   * @param {Course[]} courses
   * @param {string[]} [chosen]
   */
  constructor(courses, chosen = []) {
    this.courses = courses;
    for (const name of [...chosen, ""]) this.#add(name);
    this.element.onchange = () => this.#choices.at(-1)?.value && this.#add("");
  }

  get names() {
    return this.#choices.map((choice) => choice.value).filter(Boolean);
  }

  /** @param {string} chosen */
  #add(chosen) {
    const first = !this.#choices.length;
    const options = this.courses.map(({ name, holes }) =>
      h("option", { value: name }, holes ? `${name} (${count(holes, "hole")})` : name),
    );
    const none = h("option", { value: "" }, first ? "Choose…" : "None");
    const choice = h("select", { required: first }, none, options);
    choice.value = chosen;
    this.#choices.push(choice);
    this.element.append(field(`Course ${this.#choices.length}`, choice));
  }
}
