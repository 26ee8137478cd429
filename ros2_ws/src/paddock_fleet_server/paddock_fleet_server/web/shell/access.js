/** Who is logged in and what they may do, which an administrator can change at any time. */

import { ApiError, get, getAll } from "../lib/api.js";

/** @import { Me, Role } from "../lib/types.js" */

const RANKS = ["viewer", "operator", "administrator"];

export class Access {
  /**
   * @param {Me} me
   * @param {{ name: string, time_zone: string }[]} facilities Those at which they have a role.
   */
  constructor(me, facilities) {
    this.me = me;
    this.facilities = facilities.map(({ name }) => name);
    this.timeZones = facilities.map(({ time_zone }) => time_zone);
  }

  /** @param {number} [patienceMs] */
  static async ask(patienceMs) {
    const me = await get("/api/me", { patienceMs });
    return new Access(me, await getAll("/api/facilities", { patienceMs }));
  }

  /** Like `ask`, but quick. Without an answer it is null, and without a login "ended". */
  static async askAgain() {
    try {
      return await Access.ask(1000);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return error.status === 401 ? "ended" : null;
    }
  }

  /** @param {string} facility */
  roleAt(facility) {
    const held = [this.me.roles[facility], this.me.roles["*"]];
    const rank = Math.max(...held.map((each) => RANKS.indexOf(each)));
    return this.facilities.includes(facility) ? RANKS[rank] : undefined;
  }

  /**
   * @param {Role} role
   * @param {string} facility
   */
  may(role, facility) {
    return RANKS.indexOf(this.roleAt(facility) ?? "") >= RANKS.indexOf(role);
  }
}
