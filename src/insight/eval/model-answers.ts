import { readFile, stat } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { clip, messageOf, oneLine } from "../../safety/text.ts";
import { type Fields, parseObject } from "../../store/ndjson.ts";
import { codeOf } from "../../store/state-folder.ts";
import { candidatesFrom } from "../../suggestion/reply.ts";
import { type ModelScore, type Pair, type ScoredTurn, scoreTurn, sumScores } from "./model-score.ts";
import { formatModelScore } from "./model-table.ts";
import { askedTurns, parseRequestId, type Replay, requestFor } from "./model-turns.ts";

const MAX_FILE_MIB = 256;
const MAX_NAMED = 10;

/** A file of one JSON object a line, each with an id and one value. */
interface LineFormat<Value> {
  noun: string;
  example: string;
  read(fields: Fields): Value | undefined;
}

const ANSWERS: LineFormat<string> = {
  noun: "answers",
  example: '{"id": "…", "answer": "…"}',
  read: ({ answer }) => (typeof answer === "string" ? answer : undefined),
};

const LABELS: LineFormat<boolean> = {
  noun: "labels",
  example: '{"id": "…", "usable": true}',
  read: ({ usable }) => (typeof usable === "boolean" ? usable : undefined),
};

/** What of a file was not used. */
interface Skipped {
  unknownIds: string[];
  /** The first line for each is the one that counts. */
  duplicateIds: string[];
  /** Line numbers, from 1. */
  damagedLines: number[];
}

export interface AnswersReport extends ModelScore {
  skipped: Skipped;
  skippedLabels?: Skipped;
}

/** Scores a file of raw replies, with a judge's labels if given. Rejects when a file cannot be read or used at all. */
export async function scoreAnswers(
  replay: Replay,
  files: { answers: string; labels?: string },
): Promise<{ report: AnswersReport; pairs: Pair[] }> {
  const answers = await readById(files.answers, ANSWERS);
  const labels = files.labels === undefined ? undefined : await readById(files.labels, LABELS);
  const ids = [...answers.values.keys()];
  const idsByTurn = new Map<string, string[]>();
  for (const id of ids) {
    const { turnId } = parseRequestId(id);
    idsByTurn.set(turnId, [...(idsByTurn.get(turnId) ?? []), id]);
  }
  const scored: ScoredTurn[] = [];
  const used = new Set<string>();
  for await (const turn of askedTurns(replay, (id) => idsByTurn.has(id))) {
    const attempts = (idsByTurn.get(turn.id) ?? []).flatMap((id) => {
      const request = requestFor(turn, { words: parseRequestId(id).words });
      if (!request) return [];
      used.add(id);
      const { candidates } = candidatesFrom({ text: answers.values.get(id) ?? "" }, request, turn.messages);
      return { id, request, candidates };
    });
    if (attempts.length > 0) scored.push(await scoreTurn(turn, attempts, replay.pause));
  }
  if (scored.length === 0) {
    throw new Error(
      `No id in ${files.answers} names a turn (the first is ${ids[0]}). Give the folders that --requests was given`,
    );
  }
  const pairs = new Map(scored.flatMap((turn) => turn.pairs).map((pair) => [pair.id, pair]));
  const skippedOf = ({ values, ...skipped }: ById<unknown>): Skipped => ({
    unknownIds: [...values.keys()].filter((id) => !used.has(id)),
    ...skipped,
  });
  const score = sumScores(scored, replay.config, labels?.values);
  return {
    report: { ...score, skipped: skippedOf(answers), skippedLabels: labels && skippedOf(labels) },
    pairs: ids.flatMap((id) => pairs.get(id) ?? []),
  };
}

export function formatAnswersReport({ skipped, skippedLabels, ...score }: AnswersReport): string {
  return [
    ...formatModelScore(score),
    ...named("Ids that name no turn in these folders", skipped.unknownIds),
    ...named("Ids answered more than once, of which the first answer counts", skipped.duplicateIds),
    ...named(`Lines skipped for not being ${ANSWERS.example}`, skipped.damagedLines),
    ...named("Labels that match no answer", skippedLabels?.unknownIds),
    ...named("Ids labelled more than once, of which the first label counts", skippedLabels?.duplicateIds),
    ...named(`Lines of labels skipped for not being ${LABELS.example}`, skippedLabels?.damagedLines),
  ].join("\n");
}

function named(label: string, items: (string | number)[] = []): string[] {
  const names = items.slice(0, MAX_NAMED).map((item) => clip(oneLine(String(item)), 100));
  const rest = items.length > MAX_NAMED ? " and more; --json lists them all" : "";
  return items.length === 0 ? [] : [`${label} (${items.length}): ${names.join(", ")}${rest}`];
}

type ById<Value> = Omit<Skipped, "unknownIds"> & { values: Map<string, Value> };

/** Split by hand, unlike our own NDJSON files, since people write these and need the numbers of the bad lines. */
async function readById<Value>(file: string, { noun, example, read }: LineFormat<Value>): Promise<ById<Value>> {
  const values = new Map<string, Value>();
  const duplicates = new Set<string>();
  const damagedLines: number[] = [];
  for (const [index, raw] of (await readText(file)).split(/\r\n?|\n/).entries()) {
    // The brackets and commas of a JSON array with an object a line say nothing else, so they are passed over.
    const line = raw.trim().replace(/^\[|[,\]]$/g, "");
    if (line === "") continue;
    const fields = parseObject(line) ?? {};
    const value = read(fields);
    if (typeof fields.id !== "string" || value === undefined) damagedLines.push(index + 1);
    else if (values.has(fields.id.trim())) duplicates.add(fields.id.trim());
    else values.set(fields.id.trim(), value);
  }
  if (values.size === 0) {
    const found = damagedLines.length > 0 ? "no line that can be read" : `no ${noun}`;
    throw new Error(`${file} holds ${found}. Each line must be one JSON object: ${example}`);
  }
  return { values, duplicateIds: [...duplicates], damagedLines };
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
