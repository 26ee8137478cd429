/** Sends one cart or all of them home, or to charge. */

import { post } from "../lib/api.js";
import { ask, notify } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { failed, whyOf } from "../views/commands.js";

/** @import { Command, Page } from "../lib/types.js" */

const ERRANDS = {
  go_home: { where: "home", yes: "Send home", more: "" },
  charge: { where: "to charge", yes: "Send to charge", more: " The lowest get the free chargers." },
};

/**
 * @param {Page} page
 * @param {keyof typeof ERRANDS} name
 * @param {string} [cart] Without one, all go.
 */
export async function sendOn(page, name, cart) {
  const { where, yes, more } = ERRANDS[name];
  /** @type {(Command & { carts: Command[] | null, warnings: string[] }) | undefined} */
  let reply;
  const submit = async () => {
    reply = await post(`${page.api}/carts/${cart ?? "all"}/commands`, { name });
  };
  const rules =
    "A round under way is cancelled. A cart changes its way at standstill or between two holes, " +
    "and a stopped one goes only after a resume.";
  const title = `Send ${cart ?? "all carts"} ${where}?`;
  await ask({ title, body: rules + (cart ? "" : more), yes, submit });
  if (!reply) return;
  const { carts, warnings } = reply;
  if (!carts && failed(reply)) return notify(`${cart} is not going. ${whyOf(reply)}`, "bad");
  const told = carts?.filter((command) => !failed(command)).length.toLocaleString();
  const result = `${carts ? `${told} of ${count(carts.length, "cart")}` : cart} told to go ${where}`;
  if (!warnings.length) return notify(`${result}.`);
  const body = warnings.map((warning) => h("p.note", null, warning));
  await ask({ title: result, body, yes: "Done", no: null });
}
