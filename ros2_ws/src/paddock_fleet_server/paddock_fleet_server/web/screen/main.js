/** Starts the in-cart screen with the token in its link, which the tablet then remembers. */

import { ApiError, get, pause } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { showScreen } from "./screen.js";

const KEY = "paddock-screen";
const RETRY_MS = 1000;
const MISTYPED_MS = 4000;

/**
 * @param {string} headline
 * @param {string} words
 */
function tell(headline, words) {
  fill(
    document.body,
    h("main.only", { role: "alert" }, h("h1", null, headline), h("p", null, words)),
  );
}

/**
 * The token's cart, or null if it has none.
 * @param {string} token
 * @returns {Promise<{ cart: [string, string], tiles: import("../lib/types.js").Tiles | null } | null>}
 */
async function identify(token) {
  if (!/^\w+$/.test(token)) return null;
  try {
    const me = await get("/api/me", { token, patienceMs: 3000 });
    return me.cart ? me : null;
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return null;
    throw error;
  }
}

/**
 * The token to use, and its cart. A new link replaces the remembered one only if it works.
 * @param {string} offered
 */
async function choose(offered) {
  const me = await identify(offered);
  if (me) localStorage.setItem(KEY, offered);
  history.replaceState(null, "", location.pathname);
  const token = localStorage.getItem(KEY) ?? "";
  return { token, me: me ?? (await identify(token)), mistyped: Boolean(offered) && !me };
}

/**
 * Its person meant another link, so the screen must not go on as if they had succeeded.
 * @param {string} cart
 */
function keepOldLink(cart) {
  tell("That link does not work", `This screen is still linked to ${cart}.`);
  return pause(MISTYPED_MS);
}

async function start() {
  const offered = location.hash.slice(1);
  const unlinked = () =>
    tell("This screen is not linked to a cart", "Please ask the staff for a new link.");
  for (;;) {
    try {
      const { token, me, mistyped } = await choose(offered);
      if (!me) return unlinked();
      if (mistyped) await keepOldLink(me.cart[1]);
      const end = new AbortController();
      const refused = async () => {
        // A server that cannot be asked has revoked nothing.
        if (await identify(token).catch(() => me)) return;
        end.abort();
        unlinked();
      };
      return showScreen(me.cart, me.tiles, { token, signal: end.signal, refused });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      tell("No connection", "Trying again. In danger, use the cart's own stop button.");
      await pause(RETRY_MS);
    }
  }
}

addEventListener("hashchange", () => location.reload());
start();
