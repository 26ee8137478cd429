/** Line drawings on a grid of 24. They are decoration: words stand beside each. */

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 1 0 0-18";
const OUTLINES = {
  live: "M12 21s7-6.5 7-11a7 7 0 0 0-14 0c0 4.5 7 11 7 11zM12 8a2 2 0 1 0 0 4a2 2 0 1 0 0-4",
  alarms: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4",
  traffic: "M8 19V5M4 9l4-4 4 4M16 5v14M12 15l4 4 4-4",
  maps: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
  connect: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  people: "M12 4a4 4 0 1 0 0 8a4 4 0 1 0 0-8M4 21a8 6 0 0 1 16 0",
  rounds: "M7 21V3l11 4.5L7 12M4 21h8",
  zones: "M4 8l9-4 7 6-3 10-11-2zM9 13l5-4M11 16l5-4",
  report: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  audit: "M6 3h12v18H6zM9 8h6M9 12h6M9 16h3",
  home: "M3 12l9-8 9 8M6 10v10h12V10",
  charger: "M13 3L5 14h6l-1 7 9-11h-6z",
  message: "M4 5h16v11H10l-4 4v-4H4z",
  sound: "M3 9h4l5-4v14l-5-4H3zM16 9a4 4 0 0 1 0 6M18 6a8 8 0 0 1 0 12",
  muted: "M3 9h4l5-4v14l-5-4H3zM16 9l5 6M21 9l-5 6",
  stop: "M8 3h8l5 5v8l-5 5H8l-5-5V8zM8 12h8",
  warning: "M12 4l10 17H2zM12 10v5M12 18v.1",
  info: `${RING}M12 11v5M12 8v.1`,
  check: "M5 13l4 4 10-10",
  clock: `${RING}M12 7v5l3 2`,
  play: "M7 5l12 7-12 7z",
  pause: "M8 5v14M16 5v14",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  back: "M15 5l-7 7 7 7",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  redo: "M16 5l4 4-4 4M20 9H10a5 5 0 0 0 0 10h3",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
};

/** @typedef {keyof typeof OUTLINES} IconName */

/** @param {IconName} name */
export function icon(name) {
  return drawing("icon", "0 0 24 24", [{ d: OUTLINES[name] }]);
}

/**
 * @param {string} className
 * @param {string} viewBox
 * @param {Record<string, string>[]} paths The attributes of each.
 */
export function drawing(className, viewBox, paths) {
  const svg = svgElement("svg", { class: className, viewBox, "aria-hidden": "true" });
  svg.append(...paths.map((attributes) => svgElement("path", attributes)));
  return svg;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
