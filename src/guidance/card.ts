import { packageFile } from "../store/package.ts";
import { isShell, isTool } from "./workspace.ts";

export const VERSION_LINE = "Covers cgc 0.6.x. On another version, check `cgc --help` first.";
export const SKILL_PATH = packageFile("src/guidance/skill/SKILL.md");

const ROUTING = [
  "CodeGraphContext (cgc) has a code graph of this workspace, or is building one.",
  "A graph query beats text search for structure: callers, callees, importers, inheritance, dead code.",
  "Use text search for strings, comments, config and docs, and for code edited since indexing.",
];
// Not `analyze chain`: on Kuzu, 0.6.13 misses even a direct call.
const COMMANDS = [
  "- `cgc analyze callers|calls <function>`",
  "- `cgc analyze deps <module>`",
  "- `cgc analyze tree <class>`",
  "- `cgc analyze overrides <method>`",
  "- `cgc analyze dead-code|complexity`",
  "- `cgc find name|pattern <name>`",
];
const MCP_TOOLS = [
  "analyze_code_relationships",
  "find_code",
  "find_dead_code",
  "find_most_complex_functions",
  "execute_cypher_query",
] as const;
const CAUTION = "The graph can miss calls. If a query fails or finds nothing, search the text. Index only when asked.";

/** Undefined when the agent has neither a shell nor cgc's MCP tools. */
export function writeCard(toolNames: string[], withSkill: boolean): string | undefined {
  const tools = mcpTools(toolNames);
  if (tools.length === 0 && !toolNames.some(isShell)) return undefined;
  const routes =
    tools.length > 0
      ? ["Use these tools, since their server may lock out the shell command:", ...tools.map((name) => `- ${name}`)]
      : COMMANDS;
  return [...ROUTING, ...routes, CAUTION, VERSION_LINE, ...(withSkill ? [skillEntry()] : [])].join("\n");
}

/** Offered here and not as one of pi's skills, which pi would announce before any probe has run. */
function skillEntry(): string {
  return `Skill cgc-routing: before a refactoring, an impact analysis or a dead-code sweep, read ${SKILL_PATH} for which query answers which question, and where the graph misleads.`;
}

/** Tools of one server, known by the name that only cgc uses: `find_code` could be anybody's. */
function mcpTools(toolNames: string[]): string[] {
  const [mark] = MCP_TOOLS;
  const marked = toolNames.find((name) => isTool(name, mark) && /^[\w-]{1,128}$/.test(name));
  if (!marked) return [];
  const prefix = marked.slice(0, -mark.length);
  return MCP_TOOLS.map((tool) => prefix + tool).filter((name) => toolNames.includes(name));
}
