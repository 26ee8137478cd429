/** The forms that let a person in. */

import { ApiError, post, renewLogin } from "../lib/api.js";
import { ask, form, notify } from "../lib/dialogs.js";
import { field, fill, h } from "../lib/dom.js";
import { nameField, newPasswordField } from "./account_fields.js";

/** @param {string} [name] */
function loginFields(name) {
  const who = h("input", {
    required: true,
    autocomplete: "username",
    autocapitalize: "none",
    value: name,
  });
  const password = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const send = () => post("/api/login", { name: who.value.trim(), password: password.value });
  return { fields: [field("Name", who), field("Password", password)], send };
}

/**
 * @param {string} title
 * @param {string} words
 * @param {HTMLFormElement} entry
 */
function gate(title, words, entry) {
  const brand = h("div.brand", null, h("img", { src: "/web/icon.svg", alt: "" }), "Paddock");
  const card = h("div.card.stack", null, h("h1", null, title), h("p.muted", null, words), entry);
  fill(document.body, h("main.gate", null, brand, card));
  entry.querySelector("input")?.focus();
}

export function logIn() {
  const { fields, send } = loginFields();
  return new Promise((resolve) => {
    const entry = form(() => send().then(resolve), fields, [h("button.primary", null, "Log in")]);
    gate("Log in", "Your administrator gives out names and passwords.", entry);
  });
}

/** @param {string} token The secret of the link that the server printed. */
export function setUp(token) {
  const name = nameField();
  const password = newPasswordField("Password");
  const again = h("input", { type: "password", required: true, autocomplete: "new-password" });
  const fields = [name.element, password.element, field("The same again", again)];
  const send = async () => {
    if (again.value !== password.input.value) {
      throw new ApiError(422, { detail: "the two passwords differ" });
    }
    await post("/api/setup", { name: name.input.value.trim(), password: again.value }, { token });
  };
  return new Promise((resolve) => {
    const buttons = [
      h("a", { href: "/" }, "Log in instead"),
      h("button.primary", null, "Create account"),
    ];
    const words = "Create the first administrator. You can add everybody else afterwards.";
    gate(
      "Welcome",
      words,
      form(() => send().then(resolve), fields, buttons),
    );
  });
}

/** @type {AbortController | undefined} */
let asking;

/**
 * Over the view, so that unsaved work and a stop that waits are kept.
 * @param {string} name
 */
export async function logInAgain(name) {
  if (asking) return;
  asking = new AbortController();
  const { fields, send } = loginFields(name);
  const body = [h("p", null, "Nothing here is live until you log in again."), ...fields];
  const until = asking.signal;
  await ask({ title: "Your login has ended", body, yes: "Log in", no: null, submit: send, until });
  asking = undefined;
}

/** The login holds after all, such as when another tab has renewed it. */
export function stopAskingForLogin() {
  asking?.abort();
}

export async function logOut() {
  await post("/api/logout");
  location.replace("/");
}

export async function changePassword() {
  const old = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const fresh = newPasswordField("New password");
  const changed = await ask({
    title: "Change your password",
    body: [field("Old password", old), fresh.element],
    yes: "Change password",
    submit: () => renewLogin("/api/me/password", { old: old.value, new: fresh.input.value }),
  });
  if (changed) notify("Your password is changed, and your other logins have ended.");
}
