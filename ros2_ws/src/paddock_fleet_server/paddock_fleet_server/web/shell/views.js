/** The console's views. Each is loaded when it is first opened, and exports `show(root, page)`. */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {string} module
 * @property {import("../lib/types.js").Role} role The least that opens it.
 * @property {import("../lib/icons.js").IconName} [icon] Without one it is not in the menu.
 * @property {string} [under] The menu's entry that stands for it.
 */

/** @type {Map<string, View>} */
export const VIEWS = new Map([
  ["live", { title: "Live", module: "../views/live.js", role: "viewer", icon: "live" }],
  ["carts", { title: "Cart", module: "../views/cart.js", role: "viewer", under: "live" }],
  ["rounds", { title: "Rounds", module: "../day/rounds.js", role: "viewer", icon: "rounds" }],
  ["zones", { title: "Zones", module: "../day/zones.js", role: "viewer", icon: "zones" }],
  ["alarms", { title: "Alarms", module: "../views/alarms.js", role: "viewer", icon: "alarms" }],
  ["report", { title: "Report", module: "../day/report.js", role: "viewer", icon: "report" }],
  ["traffic", { title: "Traffic", module: "../views/traffic.js", role: "viewer", icon: "traffic" }],
  ["maps", { title: "Maps", module: "../maps/view.js", role: "viewer", icon: "maps" }],
  [
    "connect",
    { title: "Connect", module: "../views/connect.js", role: "administrator", icon: "connect" },
  ],
  [
    "people",
    { title: "People", module: "../views/people.js", role: "administrator", icon: "people" },
  ],
  ["audit", { title: "Audit", module: "../views/audit.js", role: "administrator", icon: "audit" }],
]);
