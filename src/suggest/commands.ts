import { excerpt } from "../safety/secrets.ts";

export interface SlashCommand {
  name: string;
  description?: string;
}

const OURS = /^suggester/i;
const ENDS_SESSION =
  /(?:^|[:_-])(?:q|quit|exit|bye|new|clear|reset|restart|reload|resume|fork|clone|tree|switch|import|handoff|logout|shutdown)(?:$|[:_-])/i;
const SAYS_IT_ENDS_SESSION =
  /\b(?:quits?|exits?|shuts? ?down)\b|\b(?:new|fresh|another|switch\w*|replac\w+|end\w*|clear\w*|fork\w*|reset\w*)\b.{0,24}\b(?:session|conversation)\b/i;

/** Of the commands that pi has, those that may be suggested. */
export function suggestable(commands: readonly (SlashCommand & { source: string })[]): SlashCommand[] {
  // Skills and templates only expand into a prompt; an extension's command can do anything.
  const endsSession = ({ name, description = "" }: SlashCommand): boolean =>
    ENDS_SESSION.test(name) || SAYS_IT_ENDS_SESSION.test(description.slice(0, 300));
  return commands
    .filter((command) => /^[\w:.-]{1,64}$/.test(command.name) && !OURS.test(command.name))
    .filter((command) => command.source !== "extension" || !endsSession(command))
    .map(({ name, description }) => ({ name, description }));
}

/** A line each, those that the user has typed first. */
export function describeCommands(commands: readonly SlashCommand[], prompts: readonly string[]): string[] {
  const used = new Set(prompts.map(commandName));
  return commands
    .toSorted((a, b) => Number(used.has(b.name)) - Number(used.has(a.name)))
    .slice(0, 20)
    .map(({ name, description = "" }) => `/${name} ${excerpt(description, 50)}`.trim());
}

export function commandName(text: string): string | undefined {
  return /^\/(\S{1,100})/.exec(text)?.[1];
}
