import { readFile, stat } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { clip, messageOf, oneLine } from "../../safety/text.ts";
import { objectIn } from "../../store/lines.ts";
import { codeOf } from "../../store/state-folder.ts";
import { candidatesFrom } from "../../suggest/reply.ts";
import { formatModelScore, type ModelScore, type Pair, type ScoredTurn, scoreTurn, sumScores } from "./model-score.ts";
import { askedTurns, type Replay } from "./model-turns.ts";

const MAX_FILE_MIB = 256;
const MAX_NAMED = 10;

/** What of an answers file was not scored. */
interface Skipped {
  unknownIds: string[];
  /** The first answer to each is the one that is scored. */
  duplicateIds: string[];
  /** Line numbers, from 1. */
  damagedLines: number[];
}

export interface AnswersReport extends ModelScore {
  skipped: Skipped;
}

/** Scores a file of raw replies. Rejects when it cannot be read, or when none of it can be scored. */
export async function scoreAnswers(replay: Replay, file: string): Promise<{ report: AnswersReport; pairs: Pair[] }> {
  const { answers, ...faults } = parseAnswers(await readText(file));
  if (answers.size === 0) {
    const found = faults.damagedLines.length > 0 ? "no line that can be read" : "no answers";
    throw new Error(`${file} holds ${found}. Each line must be one JSON object: {"id": "…", "answer": "…"}`);
  }
  const scored = new Map<string, ScoredTurn>();
  for await (const turn of askedTurns(replay, (id) => answers.has(id))) {
    const { candidates } = candidatesFrom({ text: answers.get(turn.id) ?? "" }, turn.input, turn.messages);
    scored.set(turn.id, await scoreTurn(turn, candidates, replay.pace));
  }
  const ids = [...answers.keys()];
  if (scored.size === 0) {
    throw new Error(
      `No id in ${file} names a turn (the first is ${ids[0]}). Give the folders that --requests was given`,
    );
  }
  const skipped = { unknownIds: ids.filter((id) => !scored.has(id)), ...faults };
  return {
    report: { ...sumScores([...scored.values()], replay.config), skipped },
    pairs: ids.flatMap((id) => scored.get(id)?.pair ?? []),
  };
}

export function formatAnswersReport(report: AnswersReport): string {
  const { unknownIds, duplicateIds, damagedLines } = report.skipped;
  return [
    ...formatModelScore(report),
    ...named("Ids that name no turn in these folders", unknownIds),
    ...named("Ids answered more than once, of which the first answer counts", duplicateIds),
    ...named('Lines skipped for not being {"id": "…", "answer": "…"}', damagedLines),
  ].join("\n");
}

function named(label: string, items: (string | number)[]): string[] {
  const names = items.slice(0, MAX_NAMED).map((item) => clip(oneLine(String(item)), 100));
  const rest = items.length > MAX_NAMED ? " and more; --json lists them all" : "";
  return items.length === 0 ? [] : [`${label} (${items.length}): ${names.join(", ")}${rest}`];
}

function parseAnswers(text: string): Omit<Skipped, "unknownIds"> & { answers: Map<string, string> } {
  const answers = new Map<string, string>();
  const duplicates = new Set<string>();
  const damagedLines: number[] = [];
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    // The brackets and commas of a JSON array with an answer a line say nothing else, so they are passed over.
    const line = raw.trim().replace(/^\[|[,\]]$/g, "");
    if (line === "") continue;
    const { id, answer } = objectIn(Buffer.from(line)) ?? {};
    if (typeof id !== "string" || typeof answer !== "string") damagedLines.push(index + 1);
    else if (answers.has(id.trim())) duplicates.add(id.trim());
    else answers.set(id.trim(), answer);
  }
  return { answers, duplicateIds: [...duplicates], damagedLines };
}

async function readText(file: string): Promise<string> {
  try {
    if ((await stat(file)).size > MAX_FILE_MIB * 2 ** 20) throw new Error(`it is over ${MAX_FILE_MIB} MiB`);
    return legacyHookDecode(await readFile(file));
  } catch (error) {
    const reason = { ENOENT: "there is no such file", EISDIR: "it is a folder" }[codeOf(error) ?? ""];
    throw new Error(`Cannot read ${file}: ${reason ?? messageOf(error)}`);
  }
}
