import { createHash } from "node:crypto";
import { basename, relative, resolve, sep } from "node:path";
import { shouldCheckCourse } from "../../../machines/suggestion-rules.ts";
import type { Config } from "../../config/schema.ts";
import type { Pace } from "../../store/async.ts";
import { factsOf, turnOf } from "../../suggest/facts.ts";
import { compactRequest, type RequestInput } from "../../suggest/request-text.ts";
import { type Person, type ReplayedTurn, replayTurns, type TurnRef } from "./replay.ts";

export interface Replay {
  people: Person[];
  config: Config;
  pace: Pace;
  onProgress?(done: number, total: number): void;
}

/** A turn after which the product would ask the model. Its predictor is only good until the next turn is taken. */
export interface AskedTurn extends ReplayedTurn {
  id: string;
  input: RequestInput;
}

export interface ExportedRequest {
  id: string;
  system: string;
  user: string;
}

/** Replays everyone, and yields the turns that are wanted and that the product would ask about. */
export async function* askedTurns(replay: Replay, isWanted: (id: string) => boolean): AsyncGenerator<AskedTurn> {
  const total = replay.people.reduce((sum, person) => sum + person.turns.length, 0);
  const seen = new Set<string>();
  let done = 0;
  for (const person of replay.people) {
    for await (const turn of replayTurns(person)) {
      await replay.pace();
      const id = turnId(person, turn);
      const input = !seen.has(id) && isWanted(id) ? inputFor(turn, replay.config) : undefined;
      seen.add(id);
      if (input) yield { ...turn, id, input };
      replay.onProgress?.(++done, total);
    }
  }
}

/**
 * Draws lots by id, so that a turn's luck depends on no other turn: with one seed, a smaller sample is the start
 * of a larger one.
 */
export async function sampleRequests(replay: Replay, size: number, seed: string): Promise<ExportedRequest[]> {
  const lotOf = (id: string): string => hash(`${seed}\n${id}`);
  const drawn: { lot: string; request: ExportedRequest }[] = [];
  const isAmongFirst = (id: string): boolean => lotOf(id) < (drawn[size - 1]?.lot ?? "~");
  for await (const { id, input } of askedTurns(replay, isAmongFirst)) {
    const lot = lotOf(id);
    const place = drawn.findLastIndex((other) => other.lot < lot) + 1;
    drawn.splice(place, 0, { lot, request: { id, ...compactRequest(input) } });
    if (drawn.length > size) drawn.pop();
  }
  return drawn.map(({ request }) => request);
}

/** Folder, session and entry. It survives a move of the folder, and is short enough to copy by hand. */
function turnId({ folder }: Person, { file, entryId, time }: TurnRef): string {
  const session = hash(`${relative(folder, file).replaceAll(sep, "/")} ${time}`).slice(0, 8);
  return `${basename(resolve(folder))}/${session}/${entryId}`;
}

/** A session file does not record the seed, the slash commands or the ghosts of the time, so those stay empty. */
function inputFor({ messages, predictor }: ReplayedTurn, config: Config): RequestInput | undefined {
  const isWellFormed = messages.every(
    (message) =>
      message.role !== "assistant" || (Array.isArray(message.content) && message.content.every((part) => part?.type)),
  );
  if (!isWellFormed) return undefined;
  const branch = { messages, leaf: undefined, promptIds: [], compactedSinceLeaf: false };
  const turn = turnOf(config, { blockedBy: "no_model" }, branch, () => undefined);
  const { digest } = turn;
  const facts = factsOf(turn);
  // A prompt that follows a tool call was typed while the agent worked.
  if (!digest.last || digest.last.stopReason === "toolUse" || facts.resume) return undefined;
  return {
    config,
    digest,
    checkCourse: shouldCheckCourse({ corrected: false }, facts),
    habits: config.completion.enabled ? predictor.habits(digest.reply) : { repeated: [], afterSimilar: [] },
    seed: "",
    steering: [],
    commands: [],
  };
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
