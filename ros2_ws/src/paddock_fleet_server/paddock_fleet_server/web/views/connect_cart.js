/** All that one cart needs to connect, and taking it away again. */

import { get, poll, post, request, sentence } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { ask, attempt, notify } from "../lib/dialogs.js";
import { field, fill, h, redraw, select } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { copyList } from "../lib/secret.js";
import { onlyPauses, PAUSE_WARNING, shapeIcon, statusOf } from "../lib/status.js";

/** @import { Credentials, Keys, Page } from "../lib/types.js" */

const CUT_OFF = "Its connection closes, and no stop reaches it until it is back.";
const LATELY_MS = 5 * 60_000;
const HOW_TO_CONFIRM =
  "A stop is confirmed only once the cart answers it, with the id that the command had. Each message also needs a new id of its own and a higher number. The cart leaves the will with the broker when it connects.";

/**
 * @param {HTMLElement} root
 * @param {Page} page
 * @param {Keys} keys
 * @param {Credentials} [credentials]
 */
export async function showCart(root, page, keys, credentials) {
  const { id } = keys;
  const path = `${page.api}/carts/${id}`;
  const guide = await get(`${path}/guide`, { signal: page.signal });
  const status = h("p.status");
  page.feed.watch((overview) => {
    const cart = overview?.carts.find((each) => each.id === id);
    const { shape, word } = statusOf(cart, true);
    redraw(status, word, () => [
      shapeIcon(shape),
      h("strong", null, word),
      h("a", { href: page.link("carts", id) }, "Open the cart"),
    ]);
  }, page.signal);
  async function retire() {
    const body =
      "It leaves the fleet and loses its credentials and its screen, so no stop will reach it. Its history is kept.";
    const submit = () => request("DELETE", path);
    if (!(await ask({ title: `Retire ${id}?`, body, yes: "Retire", danger: true, submit }))) return;
    notify(`${id} is retired.`);
    location.hash = page.link("connect");
  }
  const back = h(
    "a.button",
    { href: page.link("connect"), "aria-label": "Back to Connect" },
    icon("back"),
  );
  const title = h("div.row", null, back, h("div", null, h("h1", null, `Connect ${id}`), status));
  const held = h(
    "div.stack",
    null,
    credentialsCard(path, keys, credentials),
    screenCard(path, keys),
  );
  fill(
    root,
    h("div.row.spread", null, title, h("button.danger", { onclick: retire }, "Retire")),
    lastDrop(page, id),
    h("div.halves", null, held, guideCard(guide, keys.dialect)),
  );
}

/**
 * Why the server has lately dropped a message of the cart: the first thing that its maker asks.
 * @param {Page} page
 * @param {string} cart
 */
function lastDrop({ api, signal, link }, cart) {
  const note = h("p.note.drop", { role: "status", hidden: true });
  poll(2000, signal, async () => {
    const query = { cart, dropped: true, since_ms: Date.now() - LATELY_MS, limit: 1 };
    const [last] = (await get(`${api}/traffic`, { query, signal })).items;
    note.hidden = !last;
    if (!last) return;
    redraw(note, last, () => [
      `At ${moment(last.server_ms)} a message on `,
      h("code", null, last.topic),
      ` was dropped. ${sentence(last.detail ?? last.reason)} `,
      h("a", { href: `${link("traffic")}?cart=${cart}&show=dropped` }, "Show all that was dropped"),
    ]);
  });
  return note;
}

/**
 * @param {string} path
 * @param {Keys} keys
 * @param {Credentials} [fresh]
 */
function credentialsCard(path, { id, credentials: issued }, fresh) {
  const card = h("section.card.stack", { "aria-label": "Credentials" });
  const issue = async () => draw(true, (await post(`${path}/credentials`)).credentials);
  const renew = () =>
    ask({
      title: `Renew the credentials of ${id}?`,
      body: `The old ones stop working. ${CUT_OFF}`,
      yes: "Renew",
      submit: issue,
    });
  const take = () => request("DELETE", `${path}/credentials`).then(() => draw(false));
  const revoke = () =>
    ask({
      title: `Revoke the credentials of ${id}?`,
      body: CUT_OFF,
      yes: "Revoke",
      danger: true,
      submit: take,
    });
  /** @type {(has: boolean, shown?: Credentials) => void} */
  const draw = (has, shown) => {
    const words = has
      ? "They were shown once. If they are lost, renew them."
      : "It has none, so it cannot connect.";
    fill(
      card,
      h("h2", null, "Credentials"),
      shown ? secrets(shown) : h("p.muted", null, words),
      h(
        "div.row",
        null,
        shown && saveLink(id, shown),
        has
          ? h("button", { onclick: renew }, "Renew")
          : h("button.primary", { onclick: () => attempt(issue) }, "Issue credentials"),
        has && h("button.danger", { onclick: revoke }, "Revoke"),
      ),
    );
  };
  draw(issued, fresh);
  return card;
}

/** @param {Credentials} shown */
function secrets({ username, password, token }) {
  return [
    h("p.note", null, "Copy or save these now. They are shown only once."),
    copyList([
      ["User name", username],
      ["Password", password],
      ["Token for maps", token],
    ]),
  ];
}

/**
 * The file that a Paddock vehicle's `fleet.credentials` names.
 * @param {string} id
 * @param {Credentials} credentials
 */
function saveLink(id, credentials) {
  const href = `data:application/json,${encodeURIComponent(JSON.stringify({ id, credentials }))}`;
  return h("a.button", { href, download: `${id}.json` }, icon("download"), "Save as file");
}

/**
 * @param {string} path
 * @param {Keys} keys
 */
function screenCard(path, { id, screen }) {
  const card = h("section.card.stack", { "aria-label": "In-cart screen" });
  const make = async () => draw(true, (await post(`${path}/screen`)).url);
  const body = "The tablet that has the old link loses the cart, and its stop button.";
  const renew = () =>
    ask({ title: `Make a new link for ${id}?`, body, yes: "Make a new link", submit: make });
  const take = () => request("DELETE", `${path}/screen`).then(() => draw(false));
  const revoke = () =>
    ask({ title: `Unlink the screen of ${id}?`, body, yes: "Unlink", danger: true, submit: take });
  /** @type {(has: boolean, url?: string) => void} */
  const draw = (has, url) => {
    const words =
      "Open its link once on the cart's tablet. It shows and stops this cart, and no other.";
    fill(
      card,
      h("h2", null, "In-cart screen"),
      h("p.muted", null, words),
      url && copyList([["Link", url]]),
      h(
        "div.row",
        null,
        has
          ? h("button", { onclick: renew }, "Make a new link")
          : h("button", { onclick: () => attempt(make) }, "Make a link"),
        has && h("button.danger", { onclick: revoke }, "Unlink"),
      ),
    );
  };
  draw(screen);
  return card;
}

/**
 * @param {any} guide
 * @param {string | null} spoken
 */
function guideCard(guide, spoken) {
  const names = Object.keys(guide.dialects).map(
    (name) => /** @type {[string, string]} */ ([name, name]),
  );
  const dialect = select(names, spoken ?? undefined);
  const topics = h("div.stack");
  const draw = () => {
    const { publish, subscribe, sample, command, answer, will } = guide.dialects[dialect.value];
    /** @type {(name: string, values: string[]) => [string, string][]} */
    const each = (name, values) => values.map((value) => [name, value]);
    /** @type {(name: string, packet?: { topic: string, payload: string }) => [string, string][]} */
    const example = (name, packet) =>
      packet
        ? [...each(`${name} topic`, [packet.topic]), ...each(`${name} message`, [packet.payload])]
        : [];
    const samples = example("Sample", sample);
    const stop = [
      ...example("Command", command),
      ...example("Answer", answer),
      ...example("Will", will),
    ];
    fill(
      topics,
      onlyPauses({ dialect: dialect.value }) && h("p.note", null, PAUSE_WARNING),
      copyList([...each("Publishes to", publish), ...each("Subscribes to", subscribe), ...samples]),
      stop.length > 0 && [
        h("h2", null, "A stop, its answer and the will"),
        h("p.muted", null, HOW_TO_CONFIRM),
        copyList(stop),
      ],
    );
  };
  dialect.onchange = draw;
  draw();
  return h(
    "section.card.stack",
    { "aria-label": "Addresses" },
    h("h2", null, "Addresses"),
    copyList([
      ["Broker", guide.broker],
      ["Client id", guide.client_id],
    ]),
    field("Dialect", dialect, "Whichever its firmware speaks. It connects with a clean session."),
    topics,
  );
}
