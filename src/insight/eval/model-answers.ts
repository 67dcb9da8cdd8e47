import { readFile } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import * as z from "zod";
import { parseObject } from "../../store/ndjson.ts";
import { candidatesFrom } from "../../suggestion/reply.ts";
import { type ModelScore, type Pair, type ScoredTurn, scoreTurn, sumScores } from "./model-score.ts";
import { askedTurns, parseRequestId, type Replay, requestFor } from "./model-turns.ts";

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
  const answers = await readById(files.answers, "answer", z.string());
  const labels = files.labels === undefined ? undefined : await readById(files.labels, "usable", z.boolean());
  const ids = [...answers.values.keys()];
  const asked = ids.map((id) => ({ id, ...parseRequestId(id) }));
  const turnIds = new Set(asked.map(({ turnId }) => turnId));
  const scored: ScoredTurn[] = [];
  const used = new Set<string>();
  const pairs = new Map<string, Pair>();
  const judge = async (pair: Pair): Promise<boolean | undefined> => {
    pairs.set(pair.id, pair);
    return labels?.values.get(pair.id);
  };
  for await (const turn of askedTurns(replay, (id) => turnIds.has(id))) {
    const attempts = asked.flatMap(({ id, turnId, words }) => {
      const request = turnId === turn.id && requestFor(turn, { words });
      if (!request) return [];
      used.add(id);
      const { candidates } = candidatesFrom({ text: answers.values.get(id) ?? "" }, request, turn.messages);
      return { id, request, candidates };
    });
    if (attempts.length > 0) scored.push(await scoreTurn(turn, attempts, replay.pause, judge));
  }
  if (scored.length === 0)
    throw new Error(`No id in ${files.answers} names a turn. Give the folders that --requests had`);
  const skippedOf = ({ values, ...skipped }: ById<unknown>): Skipped => ({
    unknownIds: [...values.keys()].filter((id) => !used.has(id)),
    ...skipped,
  });
  const score = sumScores(scored, replay.config, labels !== undefined);
  return {
    report: { ...score, skipped: skippedOf(answers), skippedLabels: labels && skippedOf(labels) },
    pairs: ids.flatMap((id) => pairs.get(id) ?? []),
  };
}

type ById<Value> = Omit<Skipped, "unknownIds"> & { values: Map<string, Value> };

/** Split by hand, unlike our own NDJSON files, since people write these and need the numbers of the bad lines. */
async function readById<Value>(file: string, field: string, schema: z.ZodType<Value>): Promise<ById<Value>> {
  const values = new Map<string, Value>();
  const duplicates = new Set<string>();
  const damagedLines: number[] = [];
  for (const [index, raw] of legacyHookDecode(await readFile(file))
    .split(/\r\n?|\n/)
    .entries()) {
    // The brackets and commas of a JSON array with an object a line say nothing else, so they are passed over.
    const line = raw.trim().replace(/^\[|[,\]]$/g, "");
    if (line === "") continue;
    const fields = parseObject(line) ?? {};
    const value = schema.safeParse(fields[field]).data;
    if (typeof fields.id !== "string" || value === undefined) damagedLines.push(index + 1);
    else if (values.has(fields.id.trim())) duplicates.add(fields.id.trim());
    else values.set(fields.id.trim(), value);
  }
  if (values.size === 0) throw new Error(`Each line of ${file} must be one JSON object, with "id" and "${field}"`);
  return { values, duplicateIds: [...duplicates], damagedLines };
}
