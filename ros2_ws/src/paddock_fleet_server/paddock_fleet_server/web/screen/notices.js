/** The staff's messages, over the figures. */

import { h, redraw } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/** @import { Message } from "../lib/types.js" */

const LONG = 70;

export class Notices {
  element = h("div.messages", { role: "alert" });
  /** @type {Message[]} */
  #messages = [];
  /** @type {Set<string>} */
  #read = new Set();

  /** @param {Message[]} [messages] None while the server is lost: a warning then stays up. */
  show(messages = this.#messages) {
    this.#messages = messages;
    const unread = messages.filter(({ id }) => !this.#read.has(id));
    unread.sort((a, b) => Number(b.severity === "critical") - Number(a.severity === "critical"));
    redraw(this.element, unread, () => unread.map((each) => this.#notice(each)));
  }

  /** @param {Message} message */
  #notice({ id, text, severity }) {
    const onclick = () => {
      this.#read.add(id);
      this.show();
    };
    const ok = severity !== "critical" && h("button.ok", { onclick }, "OK");
    const sign = icon(severity === "info" ? "info" : "warning");
    return h(
      `div.${severity}${text.length > LONG ? ".long" : ""}`,
      null,
      sign,
      h("p", null, text),
      ok,
    );
  }
}
