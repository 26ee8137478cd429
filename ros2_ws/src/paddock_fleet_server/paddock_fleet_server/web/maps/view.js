/** The Maps view: the map beside its check, its parts and its versions. */

import { get } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { ask, attempt, notify } from "../lib/dialogs.js";
import { fill, h, setText, useStyle } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { fit } from "../lib/map.js";
import { Canvas } from "./canvas.js";
import { Checks } from "./checks.js";
import { Draft } from "./draft.js";
import { DraftStore } from "./draft_store.js";
import { Handles } from "./handles.js";
import { importTrack } from "./importer.js";
import { Inspector } from "./inspector.js";
import { Library } from "./library.js";
import { outline } from "./outline.js";
import { Tools } from "./tools.js";
import { versions } from "./versions.js";

/** @import { Page } from "../lib/types.js" */
/** @import { Version } from "./versions.js" */

const KEEP_AFTER_MS = 400;

/** @type {(root: HTMLElement, page: Page) => Promise<void>} */
export async function show(root, page) {
  const [{ items }] = await Promise.all([
    get(`${page.api}/maps`, { signal: page.signal, query: { limit: 1000 } }),
    ...["maps.css", "panel.css"].map((sheet) => useStyle(new URL(sheet, import.meta.url))),
  ]);
  const editing = page.may("operator");
  const draft = new Draft(
    page.facility,
    new DraftStore(`paddock map ${page.facility} ${page.me.name}`),
  );
  const [title, state, actions] = [h("h1"), h("span.badge"), h("div.row.tight")];
  const sheet = h("div.sheet-of-map", { role: "application", "aria-label": "Map" });
  const [board, panel] = [h("div.board", null, sheet), h("div.panel")];
  fill(root, h("div.bar", null, h("div.row", null, title, state), actions), board, panel);

  const canvas = new Canvas(sheet, draft, page);
  const checks = editing ? new Checks(canvas, page) : undefined;
  const library = new Library(canvas, page, checks);
  const { inspector, tools } = checks
    ? addEditor({ canvas, library, checks, page, board, actions })
    : {};
  const newer = editing && newerDraft(library, items);
  const parts = h("div.parts", null, newer, checks?.element, inspector, outline(canvas, inspector));
  addTabs(panel, parts, library, page);
  const invitation = invite(canvas, page);
  board.append(invitation);

  const describe = () => {
    const inUse = draft.version !== null && draft.version === page.feed.latest?.map_version;
    const stored = draft.version === null ? "No map yet" : `Version ${draft.version}`;
    setText(title, draft.plan.head.name);
    setText(state, draft.unsaved ? "Changes not saved" : inUse ? `${stored}, in use` : stored);
    state.className = `badge ${draft.unsaved ? "wait" : inUse ? "good" : ""}`;
    invitation.hidden = draft.plan.items.length > 0 || canvas.drawing;
  };
  draft.addEventListener("change", describe);
  page.feed.watch(describe, page.signal);

  const resumed = editing ? draft.resume() : 0;
  if (resumed) {
    canvas.show(draft.plan.items);
    tools?.resume();
    const others = `This browser also has unsaved changes from ${count(resumed - 1, "other tab")}`;
    if (resumed > 1)
      notify(`${others}. To get at them, save or discard these, and reload.`, "wait");
  } else {
    const first = items.find((/** @type {any} */ each) => each.in_use) ?? items[0];
    await library.open(first?.version ?? null);
  }
  if (editing) keepChanges(draft, page);
  if (!draft.plan.items.length && draft.sketch) {
    fit(canvas.map, L.latLngBounds(draft.sketch.points.map(([lon, lat]) => [lat, lon])));
  } else if (!draft.plan.items.length) {
    const carts = page.feed.latest?.carts.filter((cart) => cart.lat !== undefined) ?? [];
    fit(canvas.map, L.latLngBounds(carts.map(({ lat = 0, lon = 0 }) => [lat, lon])));
  }
}

/**
 * The tools over the map and the buttons in the bar.
 * @param {{ canvas: Canvas, library: Library, checks: Checks, page: Page, board: HTMLElement,
 *   actions: HTMLElement }} parts
 */
function addEditor({ canvas, library, checks, page, board, actions }) {
  const { draft } = canvas;
  const tools = new Tools(canvas);
  const inspector = new Inspector(draft, tools, new Handles(canvas));
  const bring = h(
    "button.small",
    { onclick: () => importTrack(canvas, page) },
    icon("upload"),
    "Import",
  );
  const draw = h("span.muted", null, "Draw");
  board.append(
    h("div.tools", { role: "group", "aria-label": "Add" }, bring, draw, tools.buttons),
    tools.prompt,
  );

  const back = () => tools.back() || draft.undo();
  const keep = async () => notify(`Saved as version ${await library.save()}. No cart has it yet.`);
  let publishing = false;
  const ship = async () => {
    if (publishing) return;
    publishing = true;
    await library.publishDraft().finally(() => {
      publishing = false;
    });
  };
  draft.addEventListener("loss", (event) =>
    notify(/** @type {CustomEvent} */ (event).detail, "bad"),
  );
  const undo = h(
    "button.quiet",
    { onclick: back, "aria-label": "Undo", title: "Undo (Ctrl+Z)" },
    icon("undo"),
  );
  const redo = h(
    "button.quiet",
    { onclick: () => draft.redo(), "aria-label": "Redo", title: "Redo (Ctrl+Y)" },
    icon("redo"),
  );
  const discard = h(
    "button.quiet",
    { onclick: () => attempt(() => library.open(draft.version)) },
    "Discard",
  );
  const save = h("button", { onclick: () => attempt(keep) }, "Save draft");
  const publish = h("button.primary", { onclick: () => attempt(ship) }, "Publish");
  const barred = h("small", null, "An administrator publishes.");
  fill(actions, undo, redo, discard, save, page.may("administrator") ? publish : barred);
  const enable = () => {
    const inUse = !draft.unsaved && draft.version === page.feed.latest?.map_version;
    [undo.disabled, redo.disabled] = [!draft.canUndo && !canvas.drawing, !draft.canRedo];
    discard.disabled = save.disabled = !draft.unsaved;
    publish.disabled = inUse || checks.failed || !draft.plan.items.length;
    publish.title = checks.failed ? "Mend the problems first." : "";
  };
  for (const source of [draft, checks]) source.addEventListener("change", enable);
  page.feed.watch(enable, page.signal);

  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (document.querySelector(".veil") || event.target instanceof HTMLInputElement) return;
    const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (key === "y" || (key === "z" && event.shiftKey)) draft.redo();
    else if (key === "z") back();
    else if (event.key === "Escape" && canvas.drawing) tools.cancel();
    else if (event.key === "Escape") draft.select(null);
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", onkeydown, { signal: page.signal, capture: true });
  return { inspector: inspector.element, tools };
}

/**
 * The view opens on the version in use, so a draft that is saved would seem to be gone.
 * @type {(library: Library, stored: Version[]) => HTMLElement | false}
 */
function newerDraft(library, [newest]) {
  if (!newest || newest.in_use || newest.published_ms !== null) return false;
  const { version, created_by, created_ms } = newest;
  const words = `There is a newer draft: version ${version}, saved ${moment(created_ms)} by ${created_by}.`;
  const open = h(
    "button.small",
    { onclick: () => attempt(() => library.open(version)) },
    "Open the draft",
  );
  const note = h("div.note.stack", null, h("p", null, words), h("div.row", null, open));
  const element = h("section", { hidden: true }, note);
  library.draft.addEventListener("change", () => {
    element.hidden = (library.draft.version ?? 0) >= version;
  });
  return element;
}

/** @type {(panel: HTMLElement, parts: HTMLElement, library: Library, page: Page) => void} */
function addTabs(panel, parts, library, page) {
  const history = versions(library, page);
  const panes = [parts, history.element];
  const choose = (/** @type {number} */ chosen) => {
    for (const [index, pane] of panes.entries()) {
      pane.hidden = index !== chosen;
      tabs[index].ariaCurrent = index === chosen ? "true" : null;
    }
    attempt(history.refresh);
  };
  const tabs = ["This map", "Versions"].map((words, index) =>
    h("button", { onclick: () => choose(index) }, words),
  );
  fill(panel, h("div.tabs", null, tabs), panes);
  choose(0);
  library.addEventListener("change", () => attempt(history.refresh));
  library.addEventListener("published", () => choose(1));
  library.draft.addEventListener("change", () => parts.hidden && library.draft.item && choose(0));
}

/** @type {(canvas: Canvas, page: Page) => HTMLElement} */
function invite(canvas, page) {
  const editing = page.may("operator");
  const words = editing
    ? "Drive a cart along the course once, and import its track. A GPX, KML or CSV file does as well."
    : "An operator can make one from a driven track.";
  const onclick = () => importTrack(canvas, page);
  const start = editing && h("button.primary", { onclick }, "Import a track");
  const card = [h("h2", null, "There is no map yet"), h("p.muted", null, words), start];
  return h("div.invitation.card.stack", { hidden: true }, card);
}

/**
 * Unsaved changes stay in this browser. Only if they do not fit there is one asked before leaving.
 * @type {(draft: Draft, page: Page) => void}
 */
function keepChanges(draft, { signal, beforeLeave }) {
  let timer = 0;
  const keepSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || draft.keep(), KEEP_AFTER_MS);
  };
  for (const type of ["change", "sketch"]) draft.addEventListener(type, keepSoon);
  signal.addEventListener("abort", () => draft.keep());
  addEventListener("storage", (event) => draft.store.emptiedBy(event) && draft.keep(), { signal });
  addEventListener("beforeunload", (event) => draft.keep() || event.preventDefault(), { signal });
  const body = "Your changes are too large to keep in this browser. Save a draft, or lose them.";
  const question = { title: "Leave without saving?", body, yes: "Leave", danger: true };
  beforeLeave(() => draft.keep() || ask(question));
}
