/** Messages to the carts' screens: writing one, and those on show. */

import { post, request } from "../lib/api.js";
import { MINUTE_MS, moment, now } from "../lib/clock.js";
import { ask, attempt, notify } from "../lib/dialogs.js";
import { field, h, redraw, select } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/** @import { Message, Page } from "../lib/types.js" */

const MOST_SHOWN = 3;
/** @type {Record<string, [text: string, severity: Message["severity"]]>} */
const USUAL = {
  Lightning: ["Lightning. Stop playing, and take shelter now.", "critical"],
  "Pace of play": ["You are behind the pace. Please catch up with the group ahead.", "warning"],
  "All clear": ["All clear. You may play on.", "info"],
};

/**
 * @param {Page} page
 * @param {string} [cart] Without one, it goes to all screens.
 */
export async function writeMessage(page, cart) {
  const text = h("input", { required: true, maxlength: 200, autofocus: true });
  const severity = select(
    [
      ["info", "Information"],
      ["warning", "Warning"],
      ["critical", "Danger"],
    ],
    "warning",
  );
  const minutes = h("input", { type: "number", min: 1, max: 1439, value: 60, required: true });
  const replace = h("input", { type: "checkbox" });
  const usual = Object.entries(USUAL).map(([name, values]) => {
    const onclick = () => {
      [text.value, severity.value] = values;
      replace.checked = name === "All clear";
    };
    return h("button.small", { type: "button", onclick }, name);
  });
  const submit = async () => {
    // Not the feed's, which may lack a message that has only just been sent.
    /** @type {Message[]} */
    const shown = replace.checked ? (await request("GET", `${page.api}/messages`)).items : [];
    await post(`${page.api}/messages`, {
      cart,
      text: text.value,
      severity: severity.value,
      until_ms: Math.round(now() + minutes.valueAsNumber * MINUTE_MS),
    });
    const earlier = shown.filter((each) => (each.cart ?? undefined) === cart);
    for (const { id } of earlier) await attempt(() => withdraw(page, id));
  };
  const body = [
    h("div.row", null, usual),
    field("Text", text, "Only a screen that is connected shows it. It halts no cart."),
    h("div.pair", null, field("Level", severity), field("Minutes on show", minutes)),
    h("label.row", null, replace, "Withdraw earlier messages"),
  ];
  const whom = cart ? `the screen of ${cart}` : "all screens";
  if (await ask({ title: `Message to ${whom}`, body, yes: "Send", submit }))
    notify(`The message is out for ${whom}.`);
}

/**
 * @param {HTMLElement} element
 * @param {Page} page
 * @param {Message[]} messages
 */
export function showMessages(element, page, messages) {
  element.hidden = !messages.length;
  redraw(element, messages, () => {
    const lines = messages.map(({ id, cart, text, severity, until_ms }) => {
      const onclick = () => attempt(() => withdraw(page, id));
      const about = `For ${cart ?? "all screens"} until ${moment(until_ms, "minute")}`;
      return h(
        `div.message.${severity}`,
        null,
        icon("message"),
        h("p", null, h("strong", null, text), h("small", null, about)),
        page.may("operator") && h("button.small", { onclick }, "Withdraw"),
      );
    });
    const more = lines.splice(MOST_SHOWN);
    const summary = h("summary", null, `${more.length} more`);
    return [...lines, more.length > 0 && h("details", null, summary, more)];
  });
}

/** @type {(page: Page, id: string) => Promise<unknown>} */
const withdraw = (page, id) => request("DELETE", `${page.api}/messages/${id}`);
