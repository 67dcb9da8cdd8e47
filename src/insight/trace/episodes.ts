import { counted } from "../../safety/format.ts";
import { describeUsage } from "./describe.ts";
import type { Entry } from "./replayed.ts";
import { timeOf, wordsOf } from "./values.ts";

/** A seeder run or a turn, with what followed it. */
export interface Episode {
  entries: Entry[];
  kind: "run" | "turn" | "other";
  /** How many of its first entries a limit hides. */
  hidden: number;
}

/** Cuts each session's entries where a seeder run or a turn begins. Oldest first. */
export function episodesOf(entries: Entry[], by: "reseed" | "suggestion"): Episode[] {
  const episodes: Episode[] = [];
  const open = new Map<string, Episode>();
  for (const entry of entries) {
    const isStart = begins(entry, by);
    let episode = open.get(entry.session);
    if (!episode || isStart) {
      episode = { entries: [], kind: !isStart ? "other" : by === "reseed" ? "run" : "turn", hidden: 0 };
      episodes.push(episode);
      open.set(entry.session, episode);
    }
    episode.entries.push(entry);
  }
  // Runs come from several sessions. Turns keep the journal's order, which a clock that was set back does not change.
  return by === "reseed" ? episodes.sort((a, b) => startOf(a) - startOf(b)) : episodes;
}

/** The episodes that hold the last `limit` entries, newest first. The latest seeder run always leads. */
export function latest(episodes: Episode[], limit: number): Episode[] {
  const run = episodes.findLast(({ kind }) => kind === "run");
  const others = episodes.filter((episode) => episode !== run).reverse();
  const kept: Episode[] = [];
  let room = limit;
  for (const episode of run ? [run, ...others] : others) {
    if (room <= 0) break;
    kept.push({ ...episode, hidden: Math.max(0, episode.entries.length - room) });
    room -= episode.entries.length;
  }
  return kept;
}

/** A run's heading holds its result, so that it is on the first screen however long the run. */
export function headingOf(episode: Episode): { title: string; summary: string } {
  const { day, clock } = timeOf(startOf(episode));
  const { entries, kind } = episode;
  if (kind !== "run") return { title: `${kind === "turn" ? "Turn ended" : "From"} ${day} ${clock}`, summary: "" };
  const notes = (topic: string) =>
    entries.flatMap(({ record }) => (record.kind === "note" && record.topic === topic ? [record.data] : []));
  const [end] = notes("run");
  const tools = notes("tool");
  const refused = tools.filter(({ outcome }) => outcome === "refused").length;
  const outcome = end ? wordsOf(end.outcome) : "no end recorded";
  return {
    title: `Run of ${day} ${clock}, session ${wordsOf(entries[0]?.session.slice(-8))}: ${outcome}`,
    summary: [
      wordsOf(end?.detail),
      `${counted(tools.length, "tool call")}, ${refused} refused`,
      describeUsage(notes("usage")),
    ]
      .filter(Boolean)
      .join("; "),
  };
}

function begins({ record }: Entry, by: "reseed" | "suggestion"): boolean {
  if (record.kind !== "transition" || record.machine !== by) return false;
  return by === "reseed"
    ? record.to === "busy.running" && record.from !== record.to
    : record.event.type === "TURN_ENDED";
}

function startOf({ entries }: Episode): number {
  return entries[0]?.record.at ?? 0;
}
