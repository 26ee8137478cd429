/** Receives photographs in chunks, and checks their order, length and CRC. */

/**
 * @typedef {object} Transfer
 * @property {string} name run and obstacle, as the replies give them
 * @property {string} announcement
 * @property {number} obstacle
 * @property {number} symbol
 * @property {number} bytes
 * @property {number} chunks
 * @property {number} crc
 * @property {string[]} parts
 */

const MAX_BYTES = 20_000_000;
const MAX_KEPT = 16;
const ANNOUNCEMENT = /^T1_RESULT,(\d+,(\d+)),(\d+),(\d+),(\d+),([0-9a-f]{1,8})$/;
const CHUNK = /^T1_PHOTO,(\d+,\d+),(\d+),(.*)$/;
const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  return ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8), ~0) >>> 0;
}

export class Photographs {
  /** @type {Map<number, string>} each obstacle's URL; empty where the car has no photograph */
  urls = new Map();
  /** @type {Transfer | null} */
  transfer = null;
  /** @type {Map<string, string>} by announcement, so that a reconnection fetches nothing twice */
  #kept = new Map();
  #send;
  #show;

  /**
   * @param {(line: string) => void} send
   * @param {(obstacle: number, symbol: number) => boolean} show draws a result now, if it can
   */
  constructor(send, show) {
    this.#send = send;
    this.#show = show;
  }

  /** @param {string} line A line that is too damaged to be known is sent again by the car. */
  hear(line) {
    const [announced, chunk] = [ANNOUNCEMENT.exec(line), CHUNK.exec(line)];
    if (line === "CLEAR") {
      this.urls.clear();
      this.transfer = null;
    } else if (line.startsWith("FORGET,")) {
      this.urls.delete(Number(line.split(",")[1]));
    } else if (announced) {
      const [obstacle, symbol, bytes, chunks] = announced.slice(2, 6).map(Number);
      const [name, crc] = [announced[1], Number.parseInt(announced[6], 16)];
      this.#begin({ name, announcement: line, obstacle, symbol, bytes, chunks, crc, parts: [] });
    } else if (chunk && chunk[1] === this.transfer?.name) {
      this.#add(this.transfer, Number(chunk[2]), chunk[3]);
    }
  }

  /** @param {Transfer} transfer */
  #begin(transfer) {
    const kept = this.#kept.get(transfer.announcement);
    this.transfer = transfer;
    if (kept !== undefined) this.#accept(transfer, kept);
    else if (transfer.bytes > MAX_BYTES || transfer.chunks > transfer.bytes) this.transfer = null;
    else this.#goOn(transfer);
  }

  /** @param {Transfer} transfer @param {number} index @param {string} base64 */
  #add(transfer, index, base64) {
    try {
      if (index !== transfer.parts.length) throw new RangeError("a chunk is out of order");
      transfer.parts.push(atob(base64));
    } catch {
      this.#reject(transfer);
      return;
    }
    this.#goOn(transfer);
  }

  /** @param {Transfer} transfer */
  #goOn(transfer) {
    if (transfer.parts.length < transfer.chunks) {
      this.#send(`T1_GOT,${transfer.name},${transfer.parts.length}`);
      return;
    }
    const jpeg = Uint8Array.from(transfer.parts.join(""), (letter) => letter.charCodeAt(0));
    if (jpeg.length !== transfer.bytes || crc32(jpeg) !== transfer.crc) {
      this.#reject(transfer);
      return;
    }
    const url = jpeg.length ? URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" })) : "";
    this.#kept.set(transfer.announcement, url);
    for (const [announcement, old] of [...this.#kept].slice(0, -MAX_KEPT)) {
      URL.revokeObjectURL(old);
      this.#kept.delete(announcement);
    }
    this.#accept(transfer, url);
  }

  /** @param {Transfer} transfer @param {string} url */
  #accept(transfer, url) {
    this.transfer = null;
    this.urls.set(transfer.obstacle, url);
    const drawn = this.#show(transfer.obstacle, transfer.symbol);
    if (drawn) this.#send(`T1_ACK,${transfer.name}`);
  }

  /** @param {Transfer} transfer */
  #reject(transfer) {
    this.transfer = null;
    this.#send(`T1_RESEND,${transfer.name}`);
  }
}
