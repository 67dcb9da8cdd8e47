import { join, resolve } from "node:path";
import { realPath } from "../store/project.ts";
import { isWorkspace, type Place } from "./place.ts";

export interface ToolCall {
  name: string;
  args: unknown;
}

export interface ToolOutcome {
  failed: boolean;
  text: string;
}

const MAX_COMMAND_CHARS = 4000;
const WORD_OR_OPERATOR = /#.*|\d?>>?&?|&>>?|[;&|\n()]+|(?:"[^"]*"|'[^']*'|[^\s"';&|()>])+/g;
const WRAPPER = /^(?:\w+=.*|env|time|nice|nohup|exec|command|timeout|\d+[smh]?)$/;
const PROGRAM = /(?:^|[\\/])(?:cgc|codegraphcontext)(?:\.exe)?$/;
const INDEXING_VERBS = ["index", "i", "watch", "w"];
const PLAIN_FLAGS = ["--force", "-f", "--summarize", "-s", "--no-progress"];

/** Whether the call starts to index this workspace. In doubt it says no: the database's files will tell. */
export function startsIndexing(place: Place, { name, args }: ToolCall): boolean {
  const { command, repo_path, path = repo_path, graph_name } = (args ?? {}) as Record<string, unknown>;
  if (isTool(name, "add_code_to_graph") || isTool(name, "watch_directory")) {
    return typeof path === "string" && !graph_name && isWorkspace(place, realPath(resolve(place.cwd, path)));
  }
  return isShell(name) && typeof command === "string" && commandIndexes(place, command);
}

/** A pipe hides cgc's exit code, and its MCP server reports errors as results. */
export function indexingFailed({ failed, text }: ToolOutcome): boolean {
  const complaint = /^(?:[A-Z]\w+ ){0,2}Error:|^An error occurred|: command not found|"error":/m;
  return failed || complaint.test(text.slice(-4000));
}

/** An MCP server holds the lock that a probe needs, but its own answer is as good. */
export function listsWorkspace(place: Place, name: string, { failed, text }: ToolOutcome): boolean {
  if (failed || !isTool(name, "list_indexed_repositories")) return false;
  const paths = Array.from(text.slice(0, 100_000).matchAll(/"path": ?("(?:[^"\\]|\\.)*")/g), (match) => match[1]);
  return paths.some((quoted) => {
    try {
      return isWorkspace(place, JSON.parse(quoted ?? ""));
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

function commandIndexes(place: Place, command: string): boolean {
  if (command.length > MAX_COMMAND_CHARS || command.includes("<<") || !/cgc|codegraphcontext/.test(command)) {
    return false;
  }
  let cwd = place.cwd;
  const locate = (word: string): string =>
    resolve(cwd, /^~(?:\/|$)/.test(word) ? join(place.home, word.slice(1)) : word.replace(/^\$(?:PWD\b|\{PWD\})/, "."));
  for (const words of simpleCommands(command.replaceAll("$(pwd)", "."))) {
    const start = words.findIndex((word) => !WRAPPER.test(word));
    const [program = "", verb = "", ...rest] = words.slice(start);
    if (program === "cd" || program === "pushd") cwd = locate(verb || "~");
    if (!PROGRAM.test(program) || !INDEXING_VERBS.includes(verb)) continue;
    // Any other flag may ask for help, or name a database that a plain query would not read.
    const [target = ".", ...others] = rest.filter((word) => !PLAIN_FLAGS.includes(word));
    if (others.length === 0 && isWorkspace(place, realPath(locate(target)))) return true;
  }
  return false;
}

/** The words of each command in a line, without quotes, comments and redirections. */
function simpleCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  let redirected = false;
  for (const [token] of line.matchAll(WORD_OR_OPERATOR)) {
    if (/^[\d&]?>/.test(token)) redirected = true;
    else if (redirected) redirected = false;
    else if (/^[#;&|\n()]/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  }
  return commands;
}
