/** Starts the console: the first administrator's link, or the login, and then the views. */

import { ApiError, pause, session } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { Access } from "./access.js";
import { logIn, logInAgain, setUp } from "./login.js";
import { route } from "./router.js";

const RETRY_MS = 1000;

async function enter() {
  for (;;) {
    try {
      return await Access.ask();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 401) {
        await logIn();
      } else {
        fill(document.body, h("p.empty", { role: "alert" }, `${error.message} Trying again…`));
        await pause(RETRY_MS);
      }
    }
  }
}

const invitation = () => new URLSearchParams(location.hash.slice(1)).get("setup");
// A link pasted into a tab that shows the login changes only the fragment.
addEventListener("hashchange", () => invitation() && location.reload());
const secret = invitation();
if (secret) {
  history.replaceState(null, "", "/");
  await setUp(secret);
}
const access = await enter();
session.addEventListener("logged-out", () => logInAgain(access.me.name));
route(access);
