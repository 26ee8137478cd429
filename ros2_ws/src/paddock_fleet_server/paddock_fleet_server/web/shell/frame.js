/** What stays round every view: the menu, the facility, the link's state and the stop. */

import { isElsewhere, timeZone } from "../lib/clock.js";
import { attempt } from "../lib/dialogs.js";
import { fill, h, redraw, select, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Stops } from "../lib/stops.js";
import { stopBanner, troubleBanners, undeliveredBanner } from "./banners.js";
import { changePassword, logOut } from "./login.js";
import { Siren } from "./siren.js";
import { VIEWS } from "./views.js";

/** @import { Me, Overview, Page } from "../lib/types.js" */

export class Frame {
  main = h("main", { tabindex: -1 });
  #menu = h("nav", { "aria-label": "Views" });
  #alarms = h("span.tally");
  #link = h("span.link", { role: "status" });
  #zone = h("small.time-zone");
  #critical = h("a.critical-alarms", { "aria-live": "assertive", hidden: true });
  #siren = new Siren();
  #stop = h("div.stop-all");
  #undelivered = h("div", { role: "alert" });
  #news = h("div", { role: "alert" });
  #trouble = h("div", { role: "alert" });
  #stopped = h("div", { role: "status" });
  #facility;
  #here = { facility: "", view: "live" };
  stops = new Stops((waiting) => {
    redraw(this.#undelivered, waiting, () => waiting.map(undeliveredBanner));
  });

  /** @param {Me} me */
  constructor(me) {
    const onchange = () => {
      location.hash = `#/${this.#facility.value}/${this.#here.view}`;
    };
    this.#facility = select([], undefined, { onchange });
    const brand = h(
      "div.brand",
      null,
      h("img", { src: "/web/icon.svg", alt: "" }),
      h("span", null, "Paddock"),
    );
    const account = h(
      "div.account",
      null,
      h("strong", { title: me.name }, me.name),
      h("button", { onclick: changePassword }, "Password"),
      h("button", { onclick: () => attempt(logOut) }, "Log out"),
    );
    const facility = h("label.facility", null, h("span", null, "Facility"), this.#facility);
    fill(
      document.body,
      h(
        "div.console",
        null,
        h(
          "header",
          null,
          facility,
          this.#link,
          this.#zone,
          this.#critical,
          this.#siren.button,
          this.#stop,
        ),
        h("aside", null, brand, this.#menu, account),
        h("div.banners", null, this.#undelivered, this.#trouble, this.#news),
        h("div.stage", null, this.main),
        // Below the view: above it, a stop would move the next cart's button from under the finger.
        h("footer", null, this.#stopped),
      ),
    );
  }

  /** @param {string[]} facilities */
  offer(facilities) {
    this.#facility.replaceChildren(...facilities.map((name) => new Option(name)));
    this.keepFacility();
  }

  /**
   * It stays until it is dismissed: whoever comes back to this screen must know why it changed.
   * @param {string} headline
   */
  announce(headline) {
    const dismiss = h("button", { onclick: () => fill(this.#news) }, "Dismiss");
    const words = h("p", null, h("strong", null, headline));
    fill(this.#news, h("div.banner.caution", null, icon("warning"), words, dismiss));
  }

  /** Undoes a choice of another facility that has not been followed. */
  keepFacility() {
    this.#facility.value = this.#here.facility;
  }

  /**
   * Dresses the frame for a view, and gives the element to show it in.
   * @param {Page} page
   * @param {string} name
   * @param {import("./views.js").View} view
   */
  enter(page, name, view) {
    const first = !this.#here.facility;
    this.#here = { facility: page.facility, view: view.under ?? name };
    this.keepFacility();
    document.title = `${page.path[0] ?? view.title} · ${page.facility} · Paddock`;
    this.showRights(page);
    this.watch(page, page.signal);
    this.#menu
      .querySelector("[aria-current]")
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
    const root = h(`div.view.view-${name}`);
    fill(this.main, root);
    if (!first && document.activeElement !== this.#facility) this.main.focus();
    return root;
  }

  /**
   * @param {Page} page
   * @param {AbortSignal} signal
   */
  watch(page, signal) {
    page.feed.watch((overview) => this.#show(page, overview), signal);
  }

  /** @param {Page} page */
  showRights(page) {
    fill(this.#menu, this.#entries(page));
    const onclick = () => this.stops.send(`${page.api}/commands`, `all carts at ${page.facility}`);
    const stop = h("button.stop.large", { onclick }, icon("stop"), "Stop all carts");
    const onlyLooks = page.may("viewer") && h("span.muted", null, "You may look, but not command");
    fill(this.#stop, page.may("operator") ? stop : onlyLooks);
  }

  /** @param {Page} page */
  #entries(page) {
    return [...VIEWS].map(([name, view]) => {
      const props = { href: page.link(name), "aria-current": name === this.#here.view && "page" };
      const tally = name === "alarms" && this.#alarms;
      return view.icon && page.may(view.role) && h("a", props, icon(view.icon), view.title, tally);
    });
  }

  /**
   * @param {Page} page
   * @param {Overview | null} overview
   */
  #show(page, overview) {
    const { lost, barred } = page.feed;
    const [state, words] = barred ? ["lost", "No access"] : linkState(overview, lost);
    this.#link.dataset.state = state;
    setText(this.#link, words);
    setText(this.#alarms, overview?.alarms.new ? String(overview.alarms.new) : "");
    this.#alarms.classList.toggle("critical", Boolean(overview?.alarms.critical));
    this.#showCritical(page, overview);
    setText(this.#zone, isElsewhere() ? `Times in ${timeZone()}` : "");
    redraw(this.#trouble, [lost, overview?.server], () => troubleBanners(lost, overview?.server));
    stopBanner(this.#stopped, page, overview?.carts ?? []);
  }

  /**
   * @param {Page} page
   * @param {Overview | null} overview
   */
  #showCritical(page, overview) {
    // Losing the server acknowledges nothing.
    if (!overview && page.feed.lost) return;
    const critical = overview?.alarms.critical ?? 0;
    this.#siren.follow(critical > 0);
    this.#critical.hidden = !critical;
    redraw(this.#critical, [critical, page.facility], () => {
      this.#critical.href = page.link("alarms");
      return critical > 0 && [icon("alarms"), count(critical, "critical alarm")];
    });
  }
}

/**
 * @param {Overview | null} overview
 * @param {boolean} lost
 */
function linkState(overview, lost) {
  if (!overview) return lost ? ["lost", "No connection"] : ["waiting", "Connecting…"];
  return overview.server.broker ? ["live", "Live"] : ["lost", "No link to the carts"];
}
