/** The shapes of what the server sends, and of what a view is given. */

/**
 * @typedef {"viewer" | "operator" | "administrator"} Role
 * @typedef {{ url: string, credit: string }} Tiles
 * @typedef {{ name: string, roles: Record<string, Role>, tiles: Tiles | null }} Me
 * @typedef {{ state: string, by: string, reason?: string }} Outcome
 */

/**
 * A cart in the feed. What is missing is unknown, or false.
 * @typedef {object} CartSummary
 * @property {string} id
 * @property {"retired" | "moving_under_stop" | "stop_refused" | "stop_unconfirmed"
 *   | "never_connected" | "offline" | "braking" | "driving" | "resuming" | "stopped" | "halted"
 *   | "no_position" | "speed_unknown" | "standing"} state
 * @property {string | null} [dialect]
 * @property {boolean} [online]
 * @property {boolean} [stale]
 * @property {number} [age_s]
 * @property {number} [lat]
 * @property {number} [lon]
 * @property {number} [heading_deg]
 * @property {number} [speed_mps]
 * @property {string} [course]
 * @property {number} [hole]
 * @property {number} [battery_pct]
 * @property {"ahead" | "none"} [headway]
 * @property {string} [leader]
 * @property {number} [gap_m]
 * @property {boolean} [moving] It is known to.
 * @property {boolean} [stopped] A stop is in force.
 * @property {boolean} [confirmed] It has answered that stop, and does not move.
 * @property {boolean} [halted] A stop of any source holds it, by its own account.
 * @property {boolean} [held] Confirmed or halted, and not in doubt.
 * @property {Outcome} [stop]
 * @property {Outcome} [resume]
 * @property {number} [alarms]
 * @property {"driving" | "waiting" | "paused" | "queueing" | "home" | "charging" | "stuck"
 *   | "suspended" | "idle"} [activity]
 * @property {boolean} [paused] By its own account.
 * @property {boolean} [needs_resume]
 * @property {boolean} [stop_unknown] It cannot say whether a stop holds it, and has had no resume.
 * @property {"closed" | "reopened"} [road] It has halted for a closed road.
 * @property {string} [round] The id of the one under way, or else of its next.
 * @property {string} [round_state]
 * @property {number} [start_ms]
 * @property {number} [holes_done]
 * @property {number} [holes]
 * @property {string} [waits_for]
 * @property {number} [behind_s]
 * @property {boolean} [behind] By more than the facility allows.
 */

/**
 * @typedef {{ id: string, kind: "slow" | "closed", name?: string, polygon: number[][],
 *   limit_kmh?: number, until_ms: number, created_by: string }} Zone
 * @typedef {{ id: string, cart?: string | null, text: string,
 *   severity: "info" | "warning" | "critical", until_ms: number }} Message
 * @typedef {{ id: string, cart: string, courses: string[], start_ms: number, state: string,
 *   reason: string | null, started_ms: number | null, ended_ms: number | null, distance_m: number,
 *   suspended: boolean | null, waits_for: string | null, course: string | null,
 *   hole: number | null, holes_done: number | null, holes: number | null,
 *   behind_s: number | null, behind: boolean | null, left_m: number | null }} Round
 */

/**
 * @typedef {object} Overview
 * @property {{ broker: boolean, database: boolean }} server
 * @property {number | null} map_version
 * @property {{ open: number, new: number, critical: number }} alarms
 * @property {CartSummary[]} carts
 * @property {number} now_ms
 * @property {string} time_zone
 * @property {Zone[]} [zones]
 * @property {string[]} [cannot_obey]
 * @property {string[]} [unconfirmed]
 * @property {Message[]} [messages]
 * @property {string} stop_mark A resume that carries it lifts no stop given since this frame.
 */

/**
 * @typedef {object} Command
 * @property {string} id
 * @property {string} cart
 * @property {string} name
 * @property {Record<string, any>} args
 * @property {string} state
 * @property {string | null} reason
 * @property {string} issued_by
 * @property {number} issued_ms
 */

/**
 * A cart from `GET /carts/{cart}`.
 * @typedef {object} CartView
 * @property {string | null} dialect
 * @property {CartSummary["state"]} state
 * @property {boolean} online
 * @property {number | null} skew_ms
 * @property {number | null} heard_age_s
 * @property {string | null} course
 * @property {Record<string, unknown>} reported
 * @property {Record<string, Record<string, unknown> | undefined>} wanted
 * @property {Record<string, { in_force: boolean, command: Command | null }>} settings
 * @property {Command[]} repeats
 * @property {string[]} can The day's commands that it takes.
 */

/**
 * @typedef {{ id: string, dialect: string | null, credentials: boolean, screen: boolean }} Keys
 * @typedef {{ client_id: string, username: string, password: string, token: string,
 *   server: string }} Credentials
 */

/**
 * @typedef {object} SiteFeature
 * @property {{ type: string, coordinates: any }} geometry
 * @property {Record<string, any>} properties
 * @typedef {{ name: string, features: SiteFeature[] }} Site A map, as GeoJSON.
 */

/**
 * What a view's `show(root, page)` is given.
 * @typedef {object} Page
 * @property {string} facility
 * @property {string[]} facilities All that this person may see.
 * @property {string} api `/api/facilities/NAME`
 * @property {string[]} path What follows the view's name in the address.
 * @property {URLSearchParams} query
 * @property {Me} me
 * @property {(role: Role) => boolean} may At this facility.
 * @property {import("./feed.js").Feed<Overview>} feed
 * @property {import("./stops.js").Stops} stops
 * @property {AbortSignal} signal Ends when the view is left.
 * @property {(...path: string[]) => string} link The address of a view of this facility.
 * @property {(mayLeave: () => boolean | Promise<boolean>) => void} beforeLeave
 */

export {};
