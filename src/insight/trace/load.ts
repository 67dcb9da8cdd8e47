import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { ChartName } from "../../../machines/chart.ts";
import { type StoredSegment, storedSegments } from "../../journal/prune.ts";
import { listSegments, readSegment, SESSIONS, type Segment, sessionFolder } from "../../journal/segments.ts";
import { messageOf, oneLine } from "../../safety/text.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { type Entry, handoverProblems, replaySegment } from "./replayed.ts";

/** Twice what pruning leaves. A cloned project's journals could be of any size. */
const MAX_BYTES = 64 * 1024 * 1024;
const LISTED_SESSIONS = 5;

export interface Trace {
  /** Oldest first within a session. */
  entries: Entry[];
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

/** A session's records, of one chart or all. Older segments are left unread once there are `enough`. */
export async function sessionTrace(
  folder: StateFolder,
  session: string,
  { chart, enough = Infinity }: { chart?: ChartName; enough?: number } = {},
): Promise<Trace> {
  const places = (await listSegments(folder, session)).map((name) => ({ session, name }));
  return readTrace(folder, places, { chart, enough });
}

/** The reseed chart's records in every session: the seed is the project's, whichever session wrote it. */
export async function seedTrace(folder: StateFolder, current: string): Promise<Trace> {
  const places = (await storedSegments(folder)).map((place) => ({
    ...place,
    needs: place.session === current ? undefined : '"reseed",',
  }));
  return readTrace(folder, places, { chart: "reseed", enough: Infinity });
}

/** A segment that lacks the text it `needs` is not worth parsing. */
type Place = Pick<StoredSegment, "session" | "name"> & { needs?: string };

async function readTrace(
  folder: StateFolder,
  places: Place[],
  { chart, enough }: { chart: ChartName | undefined; enough: number },
): Promise<Trace> {
  const trace: Trace = { entries: [], problems: [] };
  let bytes = 0;
  let later: { session: string; segment: Segment } | undefined;
  for (const { session, name, needs } of places.toReversed()) {
    if (trace.entries.length > enough) break;
    if (bytes > MAX_BYTES) {
      trace.problems.push(`journals older than the latest ${MAX_BYTES / 1024 / 1024} MB were not read`);
      break;
    }
    const path = `${sessionFolder(session)}/${name}`;
    try {
      bytes += (await folder.size(path)) ?? 0;
      if (needs && !(await folder.read(path, MAX_BYTES))?.includes(needs)) continue;
      const segment = await readSegment(folder, session, name);
      await yieldToEventLoop();
      const replayed = await replaySegment(session, segment, chart);
      const handover = later?.session === session ? handoverProblems(segment, replayed, later.segment) : [];
      trace.entries = replayed.entries.concat(trace.entries);
      trace.problems.push(...[...replayed.problems, ...handover].map((problem) => `${path}: ${problem}`));
      later = { session, segment };
    } catch (error) {
      trace.problems.push(`${path} cannot be read: ${messageOf(error)}`);
    }
  }
  return trace;
}
