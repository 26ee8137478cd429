/** Questions, forms and short notices. */

import { ApiError } from "./api.js";
import { h, setText } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {import("./dom.js").Child} Child */

const NOTICE_MS = 6000;
const notices = h("div.notices", { role: "status" });

/**
 * Says for a few seconds what has happened.
 * @param {string} text
 * @param {"good" | "bad" | "wait"} [tone]
 */
export function notify(text, tone = "good") {
  const mark = icon(/** @type {const} */ ({ good: "check", bad: "warning", wait: "clock" })[tone]);
  const notice = h(`div.notice.${tone}`, null, mark, h("span", null, text));
  if (!notices.isConnected) document.body.append(notices);
  notices.replaceChildren(notice);
  setTimeout(() => notice.remove(), tone === "bad" ? 2 * NOTICE_MS : NOTICE_MS);
}

/**
 * Runs a job, and tells the person if the server refuses it.
 * @param {() => Promise<unknown>} job
 */
export async function attempt(job) {
  try {
    await job();
  } catch (error) {
    if (error instanceof ApiError) notify(error.message, "bad");
    else if (!(error instanceof DOMException && error.name === "AbortError")) throw error;
  }
}

/**
 * A form that shows the server's refusal beside its fields, and cannot be sent twice at once.
 * @param {() => unknown} submit
 * @param {Child[]} fields
 * @param {Child[]} buttons
 */
export function form(submit, fields, buttons) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form.stack", null, fields, problem, h("div.actions", null, buttons));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    setText(problem, "");
    try {
      await submit();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      setText(problem, error.message);
    } finally {
      element.ariaBusy = "false";
    }
  });
  return element;
}

/**
 * Asks in a dialog. It covers only the view, so the facility's stop stays in reach.
 * @param {object} question
 * @param {string} question.title
 * @param {Child | Child[]} [question.body] A sentence, or fields.
 * @param {string} question.yes The button's words.
 * @param {string | null} [question.no] Null for a dialog that only tells.
 * @param {boolean} [question.danger]
 * @param {boolean} [question.wide]
 * @param {() => unknown} [question.submit] If it throws an ApiError, the dialog shows it and stays.
 * @param {AbortSignal} [question.until] Closes it unanswered.
 * @returns {Promise<boolean>}
 */
export function ask({ title, body, yes, no = "Cancel", danger, wide, submit, until }) {
  const view = document.querySelector("main");
  const opener = document.activeElement;
  // A double click, on a button that first fetches something.
  const twin = [...document.querySelectorAll("dialog")].some((each) => each.ariaLabel === title);
  if (twin) return Promise.resolve(false);
  return new Promise((resolve) => {
    const leave = new AbortController();
    /** @param {boolean} answer */
    const close = (answer) => {
      leave.abort();
      veil.remove();
      cover(view);
      if (opener instanceof HTMLElement) opener.focus();
      resolve(answer);
    };
    const agree = async () => {
      await submit?.();
      close(true);
    };
    const buttons = [
      no && h("button", { type: "button", onclick: () => close(false) }, no),
      h(danger ? "button.danger" : "button.primary", null, yes),
    ];
    const fields = typeof body === "string" ? [h("p", null, body)] : [body].flat();
    const content = [h("h2", null, title), form(agree, fields, buttons)];
    const dialog = h(wide ? "dialog.wide" : "dialog", { "aria-label": title }, content);
    const veil = h("div.veil", null, dialog);
    const { signal } = leave;
    addEventListener("keydown", (event) => event.key === "Escape" && !veil.inert && close(false), {
      signal,
    });
    addEventListener("hashchange", () => close(false), { signal });
    until?.addEventListener("abort", () => close(false), { signal });
    (view?.parentElement ?? document.body).append(veil);
    cover(view);
    dialog.show();
  });
}

/**
 * Only the newest dialog takes input.
 * @param {HTMLElement | null} view
 */
function cover(view) {
  const veils = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".veil")]);
  for (const veil of veils) veil.inert = veil !== veils.at(-1);
  if (view) view.inert = veils.length > 0;
}
