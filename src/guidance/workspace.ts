// The workspace, and the tool calls in a conversation that show it being indexed.

import { homedir } from "node:os";
import { dirname, relative, resolve } from "node:path";
import { quietly } from "../safety/quietly.ts";
import { realPath } from "../store/paths.ts";
import type { Project } from "../store/project.ts";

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

/** A command line that begins with `cgc index` or `cgc watch`, has at most one plain path, and no flag but `--force`. */
const INDEXING = /^\s*cgc (?:index|watch)(?: +(?!-)([\w./-]+))?(?: +--force)? *(?:$|[|;&>\n]|2>)/;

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

/** Whether the call plainly starts to index this workspace. Any other way of indexing shows in the database's files. */
export function startsIndexing(workspace: Workspace, { name, args }: ToolCall): boolean {
  const { command, repo_path, path = repo_path, graph_name } = (args ?? {}) as Record<string, unknown>;
  const namesWorkspace = (target: unknown): boolean =>
    typeof target === "string" && isWorkspace(workspace, realPath(resolve(workspace.cwd, target)));
  if (isTool(name, "add_code_to_graph") || isTool(name, "watch_directory")) return !graph_name && namesWorkspace(path);
  const match = isShell(name) && typeof command === "string" ? INDEXING.exec(command) : null;
  return match !== null && namesWorkspace(match[1] ?? ".");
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
  return paths.some((quoted = "") => quietly(() => isWorkspace(workspace, JSON.parse(quoted))));
}

export function isShell(name: string): boolean {
  return name === "bash" || name === "powershell";
}

/** pi names an MCP tool `mcp__<server>__<tool>`; adapters use other prefixes, or none. */
export function isTool(name: string, tool: string): boolean {
  return name === tool || name.endsWith(`_${tool}`);
}
