/** The lines round every view that say what is wrong, and how far a stop has come. */

import { moment, now } from "../lib/clock.js";
import { h, redraw } from "../lib/dom.js";
import { byName, count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { onlyPauses, PAUSE_WARNING } from "../lib/status.js";

/** @import { CartSummary, Overview, Page } from "../lib/types.js" */

const NAMES_SHOWN = 8;

/**
 * @param {"alarm" | "caution" | "held"} tone
 * @param {string} headline
 * @param {...import("../lib/dom.js").Child} more
 */
function banner(tone, headline, ...more) {
  const mark = icon(tone === "held" ? "stop" : "warning");
  return h(`div.banner.${tone}`, null, mark, h("p", null, h("strong", null, headline), " ", more));
}

/** @param {import("../lib/stops.js").Undelivered} stop */
export function undeliveredBanner({ what, why, final, giveUp }) {
  const next = final ? "" : " Trying again while this page is open.";
  const line = banner("alarm", `The stop for ${what} has not gone through.`, why + next);
  line.append(h("button", { onclick: giveUp }, final ? "Dismiss" : "Give up"));
  return line;
}

/**
 * @param {boolean} lost
 * @param {Overview["server"] | undefined} server
 */
export function troubleBanners(lost, server) {
  const since = `Nothing here has been live since ${moment(now())}. Reconnecting by itself.`;
  return [
    lost && banner("alarm", "The server is lost.", since),
    server?.broker === false &&
      banner(
        "alarm",
        "The server cannot reach the carts.",
        "A stop goes out as soon as its broker is back.",
      ),
    server?.database === false &&
      banner(
        "caution",
        "The database is away.",
        "Stops still go out. Other commands and history do not work.",
      ),
  ];
}

/**
 * @param {HTMLElement} element
 * @param {Page} page
 * @param {CartSummary[]} carts
 */
export function stopBanner(element, page, carts) {
  const stopped = carts.filter((cart) => cart.stopped);
  const silent = stopped
    .filter((cart) => !cart.confirmed)
    .map((cart) => cart.id)
    .sort(byName);
  const named = silent.slice(0, NAMES_SHOWN);
  const moving = stopped.filter((cart) => cart.state === "moving_under_stop").length;
  const paused = stopped.some(onlyPauses);
  redraw(element, [page.facility, stopped.length, silent.length, named, moving, paused], () => {
    if (!stopped.length) return null;
    const links = named.flatMap((id, index) => [
      index ? ", " : "Not confirmed: ",
      h("a", { href: page.link("carts", id) }, id),
    ]);
    const others = silent.length > named.length && ` and ${silent.length - named.length} more`;
    const confirmed = stopped.length - silent.length;
    return banner(
      moving ? "alarm" : silent.length ? "caution" : "held",
      `Stop confirmed by ${confirmed.toLocaleString()} of ${count(stopped.length, "cart")}.`,
      ...(silent.length
        ? [...links, others, "."]
        : ["Each stays stopped until somebody resumes it."]),
      moving > 0 && ` ${count(moving, "cart")} still moving.`,
      paused && ` ${PAUSE_WARNING}`,
    );
  });
}
