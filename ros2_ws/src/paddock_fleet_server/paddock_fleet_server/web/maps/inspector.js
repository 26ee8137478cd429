/** The fields and buttons of what is selected. */

import { field, fill, h, setText } from "../lib/dom.js";
import { count, metres } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { isHome } from "../lib/map.js";
import {
  courseOf,
  isStretch,
  KINDS,
  lineOf,
  STRETCHES,
  withItem,
  without,
  withProps,
} from "./plan.js";
import { addPoint, cutOff, removePoint, stepPoint, widen } from "./points.js";
import { reshaped } from "./reshape.js";
import { newStretch, objection } from "./stretches.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Handles } from "./handles.js" */
/** @import { Item } from "./plan.js" */
/** @import { Tools } from "./tools.js" */

const POINT_KEYS = "Drag it, or use the arrow keys. Page Up and Page Down go from point to point.";

/** @type {(words: Child, onclick: () => unknown) => HTMLButtonElement} */
const button = (words, onclick) => h("button.small", { type: "button", onclick }, words);

/** It is built anew only for another item, so that typing and tabbing are not disturbed. */
export class Inspector {
  element = h("section.inspector.stack", { "aria-label": "Selected", tabindex: -1 });
  #refusal = h("p.problem", { role: "alert" });
  /** @type {number | undefined} */
  #shown = -1;
  /** @type {(() => void)[]} */
  #refreshers = [];

  /**
   * @param {Draft} draft
   * @param {Tools} tools
   * @param {Handles} handles
   */
  constructor(draft, tools, handles) {
    this.draft = draft;
    this.tools = tools;
    this.handles = handles;
    draft.addEventListener("change", () => this.#update());
    this.#update();
  }

  get #item() {
    return /** @type {Item} */ (this.draft.item);
  }

  #update() {
    const { item } = this.draft;
    setText(this.#refusal, "");
    if (item?.id !== this.#shown) {
      const focused = this.element.contains(document.activeElement);
      [this.#shown, this.#refreshers] = [item?.id, []];
      fill(this.element, item ? this.#build(item) : this.#mapName());
      if (focused) this.element.focus();
    }
    for (const refresh of this.#refreshers) refresh();
  }

  #mapName() {
    const { draft } = this;
    const rename = (/** @type {string} */ name) =>
      void draft.change({ ...draft.plan, head: { ...draft.plan.head, name } });
    return [this.#input("Name of the map", () => draft.plan.head.name, rename), this.#refusal];
  }

  /** @param {Item} item */
  #build({ kind }) {
    const { draft } = this;
    const remove = () => draft.change(without(draft.plan, this.#item), null);
    const title = h("h2", null, KINDS[kind]);
    const head = h(
      "div.row.spread",
      null,
      title,
      h("button.small.danger", { onclick: remove }, "Remove"),
    );
    if (STRETCHES.includes(kind)) return [head, this.#ends(kind), this.#refusal, this.#adders()];
    const cutOut = button("Cut out a part", () => this.tools.begin("area", this.#item));
    if (kind === "area") return [head, h("div.row", null, cutOut), this.#points()];
    const name = this.#input(
      "Name",
      () => this.#item.props.name ?? "",
      (to) => this.#rename(to),
    );
    if (kind === "course")
      return [head, name, this.#refusal, this.#loop(), this.#adders(), this.#points()];
    const move = button("Move with the arrow keys", () => this.handles.focus());
    return [head, name, this.#refusal, kind === "stop" && this.#home(), h("div.row", null, move)];
  }

  #home() {
    const box = h("input", { type: "checkbox" });
    box.addEventListener("change", () => this.#set({ home: box.checked }));
    this.#refreshers.push(() => {
      box.checked = isHome(this.#item.props);
    });
    return h("label.row", null, box, "A home: carts wait here, one behind the other");
  }

  /**
   * @param {string} label
   * @param {() => string | number} read
   * @param {(value: any) => string | undefined} write Says why not, if it refuses.
   * @param {Record<string, unknown>} [number] The limits of a field for a number.
   */
  #input(label, read, write, number) {
    const limits = number ? { type: "number", step: "any", ...number } : { maxlength: 120 };
    const input = h("input", { required: true, ...limits });
    const refresh = () => {
      input.value = String(read());
    };
    input.addEventListener("change", () => {
      if (!number) input.value = input.value.replace(/\p{Cc}/gu, " ").trim();
      const refusal = input.validity.valid
        ? write(number ? input.valueAsNumber : input.value)
        : input.validationMessage;
      if (!refusal) return;
      setText(this.#refusal, refusal);
      refresh();
    });
    this.#refreshers.push(refresh);
    return field(label, input);
  }

  /** @param {Record<string, any>} props */
  #set(props) {
    this.draft.change(withProps(this.draft.plan, this.#item, props));
    return undefined;
  }

  /** @param {string} name */
  #rename(name) {
    const { kind, id } = this.#item;
    const twin = (/** @type {Item} */ it) =>
      it.kind === kind && it.id !== id && it.props.name === name;
    if (this.draft.plan.items.some(twin)) return `Another ${kind} has that name.`;
    return this.#set({ name });
  }

  /** @param {string} kind */
  #ends(kind) {
    /** @type {(label: string, key: string, limits: object) => HTMLElement} */
    const number = (label, key, limits) => {
      const write = (/** @type {number} */ value) => {
        const moved = key.endsWith("_m") && objection(this.draft.plan, this.#item, key, value);
        return moved || this.#set({ [key]: value });
      };
      return this.#input(label, () => this.#item.props[key], write, { ...limits });
    };
    return h(
      "div.ends",
      null,
      kind === "hole" && number("Number", "number", { min: 0, max: 9999, step: 1 }),
      kind === "speed_zone" && number("Limit (km/h)", "limit_kmh", { min: 1, max: 360 }),
      number("From (m)", "from_m", {}),
      number("To (m)", "to_m", {}),
    );
  }

  #loop() {
    const { draft } = this;
    const box = h("input", { type: "checkbox" });
    const facts = h("span.muted");
    box.addEventListener("change", () => {
      const item = this.#item;
      draft.change(
        reshaped(draft.plan, item, { ...item, props: { ...item.props, loop: box.checked } }),
      );
    });
    this.#refreshers.push(() => {
      const points = this.#item.lines[0].length;
      [box.checked, box.disabled] = [this.#item.props.loop === true, points < 3];
      setText(facts, `${metres(lineOf(draft.plan, this.#item).length)}, ${count(points, "point")}`);
    });
    return h("div.row.spread", null, h("label.row", null, box, "A loop"), facts);
  }

  #adders() {
    const { draft } = this;
    const add = (/** @type {string} */ kind) => {
      const { plan, selection } = draft;
      const course = isStretch(this.#item) ? courseOf(plan, this.#item) : this.#item;
      const station = lineOf(plan, course).stations[selection?.point ?? -1];
      const stretch = newStretch(plan, course, kind, station);
      if (stretch) draft.change(withItem(plan, stretch), { id: stretch.id });
      else setText(this.#refusal, `${KINDS[kind]}s cover the whole course. Shorten one first.`);
    };
    const buttons = STRETCHES.map((kind) => {
      const props = {
        onclick: () => add(kind),
        "aria-label": `Add a ${KINDS[kind].toLowerCase()}`,
      };
      return h("button.small", props, icon("plus"), KINDS[kind]);
    });
    return h("div.row.tight", null, buttons);
  }

  #points() {
    const { draft, handles } = this;
    /** @type {(words: string, action: () => void) => HTMLButtonElement} */
    const onPoint = (words, action) =>
      button(words, () => {
        action();
        handles.focus();
      });
    const isCourse = this.#item.kind === "course";
    const first = onPoint("Edit points", () => stepPoint(draft, 0));
    const drawOn = button("Draw on from the end", () => this.tools.begin("course", this.#item));
    const cuts = [
      onPoint("Cut off before", () => cutOff(draft, "before")),
      onPoint("Cut off after", () => cutOff(draft, "after")),
    ];
    const actions = [
      onPoint("Add a point", () => addPoint(draft)),
      onPoint("Remove the point", () => removePoint(draft)),
      isCourse && button("Widen the curve", () => widen(draft, this.#item)),
      ...cuts,
    ];
    const [title, hint] = [h("h3"), h("small", null, POINT_KEYS)];
    const before = h("div.row.tight", null, first, drawOn);
    const after = h("div.point.stack", null, title, hint, h("div.row.tight", null, actions));
    this.#refreshers.push(() => {
      const { line = 0, point } = draft.selection ?? {};
      [before.hidden, after.hidden] = [point !== undefined, point === undefined];
      for (const each of [drawOn, ...cuts])
        each.hidden = !isCourse || this.#item.props.loop === true;
      setText(title, `Point ${(point ?? 0) + 1} of ${this.#item.lines[line].length}`);
    });
    return h("div", null, before, after);
  }
}
