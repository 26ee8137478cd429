/** What the server wants of a cart, beside what the cart reports. */

import { get } from "../lib/api.js";
import { ask, attempt } from "../lib/dialogs.js";
import { field, h, redraw, select, setText } from "../lib/dom.js";
import { row, table } from "../lib/table.js";
import { give, stateBadge, whyOf } from "./commands.js";

/** @import { CartView, Page } from "../lib/types.js" */
/** @typedef {{ name: string, problem: string | null, warnings: string[] }} CourseChoice */

/**
 * Each setting's command, and how to read what is wanted and what is reported.
 * @type {Record<string, { title: string, wanted: (args: any) => string, reported: (cart: CartView) => string | false }>}
 */
const SETTINGS = {
  set_course: {
    title: "Course",
    wanted: (args) => args.course ?? "none",
    reported: (cart) => cart.course ?? (cart.online && "none"),
  },
  set_speed_reduction: {
    title: "Speed reduction",
    wanted: (args) => `${args.percent}%`,
    reported: ({ reported }) =>
      "speed_reduction_pct" in reported && `${reported.speed_reduction_pct}%`,
  },
  load_map: {
    title: "Map",
    wanted: (args) => `version ${args.version}`,
    reported: ({ reported }) => "map_version" in reported && `version ${reported.map_version}`,
  },
};

export class Settings {
  /** @type {CartView | undefined} */
  #cart;
  #rows = Object.entries(SETTINGS).map(([name, setting]) => {
    return { name, setting, wanted: h("span"), reported: h("span"), why: h("td", { colspan: 4 }) };
  });

  /**
   * @param {Page} page
   * @param {string} id
   * @param {boolean} changeable
   */
  constructor(page, id, changeable) {
    this.page = page;
    this.id = id;
    /** @type {Record<string, () => void>} */
    const changes = {
      set_course: () => attempt(() => this.#changeCourse()),
      set_speed_reduction: () => this.#changeSpeed(),
    };
    const rows = this.#rows.flatMap(({ name, setting: { title }, wanted, reported, why }) => {
      const props = { onclick: changes[name], "aria-label": `Change ${title.toLowerCase()}` };
      const change = changeable && name in changes && h("button.small", props, "Change");
      return [row([h("strong", null, title), wanted, reported, change]), h("tr.why", null, why)];
    });
    const content = [h("h2", null, "Settings"), table(["Setting", "Wanted", "Reported", ""], rows)];
    this.element = h("section.card.flush", { "aria-label": "Settings" }, content);
  }

  /**
   * @param {CartView} cart
   * @param {boolean} live
   */
  show(cart, live) {
    this.#cart = cart;
    for (const { name, setting, wanted, reported, why } of this.#rows) {
      setText(wanted, cart.wanted[name] ? setting.wanted(cart.wanted[name]) : "not set");
      const { in_force, command } = cart.settings[name];
      // A v1 cart reports no reduction, but it has answered one.
      const answered = in_force && setting.wanted(cart.wanted[name]);
      setText(reported, (live && (setting.reported(cart) || answered)) || "unknown");
      const open = live && command;
      redraw(why, open, () => open && [stateBadge(open), " ", h("small", null, whyOf(open))]);
    }
  }

  async #changeCourse() {
    const { api, signal } = this.page;
    /** @type {{ courses: CourseChoice[] }} */
    const { courses } = await get(`${api}/carts/${this.id}/courses`, { signal });
    const choices = courses.map(({ name }) => /** @type {[string, string]} */ ([name, name]));
    const wanted = this.#cart?.wanted.set_course;
    const course = select(
      [...choices, ["", "None: end the round"]],
      wanted ? String(wanted.course ?? "") : (this.#cart?.course ?? undefined),
    );
    const warning = h("p.note", { role: "alert" });
    course.onchange = () => {
      const chosen = courses.find(({ name }) => name === course.value);
      const words = [chosen?.problem && `${chosen.problem}.`, ...(chosen?.warnings ?? [])];
      setText(warning, words.filter(Boolean).join(" "));
      warning.hidden = !warning.textContent;
    };
    course.dispatchEvent(new Event("change"));
    const hint = courses.length ? "The cart changes between holes." : "No map is published yet.";
    ask({
      title: `Course of ${this.id}`,
      body: [field("Course", course, hint), warning],
      yes: "Send",
      submit: () => give(this.page, this.id, "set_course", { course: course.value || null }),
    });
  }

  #changeSpeed() {
    const value = String(this.#cart?.wanted.set_speed_reduction?.percent ?? 0);
    const percent = h("input", {
      type: "number",
      min: 0,
      max: 100,
      step: "any",
      required: true,
      value,
    });
    const hint = "20 turns 10 km/h into 8. The cart changes when it next stands still.";
    ask({
      title: `Speed of ${this.id}`,
      body: field("Slow down by, in per cent", percent, hint),
      yes: "Send",
      submit: () =>
        give(this.page, this.id, "set_speed_reduction", { percent: percent.valueAsNumber }),
    });
    percent.select();
  }
}
