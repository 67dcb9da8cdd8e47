import type { ChartName } from "../../../machines/chart.ts";
import { storedSegments } from "../../journal/prune.ts";
import { type Journals, listSegments, readSegment, SESSIONS, sessionFolder } from "../../journal/segments.ts";
import { messageOf, oneLine } from "../../safety/text.ts";
import { createPause } from "../../store/async.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { begins, type Episode, episodesOf, latest } from "./episodes.ts";
import { replaySegment, type Trace } from "./steps.ts";

/** Twice what pruning leaves. A cloned project's journals could be of any size. */
const MAX_BYTES = 64 * 1024 * 1024;
const LISTED_SESSIONS = 5;

/** A trace with its episodes, in the order in which they are shown. */
export type TracePage = Trace & { episodes: Episode[] };

/** The session whose id is, begins or ends with `word`; without one, the session that was written last. */
export async function findSession(folder: StateFolder, word: string | undefined): Promise<string> {
  const sessions = [...new Set((await storedSegments(folder)).reverse().map(({ session }) => oneLine(session)))];
  const [latest] = sessions;
  if (latest === undefined)
    throw new Error(`there is no journal in ${folder.path(SESSIONS)}: send a prompt in pi first`);
  if (word === undefined || sessions.includes(word)) return word ?? latest;
  const matches = sessions.filter((id) => id.startsWith(word) || id.endsWith(word));
  if (matches[0] && matches.length === 1) return matches[0];
  const named = (matches.length > 0 ? matches : sessions).slice(0, LISTED_SESSIONS).join(", ");
  throw new Error(`${matches.length > 0 ? "more than one" : "no"} session matches "${word}". The latest: ${named}`);
}

export interface TraceOptions {
  /** Without a session, the reseed chart is traced in all of them, since the seed is the project's. */
  session?: string;
  chart?: ChartName;
  /** With a limit, the latest records come first, and older segments are left unread. */
  limit?: number;
  signal?: AbortSignal;
}

/** Reads from the latest segment back, and lets the event loop run throughout. */
export async function loadTrace(journals: Journals, options: TraceOptions): Promise<TracePage> {
  const { folder } = journals;
  const { session, chart = session ? undefined : "reseed", limit, signal } = options;
  const places = session
    ? (await listSegments(folder, session)).map((name) => ({ session, name, modified: -Infinity }))
    : await storedSegments(folder);
  const trace: Trace = { steps: [], problems: [] };
  const pause = createPause(signal);
  let bytes = 0;
  for (const place of places.toReversed()) {
    await pause();
    // The seeder's trace always reaches back to its latest run.
    const later = trace.steps.filter(({ at }) => at > place.modified);
    if (limit && later.length > limit && (session || later.some((step) => begins(step, "reseed")))) break;
    const path = `${sessionFolder(place.session)}/${place.name}`;
    try {
      bytes += (await folder.size(path)) ?? 0;
      if (bytes > MAX_BYTES) throw new Error(`only the latest ${MAX_BYTES / 1024 / 1024} MB of journals are traced`);
      // Most segments have no record of the seeder, and are not worth parsing for it.
      if (!session && !(await folder.read(path, MAX_BYTES))?.includes('"reseed",')) continue;
      const segment = await readSegment(journals, place.session, place.name);
      const { steps, problems } = await replaySegment(place.session, segment, chart, pause);
      trace.steps = steps.concat(trace.steps);
      trace.problems.push(...problems.map((problem) => `${path}: ${problem}`));
    } catch (error) {
      trace.problems.push(`${path} cannot be read: ${messageOf(error)}`);
    }
  }
  const episodes = episodesOf(trace.steps, chart === "reseed" ? chart : "suggestion");
  return { ...trace, episodes: limit ? latest(episodes, limit) : episodes };
}
