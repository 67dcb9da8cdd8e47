import type { ChartName } from "../../../machines/chart.ts";
import { type StoredSegment, storedSegments } from "../../journal/prune.ts";
import {
  type Journals,
  listSegments,
  readSegment,
  SESSIONS,
  type Segment,
  sessionFolder,
} from "../../journal/segments.ts";
import { messageOf, oneLine } from "../../safety/text.ts";
import { createPause } from "../../store/async.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { begins } from "./episodes.ts";
import { checkpointProblems, replaySegment, type Step } from "./steps.ts";

/** Twice what pruning leaves. A cloned project's journals could be of any size. */
const MAX_BYTES = 64 * 1024 * 1024;
const LISTED_SESSIONS = 5;

export interface Trace {
  /** Oldest first within a session. */
  steps: Step[];
  /** What could not be read or replayed, as plain text. */
  problems: string[];
}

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

interface ReadOptions {
  chart?: ChartName;
  /** Older segments are left unread once this many records are known to be later than they. */
  enough?: number;
  signal?: AbortSignal;
}

/** A session's records, of one chart or all. */
export async function sessionTrace(journals: Journals, session: string, options: ReadOptions = {}): Promise<Trace> {
  const places = (await listSegments(journals.folder, session)).map((name) => ({ session, name }));
  return readTrace(journals, places, options, (steps) => steps.length > (options.enough ?? Infinity));
}

/** The reseed chart's records in every session, since the seed is the project's. They reach back to the latest run. */
export async function seedTrace(journals: Journals, options: ReadOptions = {}): Promise<Trace> {
  const places = (await storedSegments(journals.folder)).map((place) => ({ ...place, needs: '"reseed",' }));
  return readTrace(journals, places, { ...options, chart: "reseed" }, (steps, { modified }) => {
    const later = steps.filter(({ at }) => at > modified);
    return later.length > (options.enough ?? Infinity) && later.some((step) => begins(step, "reseed"));
  });
}

/** A segment that lacks the text it `needs` is not worth parsing. */
type Place = Pick<StoredSegment, "session" | "name"> & { needs?: string };

/** Reads from the last place to the first, and lets the event loop run throughout. */
async function readTrace<P extends Place>(
  journals: Journals,
  places: P[],
  { chart, signal }: ReadOptions,
  isEnough: (steps: Step[], next: P) => boolean,
): Promise<Trace> {
  const { folder } = journals;
  const trace: Trace = { steps: [], problems: [] };
  const pause = createPause(signal);
  let bytes = 0;
  let later: { session: string; segment: Segment } | undefined;
  for (const place of places.toReversed()) {
    const { session, name, needs } = place;
    await pause();
    if (isEnough(trace.steps, place)) break;
    if (bytes > MAX_BYTES) {
      trace.problems.push(`journals older than the latest ${MAX_BYTES / 1024 / 1024} MB were not read`);
      break;
    }
    const path = `${sessionFolder(session)}/${name}`;
    try {
      bytes += (await folder.size(path)) ?? 0;
      if (needs && !(await folder.read(path, MAX_BYTES))?.includes(needs)) continue;
      const segment = await readSegment(journals, session, name);
      await pause();
      const replayed = await replaySegment(session, segment, chart, pause);
      const mismatches = later?.session === session ? checkpointProblems(segment, replayed, later.segment) : [];
      trace.steps = replayed.steps.concat(trace.steps);
      trace.problems.push(...[...replayed.problems, ...mismatches].map((problem) => `${path}: ${problem}`));
      later = { session, segment };
    } catch (error) {
      trace.problems.push(`${path} cannot be read: ${messageOf(error)}`);
    }
  }
  return trace;
}
