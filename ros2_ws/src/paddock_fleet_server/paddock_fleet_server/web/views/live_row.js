/** One cart in the live list. Its elements last, so a button is never replaced under a finger. */

import { h, redraw, setText } from "../lib/dom.js";
import { count, kmh } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { detailOf, gapOf, resumable, shapeIcon, statusOf } from "../lib/status.js";

/** @import { CartSummary, Page } from "../lib/types.js" */

export class CartRow {
  #shape = h("span.sign");
  #word = h("span.word");
  #alarms = h("span.alarms");
  #detail = h("small.detail");
  #speed = h("span.speed");
  #gap = h("small.gap");
  #box;

  /**
   * @param {Page} page
   * @param {string} id
   * @param {(on: boolean) => void} choose
   */
  constructor(page, id, choose) {
    this.#box = h("input", { type: "checkbox", "aria-label": `Choose ${id}` });
    this.#box.onchange = () => choose(this.#box.checked);
    this.link = h("a", { href: page.link("carts", id), title: id }, id);
    const onclick = () => page.stops.send(`${page.api}/carts/${id}/commands`, id);
    const operates = page.may("operator");
    this.element = h(
      "li",
      { "data-cart": id },
      operates && h("label.tick", null, this.#box),
      this.#shape,
      h("div.who", null, h("div.name", null, this.link, this.#word, this.#alarms), this.#detail),
      h("div.figures", null, this.#speed, this.#gap),
      operates && h("button.stop.small", { "aria-label": `Stop ${id}`, onclick }, "Stop"),
    );
  }

  /**
   * @param {CartSummary} cart
   * @param {boolean} live
   * @param {boolean} chosen
   */
  show(cart, live, chosen) {
    const { shape, word } = statusOf(cart, live);
    const alarms = (live && cart.alarms) || 0;
    redraw(this.#shape, shape, () => {
      this.element.dataset.shape = shape;
      return shapeIcon(shape);
    });
    redraw(this.#alarms, alarms, () =>
      alarms ? [icon("alarms"), h("span.spoken", null, count(alarms, "alarm"))] : null,
    );
    setText(this.#word, word);
    setText(this.#detail, live ? detailOf(cart) : "");
    setText(this.#speed, live && cart.speed_mps !== undefined ? `${kmh(cart.speed_mps)} km/h` : "");
    setText(this.#gap, live && cart.online ? `gap ${gapOf(cart)}` : "");
    this.#detail.classList.toggle("late", Boolean(cart.behind || cart.road));
    this.#box.checked = chosen;
    this.#box.disabled = !resumable(cart);
  }

  reveal() {
    this.element.scrollIntoView({ block: "nearest" });
    this.link.focus({ preventScroll: true });
  }
}
