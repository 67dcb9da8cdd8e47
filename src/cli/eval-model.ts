import { open, realpath } from "node:fs/promises";
import { DEFAULT_CONFIG } from "../config/schema.ts";
import { formatAnswersReport, scoreAnswers } from "../insight/eval/model-answers.ts";
import { type Replay, type RequestOptions, sampleRequests } from "../insight/eval/model-turns.ts";
import { messageOf, oneLine } from "../safety/text.ts";
import { codeOf } from "../store/state-folder.ts";

const DEFAULTS = { sample: "200", seed: "1" };
const STRATEGIES = new Map<string | undefined, RequestOptions["strategy"]>([
  ["compact", "compact"],
  ["transcript-cache", "transcript"],
  ["transcript", "transcript"],
]);

export const MODEL_OPTIONS = {
  requests: { type: "string" },
  sample: { type: "string" },
  seed: { type: "string" },
  strategy: { type: "string" },
  words: { type: "string" },
  labels: { type: "string" },
  answers: { type: "string" },
  pairs: { type: "string" },
} as const;

export const MODEL_USAGE = `To measure a model's suggestions instead:
  --requests FILE  write the requests for a sample of turns, as {id, system, user} lines
  --sample N       how many turns (default ${DEFAULTS.sample})
  --seed S         which turns (default ${DEFAULTS.seed})
  --strategy NAME  compact (the default) or transcript-cache
  --words N        ask the model to finish the first N words of each prompt
  --answers FILE   score {id, answer} lines, with the same DIRs
  --pairs FILE     with --answers, write each suggestion beside the actual prompt, for a judge
  --labels FILE    with --answers, read the judge's {id, usable} lines, and report the turns served`;

type Flags = Partial<Record<keyof typeof MODEL_OPTIONS, string>> & { json?: boolean; "local-model"?: boolean };
type Source = Pick<Replay, "people" | "onProgress">;

/** The job that the flags ask for, if any; it resolves to the text to print. Throws on a wrong command line. */
export function modelJobOf(flags: Flags): ((source: Source) => Promise<string>) | undefined {
  const {
    requests,
    answers,
    pairs,
    labels,
    json,
    strategy,
    words,
    sample = DEFAULTS.sample,
    seed = DEFAULTS.seed,
  } = flags;
  const empty = Object.entries(flags).find(([, value]) => value === "");
  if (empty) throw new Error(`--${empty[0]} needs a value`);
  if (requests && answers) throw new Error("--requests and --answers are separate steps: give one of them");
  if (pairs && !answers) throw new Error("--pairs needs --answers");
  if (labels && !answers) throw new Error("--labels needs --answers");
  if ((strategy || words) && !requests) throw new Error("--strategy and --words need --requests");
  if (strategy && !STRATEGIES.has(strategy))
    throw new Error(`--strategy must be compact or transcript-cache, not ${strategy}`);
  if (words && !/^[1-9]\d?$/.test(words)) throw new Error(`--words must be a whole number from 1 to 99, not ${words}`);
  if (flags["local-model"] && (requests || answers))
    throw new Error("--local-model goes with neither --requests nor --answers");
  if ((flags.sample || flags.seed) && !requests && !flags["local-model"]) {
    throw new Error("--sample and --seed need --requests or --local-model");
  }
  if (!/^0*[1-9]\d*$/.test(sample)) throw new Error(`--sample must be a whole number above 0, not ${sample}`);
  if (requests) {
    return async (source) => {
      await refuseToOverwrite(requests, sessionFilesOf(source));
      const options = { strategy: STRATEGIES.get(strategy), words: Number(words ?? 0) };
      const lines = await sampleRequests(replayOf(source), { size: Number(sample), seed }, options);
      const prompt = words ? `sampled prompt of more than ${words} words` : "prompt";
      if (lines.length === 0) throw new Error(`No ${prompt} follows a finished agent turn, so there is nothing to ask`);
      await writeLines(requests, lines);
      if (json) return JSON.stringify({ requests: lines.length }, null, 2);
      const why = words ? `, one for each ${prompt}` : ", which is every turn that would be asked about";
      return `Requests written to ${oneLine(requests)}: ${lines.length}${lines.length < Number(sample) ? why : ""}.`;
    };
  }
  if (!answers) return undefined;
  return async (source) => {
    if (pairs) await refuseToOverwrite(pairs, [answers, labels ?? answers, ...sessionFilesOf(source)]);
    const { report, pairs: lines } = await scoreAnswers(replayOf(source), { answers, labels });
    if (pairs) await writeLines(pairs, lines);
    if (json) return JSON.stringify(report, null, 2);
    return formatAnswersReport(report) + (pairs ? `\nPairs written to ${oneLine(pairs)}: ${lines.length}.` : "");
  };
}

/** For flags that `modelJobOf` has checked. */
export function sampleOf({ sample = DEFAULTS.sample, seed = DEFAULTS.seed }: Flags): { size: number; seed: string } {
  return { size: Number(sample), seed };
}

function replayOf(source: Source): Replay {
  return { ...source, config: DEFAULT_CONFIG, pause: () => undefined };
}

function sessionFilesOf({ people }: Source): string[] {
  return [...new Set(people.flatMap(({ turns }) => turns.map(({ file }) => file)))];
}

async function refuseToOverwrite(output: string, inputs: string[]): Promise<void> {
  const realPath = (path: string): Promise<string | undefined> => realpath(path).catch(() => undefined);
  const target = await realPath(output);
  if (target && (await Promise.all(inputs.map(realPath))).includes(target)) {
    throw new Error(`${output} is one of the files being read. Name another file to write`);
  }
}

/** Private even where the file was there before, since the lines quote conversations. */
async function writeLines(path: string, lines: object[]): Promise<void> {
  try {
    const file = await open(path, "w", 0o600);
    try {
      if ((await file.stat()).isFile()) await file.chmod(0o600);
      await file.writeFile(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    } finally {
      await file.close();
    }
  } catch (error) {
    const reason = { ENOENT: "its folder does not exist", EISDIR: "it is a folder" }[codeOf(error) ?? ""];
    throw new Error(`Cannot write ${path}: ${reason ?? messageOf(error)}`);
  }
}
