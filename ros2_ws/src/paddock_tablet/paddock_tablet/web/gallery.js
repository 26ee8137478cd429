/** Shows each result with its photograph: in a strip, tiled over the window, or one in full. */

import { find, html, onChange, sentence, write } from "./dom.js";

const ASPECT = 4 / 3;

/** @param {number} count The number of columns with which so many photographs are largest. */
function bestColumns(count) {
  const width = (/** @type {number} */ columns) =>
    Math.min(innerWidth / columns, (ASPECT * innerHeight * 0.8) / Math.ceil(count / columns));
  const choices = Array.from({ length: count }, (_, index) => index + 1);
  return choices.reduce((best, columns) => (width(columns) > width(best) ? columns : best), 1);
}

export class Gallery {
  #viewer = find("#viewer", HTMLButtonElement);
  #tiled = find("#tiled", HTMLButtonElement);
  #ifChanged = onChange();

  constructor() {
    for (const veil of [this.#viewer, this.#tiled]) {
      veil.onclick = () => {
        veil.hidden = true;
      };
    }
    find("#show-all", HTMLButtonElement).onclick = () => {
      this.#tiled.hidden = false;
    };
  }

  /**
   * @param {import("./state.js").State} state
   * @param {import("./photographs.js").Photographs} photographs
   */
  draw(state, { urls, transfer }) {
    const { task, cards, results, misses } = state;
    write("#tally", cards.length ? `${state.readCount} of ${cards.length}` : "");
    find("#show-all", HTMLButtonElement).disabled = !results.size && !misses.size;
    this.#tiled.hidden ||= !results.size && !misses.size;
    this.#tiled.style.setProperty("--columns", `${bestColumns(cards.length)}`);
    this.#ifChanged([task, cards, [...results], [...misses], [...urls]], () => {
      const tiles = (/** @type {boolean} */ opens) =>
        cards.map((id) => this.#tile(state, id, urls.get(id), opens));
      const none = html("p", "empty", "Each obstacle's id and photograph will appear here.");
      find("#gallery", HTMLElement).replaceChildren(...(cards.length ? tiles(true) : [none]));
      this.#tiled.replaceChildren(...tiles(false));
    });
    const bar = document.querySelector(`#gallery [data-result="${transfer?.obstacle}"] progress`);
    if (transfer && bar instanceof HTMLProgressElement) {
      bar.value = transfer.parts.length / transfer.chunks;
    }
  }

  /**
   * @param {import("./state.js").State} state
   * @param {number} id
   * @param {string | undefined} url
   * @param {boolean} opens whether a tap shows the photograph in full
   */
  #tile({ task, results, misses }, id, url, opens) {
    const [kind, result, miss] = [
      task === 2 ? "Arrow" : "Obstacle",
      results.get(id),
      misses.get(id),
    ];
    const tile = html("figure", miss === undefined ? "" : "missed");
    const frame = html(url && opens ? "button" : "div", "frame");
    tile.dataset.result = `${id}`;
    if (miss !== undefined) {
      frame.append(sentence(miss));
    } else if (url) {
      const picture = { src: url, alt: `The photograph of obstacle ${id}` };
      frame.append(Object.assign(html("img"), picture));
      if (opens) frame.onclick = () => this.#open(picture);
    } else if (result) {
      frame.append(url === "" ? "no photograph" : html("progress"));
    }
    const [caption, title] = [html("figcaption"), html("span", "title")];
    title.append(html("span", "spare", `${kind} `), `${id}`);
    const reading = html(
      "b",
      "",
      miss !== undefined ? "Missed" : result ? `id ${result.symbol}` : "–",
    );
    if (result?.name && miss === undefined)
      reading.append(html("span", "spare", ` · ${result.name}`));
    caption.append(title, reading);
    tile.append(frame, caption);
    return tile;
  }

  /** @param {{src: string, alt: string}} picture */
  #open(picture) {
    Object.assign(find("#viewer img", HTMLImageElement), picture);
    this.#viewer.hidden = false;
  }
}
