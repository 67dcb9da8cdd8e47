import { open, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { parseArgs } from "node:util";
import { Misuse } from "../commands/arguments.ts";
import { ModelConnection } from "../completion/local-model/connection.ts";
import { DEFAULT_CONFIG } from "../config/schema.ts";
import { sessionFoldersIn } from "../history/sources.ts";
import { Withheld } from "../history/withheld.ts";
import { scoreAnswers } from "../insight/eval/model-answers.ts";
import { type Replay, sampleRequests } from "../insight/eval/model-turns.ts";
import { type Person, type Sending, surveyPerson } from "../insight/eval/replay.ts";
import type { Sample } from "../insight/eval/sample.ts";
import { evaluateTyping, type TypingReport } from "../insight/eval/typing-report.ts";
import { modelLines, skippedLines, typingLines } from "../insight/eval/view.ts";
import { oneLine } from "../safety/text.ts";
import type { Forgotten } from "../store/forgotten.ts";
import { openProject } from "../store/project.ts";
import { userModelFolder } from "./manage.ts";
import { FLAG, printResult, progressPrinter } from "./terminal.ts";

const JOBS = ["requests", "answers", "local-model"];
/** The jobs that an option belongs to, and the values that it takes. */
const RULES: Record<string, [jobs: string[], value?: RegExp, inWords?: string]> = {
  pairs: [["answers"]],
  labels: [["answers"]],
  sample: [["requests", "local-model"], /^0*[1-9]\d*$/, "a whole number above 0"],
  seed: [["requests", "local-model"]],
  strategy: [["requests"], /^(compact|transcript-cache)$/, "compact or transcript-cache"],
  words: [["requests"], /^[1-9]\d?$/, "a whole number from 1 to 99"],
};

const TEXT = { type: "string" } as const;
const FILES = { requests: TEXT, answers: TEXT, pairs: TEXT, labels: TEXT };
const OPTIONS = { ...FILES, json: FLAG, "local-model": FLAG, sample: TEXT, seed: TEXT, strategy: TEXT, words: TEXT };

export async function evalCommand(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: OPTIONS });
  check(values);
  const { json, requests, answers, pairs, labels } = values;
  const { standard, chosen = standard } = sessionFoldersIn(process.env);
  const { userFolder, forgotten } = openProject(homedir());
  const sending = requests || answers ? { withheld: new Withheld(userFolder) } : undefined;
  const people = await survey(positionals.length > 0 ? positionals : [chosen], sending);
  const sample = { size: Number(values.sample ?? 200), seed: values.seed ?? "1" };
  const say = progressPrinter();
  const onProgress = (done: number, total: number): void =>
    say(done < total ? `Replayed ${Math.floor((100 * done) / total)}%` : "");
  const replay: Replay = { people, onProgress, config: DEFAULT_CONFIG, pause: () => undefined };
  const inputs = [answers, labels, ...people.flatMap(({ turns }) => turns.map(({ file }) => file))];
  await refuseToOverwrite(requests ?? pairs, inputs);
  if (requests) {
    const words = Number(values.words ?? 0);
    const strategy = values.strategy === "transcript-cache" ? "transcript" : "compact";
    const lines = await sampleRequests(replay, sample, { strategy, words });
    const prompt = words ? `sampled prompt of more than ${words} words` : "prompt";
    if (lines.length === 0) throw new Error(`No ${prompt} follows a finished turn, so there is nothing to ask`);
    await writeLines(requests, lines, forgotten);
    printResult(json && { requests: lines.length }, () => [
      `Requests written to ${oneLine(requests)}: ${lines.length}.`,
    ]);
  } else if (answers) {
    const { report, pairs: lines } = await scoreAnswers(replay, { answers, labels });
    if (pairs) await writeLines(pairs, lines, forgotten);
    const written = pairs ? [`Pairs written to ${oneLine(pairs)}: ${lines.length}.`] : [];
    printResult(json && report, (width) => [...modelLines(report, width), ...skippedLines(report), ...written]);
  } else {
    const report = await (values["local-model"] ? evaluateWithModel(replay, sample) : evaluateTyping(replay));
    printResult(json && report, (width) => typingLines(report, width));
  }
}

function check(values: Record<string, string | boolean>): void {
  const [job = "", other] = JOBS.filter((name) => name in values);
  if (other) throw new Misuse(`--${job} and --${other} are separate steps: give one of them`);
  for (const [name, value] of Object.entries(values)) {
    const [jobs = [job], pattern = /./, inWords = "given a value"] = RULES[name] ?? [];
    if (!jobs.includes(job)) throw new Misuse(`--${name} needs --${jobs.join(" or --")}`);
    if (!pattern.test(String(value))) throw new Misuse(`--${name} must be ${inWords}`);
  }
}

async function evaluateWithModel(replay: Replay, sample: Sample): Promise<TypingReport> {
  const { paths, problem = "it is not installed" } = await (await userModelFolder()).find();
  if (!paths) throw new Error(`Cannot use the local model: ${problem}. Run pi-suggester local-model install.`);
  const model = new ModelConnection(paths);
  const score = (context: string, text: string) => model.score(context + text);
  return evaluateTyping(replay, { ...sample, score }).finally(() => model.stop());
}

/** A folder with no prompts is an error only when all are so. Otherwise its row of the table says as much. */
async function survey(folders: string[], sending: Sending | undefined): Promise<Person[]> {
  const people: Person[] = [];
  for (const folder of folders) people.push(await surveyPerson(folder, sending));
  if (people.some(({ turns }) => turns.length > 0)) return people;
  const problems = people.map(({ folder, sessions, damagedLines }) =>
    sessions === 0
      ? `${folder} holds no pi session files (*.jsonl)`
      : `${folder} holds no prompts (damaged lines: ${damagedLines})`,
  );
  throw new Error(problems.join("; "));
}

async function refuseToOverwrite(output: string | undefined, inputs: (string | undefined)[]): Promise<void> {
  const realPath = async (path?: string): Promise<string | undefined> => path && realpath(path).catch(() => undefined);
  const target = await realPath(output);
  if (target && (await Promise.all([...new Set(inputs)].map(realPath))).includes(target)) {
    throw new Error(`${output} is one of the files being read. Name another file to write`);
  }
}

/** The lines quote conversations, so they lose what is forgotten, and even a file that was there is made private. */
async function writeLines(path: string, lines: object[], forgotten: Forgotten): Promise<void> {
  await forgotten.refresh();
  const masked = (key: string, value: unknown): unknown =>
    typeof value === "string" && key !== "id" && key !== "role" ? forgotten.mask(value) : value;
  const file = await open(path, "w", 0o600);
  try {
    if ((await file.stat()).isFile()) await file.chmod(0o600);
    await file.writeFile(lines.map((line) => `${JSON.stringify(line, masked)}\n`).join(""));
  } finally {
    await file.close();
  }
}
