import { readdir, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Config } from "../config/schema.ts";
import { typedText } from "../conversation/messages.ts";
import type { Launch } from "../host.ts";
import type { Pause } from "../store/async.ts";
import { type Fields, parseObject } from "../store/ndjson.ts";
import { realPath } from "../store/project.ts";
import { expandHome } from "../store/user-folder.ts";
import type { AutomatedMessages } from "./automated.ts";
import { ConversationFilter, type PastPrompt } from "./learnable.ts";
import { readLines } from "./lines.ts";
import type { Exchange } from "./session-file.ts";
import { readSessionHeader, scanSession } from "./session-file.ts";
import type { Withheld } from "./withheld.ts";

const MAX_IMPORTED_LINE_BYTES = 512 * 1024;
const DAY_MS = 86_400_000;

export type AgentName = Config["completion"]["importFrom"][number];

/** Where a source puts what it reads. */
export interface Collector {
  /** Whether prompts that were typed in a folder are wanted. An empty `cwd` is an unknown one. */
  wants(cwd: string): boolean;
  /** How much would be kept of the reply before a prompt of that time. */
  replyLength(time: number): number;
  add(prompt: PastPrompt, cwd: string): Promise<void>;
  pause: Pause;
}

/** Somewhere that past prompts come from. Its files are only ever read. */
export interface HistorySource {
  name: "pi" | AgentName;
  files(pause: Pause): Promise<string[]>;
  /** Reads from an offset on. Resolves to the offset to resume from when the file has grown. */
  read(file: string, from: number, collector: Collector): Promise<number>;
}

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

/** A session file's path as `piSource` lists it, however pi's folder was reached. */
export function canonicalPath(sessionFile: string): string {
  return join(realPath(dirname(sessionFile)), basename(sessionFile));
}

export function piSource(
  { folder, hasSubfolders }: Profile,
  automated: AutomatedMessages,
  withheld: Withheld,
): HistorySource {
  return {
    name: "pi",
    async files(pause) {
      const children = hasSubfolders ? await readdir(folder, { withFileTypes: true }).catch(() => []) : [];
      const subfolders = children
        .filter((child) => !child.isFile())
        .map((child) => (child.isDirectory() ? join(folder, child.name) : realPath(join(folder, child.name))));
      const files: string[] = [];
      for (const each of new Set([folder, ...subfolders])) {
        await pause();
        for (const name of await readdir(each).catch(() => []))
          if (name.endsWith(".jsonl")) files.push(join(each, name));
      }
      return files;
    },
    async read(file, from, collector) {
      const cwd = (await readSessionHeader(file))?.cwd;
      if (!cwd || !collector.wants(cwd)) return 0;
      const wasTyped = await automated.testFor(cwd);
      await withheld.refresh();
      const filter = new ConversationFilter();
      let [answersWithheld, hasWithheld] = [false, false];
      const take = ({ message, time, reply, provider, replyProvider, isWithheld }: Exchange): unknown => {
        const reason = isWithheld ? "off" : withheld.reasonFor(message.timestamp);
        // A reply may repeat the prompt that it answered, and is quoted along with the next.
        const keepsReply = !answersWithheld && (provider === undefined || provider === replyProvider);
        const prompt = filter.exchange(typedText(message), reply, time, keepsReply ? collector.replyLength(time) : 0);
        answersWithheld = reason !== undefined;
        hasWithheld ||= answersWithheld;
        const sentAt = typeof message.timestamp === "number" ? message.timestamp : undefined;
        return reason !== "off" && wasTyped(message) && collector.add({ ...prompt, provider, sentAt }, cwd);
      };
      const { offset } = await scanSession(file, from, take, collector.pause);
      // Neither secrets nor what was withheld are stored, so only a reading from the start can know them again.
      return filter.known.length > 0 || hasWithheld ? 0 : offset;
    },
  };
}

interface Agent {
  name: AgentName;
  title: string;
  /** The variable that moves its folder, and the folder's name at home otherwise. */
  variable: string;
  folder: string;
  promptIn(row: Fields): { text: unknown; time: number; session: unknown; cwd?: unknown };
}

const AGENTS: readonly Agent[] = [
  {
    name: "claude-code",
    title: "Claude Code",
    variable: "CLAUDE_CONFIG_DIR",
    folder: ".claude",
    promptIn: (row) => ({ text: row.display, time: Number(row.timestamp), session: row.sessionId, cwd: row.project }),
  },
  {
    name: "codex",
    title: "Codex",
    variable: "CODEX_HOME",
    folder: ".codex",
    promptIn: (row) => ({ text: row.text, time: Number(row.ts) * 1000, session: row.session_id }),
  },
];

export function importSources(names: readonly AgentName[], home: string, env: NodeJS.ProcessEnv): HistorySource[] {
  const agents = AGENTS.filter(({ name }) => names.includes(name));
  return agents.map((agent) => agentSource(agent, historyFileOf(agent, home, env)));
}

/** The other agents whose history is on this machine. It does not open them. */
export async function agentsWithHistory(
  home: string,
  env: NodeJS.ProcessEnv,
): Promise<Pick<Agent, "name" | "title">[]> {
  const found: Agent[] = [];
  for (const agent of AGENTS) {
    if ((await stat(historyFileOf(agent, home, env)).catch(() => undefined))?.size) found.push(agent);
  }
  return found;
}

function historyFileOf({ variable, folder }: Agent, home: string, env: NodeJS.ProcessEnv): string {
  return resolve(env[variable] || join(home, folder), "history.jsonl");
}

function agentSource(agent: Agent, historyFile: string): HistorySource {
  return {
    name: agent.name,
    files: async () => [historyFile],
    async read(file, from, collector) {
      let offset = from;
      // Those of the sessions that have had a secret, which a later prompt may repeat with no label.
      const filters = new Map<string, ConversationFilter>();
      for await (const lines of readLines(file, from, MAX_IMPORTED_LINE_BYTES)) {
        for (const line of lines) {
          await collector.pause();
          const row = parseObject(line.bytes);
          if (row || !line.isOpen) offset = line.end;
          const { text, time, session, cwd } = agent.promptIn(row ?? {});
          const folder = typeof cwd === "string" && isAbsolute(cwd) ? cwd : "";
          // Unlike pi's sessions, these files hold the commands too.
          if (
            typeof text !== "string" ||
            /^\/[\w:-]+(?:\s|$)/.test(text) ||
            !Number.isFinite(time) ||
            !collector.wants(folder)
          )
            continue;
          // Where a row names no session, a day stands in for one.
          const id = typeof session === "string" ? session.slice(0, 40) : String(Math.floor(time / DAY_MS));
          const filter = filters.get(id) ?? new ConversationFilter();
          await collector.add({ ...filter.exchange(text, "", time, 0), session: id }, folder);
          if (filter.known.length > 0) filters.set(id, filter);
        }
      }
      return offset;
    },
  };
}
