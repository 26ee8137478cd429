/** Shows the view that the address names: `#/FACILITY/VIEW/MORE?QUERY`. */

import { ApiError, poll } from "../lib/api.js";
import { setClock } from "../lib/clock.js";
import { fill, h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { Access } from "./access.js";
import { Frame } from "./frame.js";
import { stopAskingForLogin } from "./login.js";
import { VIEWS } from "./views.js";

/** @import { Overview, Page } from "../lib/types.js" */

const ASK_FOR_A_ROLE_MS = 3000;

/** @param {Access} access */
export function route(access) {
  const frame = new Frame(access.me);
  frame.offer(access.facilities);
  /** @type {Page | undefined} */
  let page;
  /** @type {{ name: string, feed: Feed<Overview>, end: AbortController } | undefined} */
  let site;
  let leave = new AbortController();
  /** @type {() => boolean | Promise<boolean>} */
  let mayLeave = () => true;
  let shown = "";

  /** @param {string} name */
  function feedOf(name) {
    if (site?.name !== name) {
      site?.end.abort();
      setClock(access.timeZones[access.facilities.indexOf(name)]);
      const end = new AbortController();
      const admitted = async () => (await review()) && access.may("viewer", name);
      const feed = new Feed(`/api/facilities/${name}/feed`, { signal: end.signal, admitted });
      // Roles may have changed while no feed was open for the server to close.
      let away = false;
      feed.watch((overview) => {
        if (overview) setClock(overview.time_zone, overview.now_ms);
        if (overview && away) review();
        away = feed.lost || feed.barred;
      });
      site = { name, end, feed };
    }
    return site.feed;
  }

  /** Follows any change of roles. It says whether the login holds, or null without an answer. */
  async function review() {
    const now = await Access.askAgain();
    if (now === null) return null;
    if (now === "ended") return false; // the 401 has opened the login
    stopAskingForLogin();
    if (now.me.name !== access.me.name) location.reload();
    const before = access;
    if (JSON.stringify(now) === JSON.stringify(before)) return true;
    access = now;
    frame.offer(now.facilities);
    if (page && before.roleAt(page.facility) !== now.roleAt(page.facility)) {
      const [where, role] = [page.facility, now.roleAt(page.facility)];
      frame.announce(
        role ? `Your role at ${where} is now ${role}.` : `You no longer have a role at ${where}.`,
      );
      // At once, though unsaved work may keep the view itself.
      frame.showRights(page);
      navigate();
    } else if (!before.facilities.length) {
      navigate();
    }
    return true;
  }

  function showNothing() {
    leave.abort();
    [leave, mayLeave] = [new AbortController(), () => true];
    fill(frame.main, h("p.empty", null, "You have no role at any facility of this server."));
    // The last feed goes on asking, if there was one.
    if (page) frame.watch(page, leave.signal);
    else poll(ASK_FOR_A_ROLE_MS, leave.signal, review);
  }

  async function navigate() {
    const asked = location.hash;
    const verdict = mayLeave();
    if (verdict !== true) {
      history.replaceState(null, "", shown);
      frame.keepFacility();
      if (!(await verdict)) return;
    }
    const [, where, query] = asked.match(/^#?\/?([^?]*)\??(.*)$/) ?? [];
    const [facility, name, ...path] = where.split("/");
    const view = VIEWS.get(name);
    const { me, facilities } = access;
    if (!facilities.length) return showNothing();
    if (!facilities.includes(facility) || !view) {
      mayLeave = () => true;
      location.replace(`#/${facilities.includes(facility) ? facility : facilities[0]}/live`);
      return;
    }
    history.replaceState(null, "", asked);
    leave.abort();
    [leave, mayLeave, shown] = [new AbortController(), () => true, asked];
    page = {
      facility,
      facilities,
      api: `/api/facilities/${facility}`,
      path,
      query: new URLSearchParams(query),
      me,
      may: (role) => access.may(role, facility),
      feed: feedOf(facility),
      stops: frame.stops,
      signal: leave.signal,
      link: (...parts) => `#/${[facility, ...parts].join("/")}`,
      beforeLeave: (guard) => {
        mayLeave = guard;
      },
    };
    await open(frame.enter(page, name, view), page, view);
  }

  addEventListener("hashchange", navigate);
  navigate();
}

/**
 * @param {HTMLElement} root
 * @param {Page} page
 * @param {import("./views.js").View} view
 */
async function open(root, page, view) {
  if (!page.may(view.role)) {
    fill(
      root,
      h("p.empty", null, `${view.title} needs the role ${view.role} at ${page.facility}.`),
    );
    return;
  }
  try {
    const module = await import(view.module);
    if (!page.signal.aborted) await module.show(root, page);
  } catch (error) {
    if (page.signal.aborted) return;
    const why = error instanceof ApiError ? error.message : `${view.title} could not be opened.`;
    const again = () => location.reload();
    fill(
      root,
      h("div.empty", null, h("p", null, why), h("button", { onclick: again }, "Try again")),
    );
    // Without a server there is no page to load again, so that waits until it is back.
    let away = false;
    page.feed.watch((overview) => {
      away ||= page.feed.lost;
      if (overview && away) again();
    }, page.signal);
    if (!(error instanceof ApiError)) reportError(error);
  }
}
