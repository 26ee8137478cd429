/** Asks before a version is put to use, with what that would do, and publishes it. */

import { ApiError, get, getAll, post } from "../lib/api.js";
import { moment } from "../lib/clock.js";
import { ask, notify } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { SLOW_WORK } from "./checks.js";
import { differences } from "./differences.js";
import { fromSite } from "./plan.js";

/** @import { Page } from "../lib/types.js" */
/** @import { Problem } from "./checks.js" */
/** @import { Version } from "./versions.js" */

const ADOPTION = "Each cart takes it between two holes, or when it stands outside one.";
const NAMED = 3;
const HANG_UP_MS = 500;

/**
 * Whether the version is in use in the end.
 * @param {Page} page
 * @param {number} version
 * @param {{ title: string, yes: string }} words
 * @param {(problems: Problem[]) => void} [refused]
 */
export async function publish(page, version, { title, yes }, refused) {
  const { api, signal } = page;
  /** @type {[Version[], { warnings: string[] }]} */
  const [versions, { warnings }] = await Promise.all([
    getAll(`${api}/maps`, { signal }),
    get(`${api}/maps/${version}/warnings`, { signal }),
  ]);
  const inUse = versions.find((each) => each.in_use);
  const body = [
    h("p", null, ADOPTION),
    inUse && (await compared(page, version, inUse, versions)),
    warnings.map((warning) => h("p.note", null, warning)),
  ].flat();

  const cancel = new AbortController();
  let sending = false;
  const submit = async () => {
    const query = { replaces: inUse?.version ?? 0 };
    const options = { ...SLOW_WORK, query, hangUp: cancel.signal };
    sending = true;
    try {
      await post(`${api}/maps/${version}/publish`, undefined, options);
    } catch (error) {
      if (error instanceof ApiError && error.body.problems) refused?.(error.body.problems);
      throw error;
    } finally {
      sending = false;
    }
  };
  if (await ask({ title, body, yes, submit })) {
    notify(`Version ${version} is in use.`);
    return true;
  }
  if (!sending) return false;
  cancel.abort();
  return wasTooLate(api, version);
}

/** @type {(page: Page, version: number, inUse: Version, versions: Version[]) => Promise<HTMLElement>} */
async function compared({ api, signal }, version, inUse, versions) {
  const [now, next] = await Promise.all(
    [inUse.version, version].map((each) => get(`${api}/maps/${each}`, { signal })),
  );
  const changes = differences(fromSite(now), fromSite(next));
  const wasInUse = (/** @type {number} */ number) =>
    versions.some((it) => it.version === number && (it.in_use || it.published_ms !== null));
  const began = next.based_on ?? version;
  const missed =
    !wasInUse(version) && began !== inUse.version && (wasInUse(began) || began < inUse.version);
  const between = versions
    .filter((each) => each.in_use || (each.published_ms !== null && each.version > began))
    .slice(0, NAMED)
    .map((each) => `version ${each.version} (${each.created_by}, ${moment(each.created_ms)})`);
  const start = began ? `version ${began}` : "nothing";
  const warning = `This map began from ${start}. Published since, and not in it: ${between.join(", ")}.`;
  const lead = [missed && warning, `Against version ${inUse.version}, which is in use:`];
  const lines = changes.length ? changes : ["It changes no course, hole, zone, stop or area."];
  return h(
    missed ? "div.note.stack" : "div.stack",
    null,
    [...lead, ...lines].map((line) => line && h("p", null, line)),
  );
}

/**
 * The server gives up when the connection closes, unless the check had just passed.
 * @type {(api: string, version: number) => Promise<boolean>}
 */
async function wasTooLate(api, version) {
  await new Promise((resolve) => setTimeout(resolve, HANG_UP_MS));
  const late = (await getAll(`${api}/maps`)).some((it) => it.in_use && it.version === version);
  if (late) notify(`Too late to cancel: version ${version} is in use. You can roll back.`, "bad");
  else notify(`Cancelled. Version ${version} is not in use.`, "wait");
  return late;
}
