import { homedir } from "node:os";
import { createInterface } from "node:readline/promises";
import { parseArgs } from "node:util";
import { ModelFolder } from "../completion/local-model/folder.ts";
import { install, installPlan } from "../completion/local-model/install.ts";
import type { Config } from "../config/schema.ts";
import { openSettings } from "../config/settings.ts";
import { plainText } from "../safety/text.ts";
import { openProject } from "../store/project.ts";
import { Misuse, print } from "./terminal.ts";

const COMMAND = "pi-suggester local-model";

export async function localModelCommand(args: string[]): Promise<void> {
  const options = { yes: { type: "boolean", short: "y" } } as const;
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options });
  const action = positionals.join(" ") || "status";
  const folder = await userModelFolder();
  if (action === "status") print(plainText((await folder.describe(COMMAND)).join("\n")));
  else if (action === "remove") print(await folder.remove());
  else if (action === "install") await installCommand(folder, values.yes === true);
  else throw new Misuse(`local-model takes install, status or remove, not "${action}"`);
}

/** The folder as the user's own config describes it. No project has a say. */
export async function userModelFolder(): Promise<ModelFolder> {
  const project = openProject(homedir());
  const notify = (message: string): void => void process.stderr.write(`${message}\n`);
  const settings = await openSettings({
    project,
    notify,
    watch: false,
    onChange() {},
  });
  const { completion }: Config = settings.current();
  await settings.stop();
  return new ModelFolder(project.userFolder, completion.localModelFile);
}

async function installCommand(folder: ModelFolder, isConfirmed: boolean): Promise<void> {
  print(plainText(await installPlan(folder)));
  if (!isConfirmed && !(await confirm("Install it? [y/N] "))) {
    throw new Error("Nothing was installed. To install without being asked, add --yes.");
  }
  const controller = new AbortController();
  const stopped = new Error(`The install was stopped. Run ${COMMAND} install to carry on.`);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort(stopped));
  let shown = "";
  try {
    await install(folder, controller.signal, (progress) => {
      // A log gets a line for each tenth.
      const step = process.stderr.isTTY ? progress : progress.replace(/\d%/, "");
      if (step !== shown) process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${progress}` : `${progress}\n`);
      shown = step;
    });
  } finally {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
  print("The local model is installed. A running pi uses it after the next reply.");
}

/** False when the input ends without an answer. */
async function confirm(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: question });
  lines.prompt();
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y(?:es)?$/i.test(value.trim());
}
