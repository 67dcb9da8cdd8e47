import { open, realpath } from "node:fs/promises";
import { DEFAULT_CONFIG } from "../config/schema.ts";
import { formatAnswersReport, scoreAnswers } from "../insight/eval/model-answers.ts";
import { type Replay, sampleRequests } from "../insight/eval/model-turns.ts";
import { messageOf, oneLine } from "../safety/text.ts";
import { codeOf } from "../store/state-folder.ts";

const DEFAULTS = { sample: "200", seed: "1" };

export const MODEL_OPTIONS = {
  requests: { type: "string" },
  sample: { type: "string" },
  seed: { type: "string" },
  answers: { type: "string" },
  pairs: { type: "string" },
} as const;

export const MODEL_USAGE = `To measure a model's suggestions instead:
  --requests FILE  write the requests for a sample of turns, as {id, system, user} lines
  --sample N       how many turns (default ${DEFAULTS.sample})
  --seed S         which turns (default ${DEFAULTS.seed})
  --answers FILE   score {id, answer} lines, with the same DIRs
  --pairs FILE     with --answers, write each suggestion beside the actual prompt, for a judge`;

type Flags = Partial<Record<keyof typeof MODEL_OPTIONS, string>> & { json?: boolean };
type Source = Pick<Replay, "people" | "onProgress">;

/** The job that the flags ask for, if any; it resolves to the text to print. Throws on a wrong command line. */
export function modelJobOf(flags: Flags): ((source: Source) => Promise<string>) | undefined {
  const { requests, answers, pairs, json, sample = DEFAULTS.sample, seed = DEFAULTS.seed } = flags;
  const empty = Object.entries(flags).find(([, value]) => value === "");
  if (empty) throw new Error(`--${empty[0]} needs a value`);
  if (requests && answers) throw new Error("--requests and --answers are separate steps: give one of them");
  if (pairs && !answers) throw new Error("--pairs needs --answers");
  if ((flags.sample || flags.seed) && !requests) throw new Error("--sample and --seed need --requests");
  if (!/^0*[1-9]\d*$/.test(sample)) throw new Error(`--sample must be a whole number above 0, not ${sample}`);
  if (requests) {
    return async (source) => {
      await refuseToOverwrite(requests, sessionFilesOf(source));
      const lines = await sampleRequests(replayOf(source), Number(sample), seed);
      if (lines.length === 0) throw new Error("No prompt follows a finished agent turn, so there is nothing to ask");
      await writeLines(requests, lines);
      if (json) return JSON.stringify({ requests: lines.length }, null, 2);
      const all = lines.length < Number(sample) ? ", which is every turn that would be asked about" : "";
      return `Requests written to ${oneLine(requests)}: ${lines.length}${all}.`;
    };
  }
  if (!answers) return undefined;
  return async (source) => {
    if (pairs) await refuseToOverwrite(pairs, [answers, ...sessionFilesOf(source)]);
    const { report, pairs: lines } = await scoreAnswers(replayOf(source), answers);
    if (pairs) await writeLines(pairs, lines);
    if (json) return JSON.stringify(report, null, 2);
    return formatAnswersReport(report) + (pairs ? `\nPairs written to ${oneLine(pairs)}: ${lines.length}.` : "");
  };
}

function replayOf(source: Source): Replay {
  return { ...source, config: DEFAULT_CONFIG, pace: () => undefined };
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
