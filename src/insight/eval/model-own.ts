import { readdir } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { type CallModel, type ModelAccess, modelName, type RoleModel } from "../../config/model-call.ts";
import { tokensOfChars } from "../../journal/usage.ts";
import type { Pace } from "../../store/async.ts";
import { objectIn } from "../../store/lines.ts";
import { openProject, type Project } from "../../store/project.ts";
import { readStart } from "../../store/state-folder.ts";
import { askCompact } from "../../suggest/ask.ts";
import { SKIP_REASONS } from "../../suggest/skip-reasons.ts";
import { type ScoredTurn, scoreTurn } from "./model-score.ts";
import { askedTurns, type ExportedRequest, type Replay } from "./model-turns.ts";
import { type Person, surveyPerson, type TurnRef } from "./replay.ts";

const HEADER_BYTES = 16_384;
const REPLY_TOKENS = 100;
const MAX_FAILURES_IN_A_ROW = 3;

export interface Asking {
  ids: ReadonlySet<string>;
  /** The model that the user agreed to. */
  role: RoleModel;
  access(): ModelAccess;
  callModel: CallModel;
  signal: AbortSignal;
  onAsk(nth: number): void;
}

export interface Asked {
  scored: ScoredTurn[];
  failed: number;
  /** Why the run ended early. */
  stopped?: string;
}

/** One project's prompts. A session's header decides, since one of pi's folders can hold several projects. */
export async function surveyProject(project: Project, roots: [string, ...string[]], pace: Pace): Promise<Person> {
  const own = new Set<string>();
  for (const root of roots) {
    for (const name of await readdir(root, { recursive: true }).catch(() => [])) {
      await pace();
      if (name.endsWith(".jsonl") && (await projectOf(join(root, name))) === project.root) own.add(resolve(root, name));
    }
  }
  const turns = new Map<string, TurnRef>();
  let damagedLines = 0;
  for (const folder of new Set([...own].map((file) => dirname(file)))) {
    const found = await surveyPerson(folder);
    await pace();
    damagedLines += found.damagedLines;
    for (const turn of found.turns) if (own.has(turn.file)) turns.set(`${turn.entryId} ${turn.time}`, turn);
  }
  const inOrder = [...turns.values()].sort((a, b) => a.time - b.time);
  return { folder: roots[0], sessions: own.size, damagedLines, turns: inOrder };
}

export function estimateCost(requests: ExportedRequest[], { model }: RoleModel): { tokens: number; usd: number } {
  const input = requests.reduce((sum, { system, user }) => sum + tokensOfChars(system.length + user.length), 0);
  const output = requests.length * REPLY_TOKENS;
  return { tokens: input + output, usd: (input * model.cost.input + output * model.cost.output) / 1e6 };
}

/** Asks about one turn at a time. What was scored before a stop is kept, since it has been paid for. */
export async function askAndScore(replay: Replay, asking: Asking): Promise<Asked> {
  const { ids, role, callModel, signal } = asking;
  const asked: Asked = { scored: [], failed: 0 };
  let failuresInARow = 0;
  try {
    for await (const turn of askedTurns(replay, (id) => ids.has(id))) {
      const access = asking.access();
      if (access.blockedBy) return { ...asked, stopped: SKIP_REASONS[access.blockedBy] };
      if (modelName(access.model) !== modelName(role.model)) return { ...asked, stopped: "the model was changed" };
      const nth = asked.scored.length + asked.failed + 1;
      asking.onAsk(nth);
      const answer = await askCompact({ input: turn.input, messages: turn.messages, callModel, signal }, role);
      signal.throwIfAborted();
      if (answer.type === "REPLIED") {
        failuresInARow = 0;
        asked.scored.push(await scoreTurn(turn, answer.candidates, replay.pace));
      } else {
        asked.failed++;
        if (++failuresInARow === MAX_FAILURES_IN_A_ROW || answer.failure === "auth") {
          return { ...asked, stopped: `the provider's requests fail (${answer.detail || answer.failure})` };
        }
      }
      if (nth === ids.size) break;
    }
    return asked;
  } catch (error) {
    if (signal.aborted) return { ...asked, stopped: "cancelled" };
    throw error;
  }
}

async function projectOf(sessionFile: string): Promise<string | undefined> {
  const [line = ""] = (await readStart(sessionFile, HEADER_BYTES).catch(() => "")).split("\n", 1);
  const header = objectIn(Buffer.from(line));
  const cwd = header?.type === "session" ? header.cwd : undefined;
  return typeof cwd === "string" && isAbsolute(cwd) ? openProject(cwd).root : undefined;
}
