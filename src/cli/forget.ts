import { createInterface } from "node:readline/promises";
import { parseArgs } from "node:util";
import { openSettings } from "../config/settings.ts";
import { forget } from "../history/erase.ts";
import { describeForgotten, describeFound, textToForget } from "../history/forget.ts";
import { PastSessions } from "../history/past-sessions.ts";
import { sessionFoldersIn } from "../history/sources.ts";
import type { Project } from "../store/project.ts";
import { openProject } from "../store/project.ts";
import { Misuse, print } from "./terminal.ts";

/** Asks first on a terminal, unless `--yes` is given. */
export async function forgetCommand(args: string[]): Promise<void> {
  const options = { yes: { type: "boolean", short: "y" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const text = textToForget(positionals.join(" "));
  if (!text) throw new Misuse("forget needs the text to forget");
  const project = openProject(process.cwd());
  const history = await openHistory(project);
  const prompts = await history.containing(text);
  print(describeFound(prompts));
  if (prompts.length > 0 && !values.yes && process.stdin.isTTY && !(await confirm()))
    return print("Nothing was forgotten.");
  await forget(project, "text", text, prompts);
  print(describeForgotten(prompts));
}

async function openHistory(project: Project): Promise<PastSessions> {
  const ignore = (): undefined => undefined;
  const settings = await openSettings({
    project,
    notify: ignore,
    onChange: ignore,
    watch: false,
  });
  return new PastSessions({
    project,
    sessionsDir: sessionFoldersIn(process.env).standard,
    sessionFile: undefined,
    config: () => settings.current().completion,
    launch: { argv: [], env: process.env },
  });
}

async function confirm(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question("Forget? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
