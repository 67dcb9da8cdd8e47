import { createHash } from "node:crypto";
import { basename, relative, resolve, sep } from "node:path";
import { shouldCheckCourse } from "../../../machines/suggestion-rules.ts";
import type { Config } from "../../config/schema.ts";
import { type Branch, digestOf } from "../../conversation/digest.ts";
import { textOf } from "../../conversation/messages.ts";
import type { Quotable } from "../../safety/checked.ts";
import { sum } from "../../safety/numbers.ts";
import { redact } from "../../safety/secrets.ts";
import type { Pause } from "../../store/async.ts";
import { factsOf } from "../../suggestion/facts.ts";
import { buildRequest, type RequestInput, type SuggestionRequest } from "../../suggestion/request.ts";
import { type Person, type ReplayedTurn, replayTurns, type TurnRef } from "./replay.ts";
import { type Sample, sampled } from "./sample.ts";

export interface Replay {
  people: Person[];
  config: Config;
  pause: Pause;
  onProgress?(done: number, total: number): void;
}

/** A turn after which the product would ask the model. Its completer is only good until the next turn is taken. */
export interface AskedTurn extends ReplayedTurn {
  id: string;
  input: RequestInput;
}

/** How a turn is asked about. `words` is how many words of the next prompt have been typed. */
type RequestOptions = Pick<RequestInput, "strategy"> & { words?: number };

export interface ExportedRequest {
  id: string;
  system: string;
  /** With the transcript strategy, the conversation that comes before `user`. */
  messages?: { role: "user" | "assistant"; content: string }[];
  user: string;
}

/** Replays everyone's turns. A turn that is in two of the folders comes once. */
export async function* everyTurn(replay: Omit<Replay, "config">): AsyncGenerator<Omit<AskedTurn, "input">> {
  const total = sum(replay.people, ({ turns }) => turns.length);
  const seen = new Set<string>();
  let done = 0;
  for (const person of replay.people) {
    for await (const turn of replayTurns(person)) {
      await replay.pause();
      const id = turnId(person, turn);
      if (!seen.has(id)) yield { ...turn, id };
      seen.add(id);
      replay.onProgress?.(++done, total);
    }
  }
}

/** The turns that are wanted and that the product would ask about. */
export async function* askedTurns(replay: Replay, isWanted: (id: string) => boolean): AsyncGenerator<AskedTurn> {
  for await (const turn of everyTurn(replay)) {
    const input = isWanted(turn.id) && inputFor(turn, replay.config);
    if (input) yield { ...turn, input };
  }
}

/** The options never change which turns are drawn, but a prompt too short for `words` gets no request. */
export async function sampleRequests(
  replay: Replay,
  sample: Sample,
  options: RequestOptions = {},
): Promise<ExportedRequest[]> {
  const drawn = await sampled(everyTurn(replay), sample, (turn) => {
    const input = inputFor(turn, replay.config);
    const request = input && requestFor({ ...turn, input }, options);
    if (!request) return input && [];
    const id = options.words ? `${turn.id}+${options.words}` : turn.id;
    const messages = request.strategy === "transcript" ? conversationOf(request) : undefined;
    return [{ id, system: request.system, messages, user: request.user }];
  });
  return drawn.flat();
}

/** Undefined when the prompt has no more than `words` words, so that nothing is left to finish. */
export function requestFor(turn: AskedTurn, { words, ...options }: RequestOptions): SuggestionRequest | undefined {
  if (!words) return buildRequest({ ...turn.input, ...options });
  const draft = new RegExp(String.raw`^(?:\S+\s+){${words - 1}}\S+(?=\s+\S)`).exec(turn.prompt)?.[0];
  return draft === undefined ? undefined : buildRequest({ ...turn.input, ...options, draft, checkCourse: false });
}

/** An id carries its number of typed words, so that an ask is never scored as an unaided suggestion. */
export function parseRequestId(id: string): { turnId: string; words: number } {
  const [, turnId = id, words = "0"] = /^(.*)\+([1-9]\d?)$/.exec(id) ?? [];
  return { turnId, words: Number(words) };
}

/** Folder, session and entry. It survives a move of the folder, and is short enough to copy by hand. */
function turnId({ folder }: Person, { file, entryId, time }: TurnRef): string {
  const place = `${relative(folder, file).replaceAll(sep, "/")} ${time}`;
  const session = createHash("sha256").update(place).digest("hex").slice(0, 8);
  return `${basename(resolve(folder))}/${session}/${entryId}`;
}

/** A session file does not record the seed, the repository's state, the slash commands or the ghosts of the time. */
function inputFor({ messages, completer, learned }: ReplayedTurn, config: Config): RequestInput | undefined {
  const isWellFormed = messages.every(
    (message) =>
      message.role !== "assistant" || (Array.isArray(message.content) && message.content.every((part) => part?.type)),
  );
  if (!isWellFormed) return undefined;
  const branch: Branch = { messages, leaf: undefined, promptIds: [], compactedSinceLeaf: false };
  const digest = digestOf(messages);
  const facts = factsOf({ config, access: { blockedBy: "no_model" }, branch, digest, conversation: undefined });
  // A prompt that follows a tool call was typed while the agent worked.
  if (!digest.last || digest.last.stopReason === "toolUse" || facts.resume) return undefined;
  return {
    config,
    // Sessions that may not be sent were left out whole.
    branch: branch as Quotable<Branch>,
    checkCourse: shouldCheckCourse({ corrected: false }, facts),
    habits: learned.habits(digest.reply, completer.audience(), () => config.completion.enabled),
    seed: "",
    steering: [],
    commands: [],
  };
}

/** The branch as plain messages that any chat model takes: tool calls and their results become text. */
function conversationOf({ branch, digest }: SuggestionRequest): ExportedRequest["messages"] {
  let asked = "";
  return branch.messages.flatMap((message): NonNullable<ExportedRequest["messages"]> => {
    const known = digest.secrets;
    if (message.role === "user") return [{ role: "user", content: redact(textOf(message), { asked, known }) }];
    if (message.role === "toolResult") {
      const content = `[tool ${message.isError ? "error" : "result"}] ${redact(textOf(message), { known })}`;
      return [{ role: "user", content: content.trim() }];
    }
    if (message.role !== "assistant") return [];
    asked = textOf(message) || asked;
    const calls = message.content.flatMap((part) =>
      part.type === "toolCall" ? `[tool call] ${part.name} ${JSON.stringify(part.arguments)}` : [],
    );
    const content = redact([textOf(message), ...calls].join("\n").trim(), { known });
    return content ? [{ role: "assistant", content }] : [];
  });
}
