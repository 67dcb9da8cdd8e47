import { parseArgs } from "node:util";
import { ModelConnection } from "../completion/local-model/connection.ts";
import { sessionFoldersIn } from "../history/sources.ts";
import { type Person, surveyPerson } from "../insight/eval/replay.ts";
import {
  evaluateTyping,
  formatTypingReport,
  type ModelSample,
  type TypingReport,
} from "../insight/eval/typing-report.ts";
import { messageOf } from "../safety/text.ts";
import { MODEL_OPTIONS, MODEL_USAGE, modelJobOf, sampleOf } from "./eval-model.ts";
import { userModelFolder } from "./manage.ts";

const USAGE = `Usage: pi-suggester eval [--json] [--local-model [--sample N] [--seed S]] [DIR...]

Replays prompts in time order and scores completion while typing.
Each DIR holds one person's pi session files. The default is your own.
--local-model scores a sample with and without the local model, at a few seconds a prompt.

${MODEL_USAGE}`;

/** Returns the exit code: 1 when the folders cannot be scored, 2 for a wrong command line. */
export async function evalCommand(argv: string[]): Promise<number> {
  let args: ReturnType<typeof parse>;
  let modelJob: ReturnType<typeof modelJobOf>;
  try {
    args = parse(argv);
    modelJob = modelJobOf(args.values);
  } catch (error) {
    process.stderr.write(`pi-suggester eval: ${messageOf(error)}\n\n${USAGE}\n`);
    return 2;
  }
  if (args.values.help) {
    process.stdout.write(`${USAGE}\n`);
    return 0;
  }
  try {
    const people = await survey(args.positionals.length > 0 ? args.positionals : [ownSessionsDir()]);
    if (modelJob) {
      process.stdout.write(`${await modelJob({ people, onProgress: showProgress })}\n`);
      return 0;
    }
    const report = args.values["local-model"]
      ? await evaluateWithModel(people, sampleOf(args.values))
      : await evaluateTyping(people, showProgress);
    process.stdout.write(`${args.values.json ? JSON.stringify(report, null, 2) : formatTypingReport(report)}\n`);
    return 0;
  } catch (error) {
    process.stderr.write(`pi-suggester eval: ${messageOf(error)}\n`);
    return 1;
  }
}

async function evaluateWithModel(people: Person[], sample: Omit<ModelSample, "score">): Promise<TypingReport> {
  const { paths, problem = "it is not installed" } = await (await userModelFolder()).find();
  if (!paths) throw new Error(`Cannot use the local model: ${problem}. Run pi-suggester local-model install.`);
  const model = new ModelConnection(paths);
  const score = (context: string, text: string) =>
    model.score(context + text).catch((error: unknown) => {
      throw new Error(`The local model failed: ${messageOf(error)}`);
    });
  return evaluateTyping(people, showProgress, { ...sample, score }).finally(() => model.stop());
}

function parse(args: string[]) {
  return parseArgs({
    args,
    allowPositionals: true,
    options: {
      json: { type: "boolean" },
      "local-model": { type: "boolean" },
      help: { type: "boolean", short: "h" },
      ...MODEL_OPTIONS,
    },
  });
}

async function survey(folders: string[]): Promise<Person[]> {
  const people: Person[] = [];
  for (const folder of folders) people.push(await surveyPerson(folder));
  const empty = people.filter((person) => person.turns.length === 0);
  const problems = empty.map(({ folder, sessions, damagedLines }) =>
    sessions === 0
      ? `${folder} holds no pi session files (*.jsonl)`
      : `${folder} holds no prompts (session files: ${sessions}, damaged lines: ${damagedLines})`,
  );
  if (empty.length === people.length) throw new Error(problems.join("; "));
  for (const problem of problems) process.stderr.write(`pi-suggester eval: ${messageOf(problem)}\n`);
  return people;
}

function ownSessionsDir(): string {
  const { standard, chosen } = sessionFoldersIn(process.env);
  return chosen ?? standard;
}

/** A counter on a terminal; a line for each tenth in a log. */
function showProgress(done: number, total: number): void {
  const text = `Replayed ${done} of ${total} prompts`;
  if (process.stderr.isTTY) process.stderr.write(done < total ? `\r${text}` : "\r\x1b[K");
  else if (Math.floor((done * 10) / total) > Math.floor(((done - 1) * 10) / total)) process.stderr.write(`${text}\n`);
}
