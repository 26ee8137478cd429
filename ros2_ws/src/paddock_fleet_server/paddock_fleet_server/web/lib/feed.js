/** A live feed from the server, which notices silence and reconnects by itself. */

const SILENCE_MS = 3000;
const RETRY_MS = 1000;

/** @template Frame */
export class Feed {
  /** @type {Frame | null} The newest frame; null before the first, while `lost` or `barred`. */
  latest = null;
  lost = false;
  /** The server answers, but not to this login. */
  barred = false;
  #events = new EventTarget();
  /** @type {WebSocket | undefined} */
  #socket;
  #timer = 0;
  #wasBarred = false;

  /**
   * @param {string} path
   * @param {{ signal?: AbortSignal, token?: string, refused?: () => void,
   *   admitted?: () => Promise<boolean | null> }} options A browser does not say why a socket
   *   closed. `refused` is then called, and `admitted` is asked whether the login may still have
   *   this feed; null means that the server gave no answer.
   */
  constructor(path, options) {
    this.path = path;
    this.options = options;
    options.signal?.addEventListener("abort", () => this.#hangUp());
    this.#connect();
  }

  /**
   * Calls back now, with each frame, and with null when the server is lost.
   * @param {(frame: Frame | null) => void} callback
   * @param {AbortSignal} [signal]
   */
  watch(callback, signal) {
    this.#events.addEventListener("change", () => callback(this.latest), { signal });
    callback(this.latest);
  }

  #connect() {
    const { token, refused, admitted } = this.options;
    let spoke = false;
    const url = location.origin.replace("http", "ws") + this.path;
    const socket = new WebSocket(url, token ? ["bearer", token] : []);
    socket.onmessage = (message) => {
      this.#after(SILENCE_MS, () => this.#lose());
      spoke = true;
      this.#show(JSON.parse(message.data));
      socket.send("next");
    };
    socket.onclose = async () => {
      refused?.();
      const welcome = await admitted?.();
      if (socket.onclose === null) return; // hung up meanwhile
      if (welcome && (spoke || this.#wasBarred)) this.#reconnect();
      else this.#lose(welcome === false);
    };
    this.#socket = socket;
    this.#after(SILENCE_MS, () => this.#lose());
  }

  #reconnect() {
    this.#wasBarred = false;
    this.#hangUp();
    this.#connect();
  }

  #lose(barred = false) {
    this.#wasBarred = barred;
    this.#hangUp();
    this.#after(RETRY_MS, () => this.#connect());
    if (barred ? !this.barred : !this.lost) this.#show(null, barred);
  }

  #hangUp() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  /** @param {Frame | null} frame */
  #show(frame, barred = false) {
    this.latest = frame;
    this.lost = frame === null && !barred;
    this.barred = barred;
    this.#events.dispatchEvent(new Event("change"));
  }

  /**
   * @param {number} ms
   * @param {() => void} action
   */
  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
