import { homedir } from "node:os";
import { parseArgs } from "node:util";
import { forgetText } from "../commands/forget.ts";
import { manageLocalModel } from "../commands/local-model.ts";
import { ModelFolder } from "../completion/local-model/folder.ts";
import { readConfig } from "../config/settings.ts";
import { PastSessions } from "../history/past-sessions.ts";
import { sessionFoldersIn } from "../history/sources.ts";
import { openProject } from "../store/project.ts";
import { terminal } from "./terminal.ts";

const YES = { yes: { type: "boolean", short: "y" } } as const;

/** Asks first on a terminal, unless `--yes` is given. */
export async function runForget(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: YES, allowPositionals: true });
  const front = terminal(values.yes || !process.stdin.isTTY);
  const { completion } = await readConfig(front.project);
  const history = new PastSessions({
    project: front.project,
    sessionsDir: sessionFoldersIn(process.env).standard,
    sessionFile: undefined,
    config: () => completion,
    launch: { argv: [], env: process.env },
  });
  await forgetText(front, history, positionals.join(" "));
}

export async function runLocalModel(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: YES, allowPositionals: true });
  const [front, folder] = [terminal(values.yes), await userModelFolder()];
  await manageLocalModel(front, positionals.join(" "), {
    folder,
    async install() {
      const { install } = await import("../completion/local-model/install.ts");
      const isDone = await front.wait("Installing the local model", (signal, say) =>
        install(folder, signal, say).then(() => true),
      );
      if (!isDone) throw new Error("The install was stopped. Run pi-suggester local-model install to carry on.");
      return "The local model is installed. A running pi uses it after the next reply.";
    },
  });
}

/** The folder as the user's own config describes it. No project has a say. */
export async function userModelFolder(): Promise<ModelFolder> {
  const project = openProject(homedir());
  const { completion } = await readConfig(project, (message) => void process.stderr.write(`${message}\n`));
  return new ModelFolder(project, completion.localModelFile);
}
