import { readdir, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Config } from "../config/schema.ts";
import type { Launch } from "../host.ts";
import type { Pause } from "../store/async.ts";
import { type Fields, parseObject } from "../store/ndjson.ts";
import { expandHome, realPath } from "../store/paths.ts";
import { MAX_LINE_BYTES, readLines } from "./session-file.ts";

const DAY_MS = 86_400_000;
/** Unlike pi's sessions, other agents' files hold the commands too. */
const COMMAND = /^\/[\w:-]+(?:\s|$)/;

export type AgentName = Config["completion"]["importFrom"][number];

/** A file that past prompts come from. It is only ever read. */
export interface SourceFile {
  file: string;
  source: "pi" | AgentName;
}

type ImportedPrompt = { text: string; time: number; session: string; cwd: string };

/** The folder of session files that this pi uses. Each has its own history. */
export interface Profile {
  folder: string;
  /** pi's default folder has a subfolder for each project. One given by `--session-dir` has none. */
  hasSubfolders: boolean;
}

/** Where pi keeps sessions, as far as its environment says. */
export function sessionFoldersIn(env: NodeJS.ProcessEnv): { standard: string; chosen: string | undefined } {
  const { PI_CODING_AGENT_DIR: agent, PI_CODING_AGENT_SESSION_DIR: chosen } = env;
  return {
    standard: expandHome(join(agent || join("~", ".pi", "agent"), "sessions")),
    chosen: chosen ? expandHome(chosen) : undefined,
  };
}

/** A session outside the default folder is in a profile of its own, unless just its file was named to pi. */
export function profileOf(defaultFolder: string, sessionFile: string | undefined, { argv, env }: Launch): Profile {
  const standard = { folder: realPath(defaultFolder), hasSubfolders: true };
  const chosen = argv.includes("--session-dir")
    ? argv[argv.indexOf("--session-dir") + 1]
    : sessionFoldersIn(env).chosen;
  const folder = sessionFile === undefined ? chosen : dirname(sessionFile);
  if (folder === undefined || realPath(folder) === standard.folder) return standard;
  const isProjectFolder = realPath(dirname(folder)) === standard.folder;
  const isNamed = argv.some((word) => word.endsWith(".jsonl") && dirname(resolve(word)) === resolve(folder));
  return !chosen && (isProjectFolder || isNamed) ? standard : { folder: realPath(folder), hasSubfolders: false };
}

/** A session file's path as `sessionFilesOf` lists it, however pi's folder was reached. */
export function canonicalPath(sessionFile: string): string {
  return join(realPath(dirname(sessionFile)), basename(sessionFile));
}

export async function sessionFilesOf({ folder, hasSubfolders }: Profile): Promise<SourceFile[]> {
  const children = hasSubfolders ? await readdir(folder, { withFileTypes: true }).catch(() => []) : [];
  const subfolders = children.filter((child) => !child.isFile()).map(({ name }) => realPath(join(folder, name)));
  const files: SourceFile[] = [];
  for (const each of new Set([folder, ...subfolders])) {
    for (const name of await readdir(each).catch(() => []))
      if (name.endsWith(".jsonl")) files.push({ file: join(each, name), source: "pi" });
  }
  return files;
}

/** The agents whose history can be imported. `variable` moves an agent's folder away from `folder` at home. */
const AGENTS = {
  "claude-code": {
    title: "Claude Code",
    variable: "CLAUDE_CONFIG_DIR",
    folder: ".claude",
    promptIn: (row: Fields) => ({ text: row.display, time: Number(row.timestamp), session: row.sessionId }),
  },
  codex: {
    title: "Codex",
    variable: "CODEX_HOME",
    folder: ".codex",
    promptIn: (row: Fields) => ({ text: row.text, time: Number(row.ts) * 1000, session: row.session_id }),
  },
};

export function importedFile(source: AgentName, home: string, env: NodeJS.ProcessEnv): SourceFile {
  const { variable, folder } = AGENTS[source];
  return { source, file: resolve(env[variable] || join(home, folder), "history.jsonl") };
}

/** The other agents whose history is on this machine. It does not open their files. */
export async function agentsWithHistory(
  home: string,
  env: NodeJS.ProcessEnv,
): Promise<{ name: AgentName; title: string }[]> {
  const found = [];
  for (const name of Object.keys(AGENTS) as AgentName[]) {
    const stats = await stat(importedFile(name, home, env).file).catch(() => undefined);
    if (stats?.size) found.push({ name, title: AGENTS[name].title });
  }
  return found;
}

/** The prompts in another agent's history, unfiltered. `cwd` is empty where it names no project. */
export async function* importedPrompts(agent: AgentName, file: string, pause: Pause): AsyncGenerator<ImportedPrompt> {
  for await (const line of readLines(file, MAX_LINE_BYTES)) {
    await pause();
    const row = parseObject(line) ?? {};
    const { text, time, session } = AGENTS[agent].promptIn(row);
    if (typeof text !== "string" || COMMAND.test(text) || !Number.isFinite(time)) continue;
    const cwd = typeof row.project === "string" && isAbsolute(row.project) ? row.project : "";
    // Where a row names no session, a day stands in for one.
    const id = typeof session === "string" ? session.slice(0, 40) : String(Math.floor(time / DAY_MS));
    yield { text, time, session: id, cwd };
  }
}
