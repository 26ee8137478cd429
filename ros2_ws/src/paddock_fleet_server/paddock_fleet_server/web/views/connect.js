/** Registers carts, and lists what each holds. `connect/CART` is one cart's page. */

import { ApiError, getAll, post } from "../lib/api.js";
import { form } from "../lib/dialogs.js";
import { field, fill, h } from "../lib/dom.js";
import { byName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { row, table } from "../lib/table.js";
import { showCart } from "./connect_cart.js";
import { CART_ID } from "./filters.js";

/** @import { Credentials, Keys, Page } from "../lib/types.js" */

/** @type {Credentials | undefined} Of the cart just registered, on the way to its page. */
let fresh;

/**
 * @param {HTMLElement} root
 * @param {Page} page
 */
export async function show(root, page) {
  const credentials = fresh;
  fresh = undefined;
  root.classList.add("sheet");
  /** @type {Keys[]} */
  const carts = await getAll(`${page.api}/keys`, { signal: page.signal });
  const one = carts.find((cart) => cart.id === page.path[0]);
  if (one) return showCart(root, page, one, credentials);

  const id = h("input", { ...CART_ID, required: true });
  async function register() {
    if (carts.some((cart) => cart.id === id.value && cart.credentials)) {
      throw new ApiError(409, {
        detail: `there is a cart ${id.value} already; open it below for new credentials`,
      });
    }
    const reply = await post(`${page.api}/carts`, { id: id.value });
    fresh = reply.credentials;
    location.hash = page.link("connect", reply.id);
  }
  const hint = "Letters, digits, - and _. The number that is painted on it works well.";
  const entry = form(
    register,
    [field("Cart's name", id, hint)],
    [h("button.primary", null, icon("plus"), "Register")],
  );
  entry.classList.add("inline");
  const rows = carts
    .sort((a, b) => byName(a.id, b.id))
    .map((cart) =>
      row([
        h("strong", null, cart.id),
        cart.dialect ?? h("span.muted", null, "never connected"),
        cart.credentials
          ? h("span.badge.good", null, "Issued")
          : h("span.badge", null, "No credentials"),
        cart.screen ? h("span.badge.good", null, "Linked") : h("span.badge", null, "No screen"),
        h(
          "a",
          { href: page.link("connect", cart.id), "aria-label": `Manage ${cart.id}` },
          "Manage",
        ),
      ]),
    );
  /** @type {{ id: string }[]} */
  const retired = await getAll(`${page.api}/carts`, {
    signal: page.signal,
    query: { retired: true },
  });
  const links = retired
    .map((cart) => cart.id)
    .sort(byName)
    .map((name) => h("a", { href: page.link("carts", name) }, name));
  fill(
    root,
    h("h1", null, "Connect"),
    h("section.card.stack", null, h("h2", null, "Register a cart"), entry),
    rows.length > 0 &&
      h(
        "section.card.flush.ends",
        null,
        table(["Cart", "Dialect", "Credentials", "Screen", ""], rows),
      ),
    links.length > 0 &&
      h(
        "section.card.stack",
        { "aria-label": "Retired carts" },
        h("h2", null, "Retired carts"),
        h("div.row", null, links),
      ),
  );
}
