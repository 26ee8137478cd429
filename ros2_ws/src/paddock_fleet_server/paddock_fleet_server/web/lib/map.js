/** The Leaflet map, and a facility's courses on it. Leaflet reads a string as markup: give it elements. */

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Site, SiteFeature, Tiles } from "./types.js" */

/** How each kind of feature is drawn, from the bottom up. */
export const STYLES = {
  area: { color: "#a9c49a", weight: 1, fillColor: "#d6e6c8", fillOpacity: 0.7 },
  hole: { color: "#bcd9a8", weight: 30, opacity: 0.9 },
  course: { color: "#8d9a88", weight: 9 },
  speed_zone: { color: "#e9b44c", weight: 6, lineCap: /** @type {const} */ ("butt") },
  waiting_zone: {
    color: "#3d7ab8",
    weight: 6,
    dashArray: "3 3",
    lineCap: /** @type {const} */ ("butt"),
  },
};
/** From further out, a whole club's small labels would hide its roads. */
const [FAR_ZOOM, VERY_FAR_ZOOM] = [17, 14.6];
const ROAD = { color: "#fdfcf7", weight: 6 };

/**
 * A map that fills `element` and follows its size.
 * @param {HTMLElement} element
 * @param {{ tiles?: Tiles | null, signal?: AbortSignal, options?: L.MapOptions }} setup
 */
export function baseMap(element, { tiles, signal, options }) {
  element.classList.add("map");
  const map = L.map(element, {
    attributionControl: false,
    zoomAnimation: false,
    zoomSnap: 0.25,
    maxZoom: 22,
    ...options,
  }).setView([0, 0], 2);
  L.control.scale({ imperial: false, position: "bottomright" }).addTo(map);
  if (tiles) {
    L.tileLayer(tiles.url, { maxZoom: 22, maxNativeZoom: 19 }).addTo(map);
    if (tiles.credit) addControl(map, "bottomright", h("div.credit", null, tiles.credit));
  }
  map.on("zoomend", () => {
    element.classList.toggle("far", map.getZoom() < FAR_ZOOM);
    element.classList.toggle("very-far", map.getZoom() < VERY_FAR_ZOOM);
  });
  const sizes = new ResizeObserver(() => map.invalidateSize());
  sizes.observe(element);
  signal?.addEventListener("abort", () => {
    sizes.disconnect();
    map.remove();
  });
  return map;
}

/**
 * @param {L.Map} map
 * @param {L.ControlPosition} position
 * @param {HTMLElement} element
 */
export function addControl(map, position, element) {
  const control = new L.Control({ position });
  control.onAdd = () => element;
  L.DomEvent.disableClickPropagation(element);
  control.addTo(map);
}

/**
 * A button under the zoom buttons.
 * @param {L.Map} map
 * @param {string} label
 * @param {() => void} onclick
 */
export function addFitButton(map, label, onclick) {
  const button = h("button.on-map", { "aria-label": label, title: label, onclick }, icon("fit"));
  addControl(map, "topleft", button);
}

/**
 * @param {L.Map} map
 * @param {L.LatLngBounds} bounds Nothing happens if they are empty.
 */
export function fit(map, bounds) {
  map.invalidateSize();
  const { x, y } = map.getSize();
  const padding = L.point(Math.min(48, x / 12), Math.min(48, y / 12));
  if (bounds.isValid()) map.fitBounds(bounds, { padding, maxZoom: 19, animate: false });
}

/**
 * Courses, holes, zones, areas, stops and chargers. Nothing in it takes clicks.
 * @param {Site} site
 */
export function siteLayer(site) {
  const group = L.featureGroup();
  /** @param {string} kind */
  const all = (kind) =>
    site.features.filter((each) => each.properties?.kind === kind && each.geometry);
  /** @type {(kind: string, look: L.PolylineOptions) => void} */
  const draw = (kind, look) => {
    const style = { smoothFactor: 0.3, ...look };
    const features = /** @type {any} */ (all(kind));
    group.addLayer(L.geoJSON(features, { style, interactive: false }));
  };
  for (const [kind, style] of Object.entries(STYLES)) {
    draw(kind, style);
    if (kind === "course") draw(kind, ROAD);
  }
  /** @type {(kind: string, part: number, words: (of: Record<string, any>) => string) => void} */
  const name = (kind, part, words) => {
    for (const feature of all(kind)) {
      const place = placeAlong(feature, part);
      if (place) group.addLayer(label(place, words(feature.properties), kind));
    }
  };
  name("hole", 0.5, (hole) => String(hole.number));
  name("speed_zone", 0.5, (zone) => String(zone.limit_kmh));
  name("waiting_zone", 0.5, () => "Wait");
  const played = new Set(all("hole").map((hole) => hole.properties.course));
  for (const feature of all("course")) {
    const [place, { name }] = [placeAlong(feature, 0.45), feature.properties];
    const look = played.size && !played.has(name) ? "course.road" : "course";
    if (place) group.addLayer(label(place, name, look));
  }
  for (const feature of [...all("stop"), ...all("charger")]) {
    const [place, { kind, name }] = [placeAlong(feature, 0), feature.properties];
    const sign = kind === "charger" ? "charger" : isHome(feature.properties) ? "home" : undefined;
    const words = name ?? { charger: "Charger", home: "Home", stop: "Stop" }[sign ?? "stop"];
    if (place) group.addLayer(label(place, words, sign ?? kind, sign));
  }
  return group;
}

/**
 * A GIS writes a flag in any of these ways, and the server takes them all.
 * @param {Record<string, any>} stop
 */
export const isHome = (stop) => ["true", "yes", "1"].includes(String(stop.home).toLowerCase());

/**
 * Words at a place.
 * @param {L.LatLngExpression} place
 * @param {string} text
 * @param {string} kind A class for its look.
 * @param {import("./icons.js").IconName} [sign]
 */
export function label(place, text, kind, sign) {
  const html = h(`span.map-label.${kind}`, null, sign && icon(sign), h("span", null, text));
  const badge = L.divIcon({ html, className: "", iconSize: [0, 0] });
  return L.marker(place, { icon: badge, interactive: false, keyboard: false });
}

/**
 * @param {SiteFeature} feature
 * @param {number} part Of a line's length.
 */
function placeAlong({ geometry }, part) {
  if (geometry.type === "Point") return L.GeoJSON.coordsToLatLng(geometry.coordinates);
  if (geometry.type !== "LineString") return null;
  /** @type {L.LatLng[]} */
  const points = L.GeoJSON.coordsToLatLngs(geometry.coordinates);
  const steps = points.slice(1).map((point, index) => point.distanceTo(points[index]));
  let left = part * steps.reduce((sum, step) => sum + step, 0);
  for (const [index, step] of steps.entries()) {
    if (left < step) {
      const [from, to, share] = [points[index], points[index + 1], left / step];
      return L.latLng(
        from.lat + share * (to.lat - from.lat),
        from.lng + share * (to.lng - from.lng),
      );
    }
    left -= step;
  }
  return points[0] ?? null;
}
