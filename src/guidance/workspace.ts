// The workspace, and the tool calls in a conversation that show it being indexed.
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { type ParseEntry, parse } from "shell-quote";
import { type Project, realPath } from "../store/project.ts";

/** Where the gate looks: the workspace, and the user's home and environment. */
export interface Workspace {
  /** A real path. */
  cwd: string;
  /** `cwd`, then each folder up to the project's root. An index of any of them is this workspace's. */
  folders: string[];
  home: string;
  env: NodeJS.ProcessEnv;
}

export interface ToolCall {
  name: string;
  args: unknown;
}

export interface ToolOutcome {
  failed: boolean;
  text: string;
}

const MAX_COMMAND_CHARS = 4000;
const WRAPPER = /^(?:\w+=.*|env|time|nice|nohup|exec|command|timeout|\d+[smh]?)$/;
const PROGRAM = /(?:^|[\\/])(?:cgc|codegraphcontext)(?:\.exe)?$/;
const INDEXING_VERBS = ["index", "i", "watch", "w"];
const PLAIN_FLAGS = ["--force", "-f", "--summarize", "-s", "--no-progress"];

export function workspaceOf(project: Project, env: NodeJS.ProcessEnv): Workspace {
  const cwd = realPath(project.cwd);
  const folders = [cwd];
  for (let at = cwd; at !== project.root && at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  const home = (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
  return { cwd, folders, home, env };
}

/** For a path that cgc has resolved. It touches no file: an unrelated repository may be on a dead mount. */
export function isWorkspace(workspace: Workspace, path: string): boolean {
  return workspace.folders.some((folder) => relative(folder, path) === "");
}

/** Whether the call starts to index this workspace. In doubt it says no: the database's files will tell. */
export function startsIndexing(workspace: Workspace, { name, args }: ToolCall): boolean {
  const { command, repo_path, path = repo_path, graph_name } = (args ?? {}) as Record<string, unknown>;
  if (isTool(name, "add_code_to_graph") || isTool(name, "watch_directory")) {
    return typeof path === "string" && !graph_name && isWorkspace(workspace, realPath(resolve(workspace.cwd, path)));
  }
  return isShell(name) && typeof command === "string" && commandIndexes(workspace, command, name);
}

/** A pipe hides cgc's exit code, and its MCP server reports errors as results. */
export function indexingFailed({ failed, text }: ToolOutcome): boolean {
  const errorLine = /^(?:[A-Z]\w+ ){0,2}Error:|^An error occurred|: command not found|"error":/m;
  return failed || errorLine.test(text.slice(-4000));
}

/** An MCP server holds the lock that a probe needs, but its own answer is as good. */
export function listsWorkspace(workspace: Workspace, name: string, { failed, text }: ToolOutcome): boolean {
  if (failed || !isTool(name, "list_indexed_repositories")) return false;
  const paths = Array.from(text.slice(0, 100_000).matchAll(/"path": ?("(?:[^"\\]|\\.)*")/g), (match) => match[1]);
  return paths.some((quoted) => {
    try {
      return isWorkspace(workspace, JSON.parse(quoted ?? ""));
    } catch {
      return false;
    }
  });
}

export function isShell(name: string): boolean {
  return name === "bash" || name === "powershell";
}

/** pi names an MCP tool `mcp__<server>__<tool>`; adapters use other prefixes, or none. */
export function isTool(name: string, tool: string): boolean {
  return name === tool || name.endsWith(`_${tool}`);
}

function commandIndexes(workspace: Workspace, command: string, shell: string): boolean {
  if (command.length > MAX_COMMAND_CHARS || command.includes("<<") || !/cgc|codegraphcontext/.test(command)) {
    return false;
  }
  let cwd = workspace.cwd;
  const locate = (word: string): string =>
    resolve(cwd, /^~(?:\/|$)/.test(word) ? join(workspace.home, word.slice(1)) : word);
  for (const words of simpleCommands(command, shell)) {
    const start = words.findIndex((word) => !WRAPPER.test(word));
    const [program = "", verb = "", ...rest] = words.slice(start);
    if (program === "cd" || program === "pushd") cwd = locate(verb || "~");
    if (!PROGRAM.test(program) || !INDEXING_VERBS.includes(verb)) continue;
    // Any other flag may ask for help, or name a database that a plain query would not read.
    const [target = ".", ...others] = rest.filter((word) => !PLAIN_FLAGS.includes(word));
    if (others.length === 0 && isWorkspace(workspace, realPath(locate(target)))) return true;
  }
  return false;
}

/** The words of each command in a script, without comments and redirections. None if it cannot be parsed. */
function simpleCommands(script: string, shell: string): string[][] {
  // shell-quote takes a newline for a space.
  const text = script.replaceAll("$(pwd)", ".").replaceAll("\\\n", " ").replaceAll("\n", "\n;");
  const commands: string[][] = [[]];
  let redirected = false;
  for (const token of tokensOf(text, shell === "powershell" ? "`" : "\\")) {
    const words = commands.at(-1) ?? [];
    if (redirected) redirected = false;
    else if (typeof token === "string") words.push(token);
    else if ("pattern" in token) words.push(token.pattern);
    else if ("op" in token && token.op.includes(">")) {
      redirected = true;
      // The 2 of `2>&1`.
      if (/^\d$/.test(words.at(-1) ?? "")) words.pop();
    } else commands.push([]);
  }
  return commands;
}

function tokensOf(text: string, escapeCharacter: string): ParseEntry[] {
  try {
    const tokens = parse(text, (name) => (name === "PWD" ? "." : `$${name}`), { escape: escapeCharacter });
    // Its comments run to the end of the text, not of the line.
    return tokens.flatMap((token) =>
      typeof token === "object" && "comment" in token
        ? tokensOf(token.comment.replace(/^.*/, ""), escapeCharacter)
        : token,
    );
  } catch {
    return [];
  }
}
