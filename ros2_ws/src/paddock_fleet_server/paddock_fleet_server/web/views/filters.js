/** Fields that several views share. */

import { HOUR_MS, MINUTE_MS, momentsAt } from "../lib/clock.js";
import { field, h } from "../lib/dom.js";

export const CART_ID = {
  maxlength: 64,
  pattern: String.raw`[A-Za-z0-9_\-]+`,
  title: "Letters, digits, - and _",
  autocomplete: "off",
  autocapitalize: "none",
};

/**
 * The time from the start of one minute to the end of another, so "10:27 to 10:27" is that minute.
 * @param {string} from The value of a `datetime-local` field. An empty one sets no bound.
 * @param {string} until
 */
export function minutes(from, until) {
  return {
    since_ms: from ? Math.min(...around(from)) : null,
    until_ms: until ? Math.max(...around(until)) + MINUTE_MS : null,
  };
}

/**
 * A time that summer time skips counts as the hour after it.
 * @param {string} wall
 */
function around(wall) {
  const moments = momentsAt(wall);
  if (moments.length) return moments;
  return momentsAt(new Date(Date.parse(`${wall}Z`) + HOUR_MS).toISOString().slice(0, -1));
}

/**
 * @param {HTMLElement[]} fields
 * @param {() => unknown} changed
 */
export function filterForm(fields, changed) {
  const filters = h("form.filters", null, fields);
  filters.onsubmit = (event) => event.preventDefault();
  filters.onchange = () => filters.reportValidity() && changed();
  return filters;
}

/**
 * Sets each control from the page's address, and keeps it there, for a reload or a colleague.
 * @param {import("../lib/types.js").Page} page
 * @param {Record<string, HTMLInputElement | HTMLSelectElement>} controls
 */
export function keepInAddress(page, controls) {
  const query = new URLSearchParams();
  for (const [name, control] of Object.entries(controls)) {
    const [usual, kept] = [control.value, page.query.get(name)];
    if (kept !== null) {
      control.value = kept;
      if (control.value === kept) query.set(name, kept);
      else control.value = usual;
    }
    control.addEventListener("change", () => {
      if (page.signal.aborted) return;
      if (control.value === usual) query.delete(name);
      else query.set(name, control.value);
      const search = String(query) && `?${query}`;
      history.replaceState(null, "", location.hash.split("?")[0] + search);
    });
  }
}

/**
 * A cart's id, with those of the facility to choose from.
 * @param {import("../lib/types.js").Page} page
 */
export function cartFilter(page) {
  const input = h("input", {
    ...CART_ID,
    list: "cart-ids",
    placeholder: "Any",
  });
  const known = h("datalist", { id: "cart-ids" });
  input.onfocus = () => {
    known.replaceChildren(...(page.feed.latest?.carts ?? []).map(({ id }) => new Option(id)));
  };
  const element = field("Cart", input);
  element.append(known);
  return { input, element };
}
