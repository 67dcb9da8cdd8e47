import type { ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { closest, distance } from "fastest-levenshtein";
import { labelled, wrapWords } from "../insight/view.ts";
import { clip, messageOf, oneLine, plainText } from "../safety/text.ts";
import type { Session } from "../session/session.ts";
import { abCommand } from "./ab.ts";
import { splitWord } from "./arguments.ts";
import type { Command } from "./command.ts";
import { configCommand, trustCommand } from "./config.ts";
import { doctorCommand } from "./doctor.ts";
import { evalCommand } from "./eval.ts";
import { forgetCommand } from "./forget.ts";
import { guidance } from "./guidance.ts";
import { historyCommand } from "./history.ts";
import { reportCommand, whyCommand } from "./inspect.ts";
import { localModelCommand } from "./local-model.ts";
import { offCommand, onCommand } from "./power.ts";
import { select, show } from "./screen.ts";
import { reseedCommand, seedCommand } from "./seed.ts";
import { settingsCommand } from "./settings.ts";
import { setupCommand } from "./setup.ts";
import { instructionCommand, modelCommand, thinkingCommand } from "./short-forms.ts";
import { statusCommand } from "./status.ts";
import { seedTraceCommand, traceCommand } from "./trace.ts";
import { variantCommand } from "./variant.ts";
import { unlessCancelled } from "./waiting.ts";

/** Help explains these, and only names the rest. */
const EVERYDAY_COMMANDS = [
  statusCommand,
  setupCommand,
  whyCommand,
  historyCommand,
  forgetCommand,
  settingsCommand,
  onCommand,
  offCommand,
  doctorCommand,
];
const OTHER_COMMANDS = [
  reportCommand,
  configCommand,
  modelCommand,
  thinkingCommand,
  localModelCommand,
  instructionCommand,
  trustCommand,
  seedCommand,
  reseedCommand,
  seedTraceCommand,
  traceCommand,
  guidance,
  variantCommand,
  abCommand,
  evalCommand,
];

const helpCommand: Command = {
  name: "help",
  usage: "[command]",
  summary: "List the commands, or show how to use one",
  complete: (words) => (words.length === 0 ? ALL.map(({ name }) => name) : []),
  async run({ args, show }) {
    if (args) {
      const { name, usage = "", summary } = commandNamed(args);
      return show(`/suggester ${name} ${usage}`, () => [summary]);
    }
    const rows = EVERYDAY_COMMANDS.map(({ name, summary }): [string, string] => [name, summary]);
    const others = `More: ${OTHER_COMMANDS.map(({ name }) => name).join(", ")}. /suggester help <command> explains one.`;
    return show("/suggester <command>", (width, paint) => [
      ...labelled(rows, width, paint),
      "",
      ...wrapWords(others, width).map(paint.dim),
    ]);
  },
};
const ALL: Command[] = [...EVERYDAY_COMMANDS, helpCommand, ...OTHER_COMMANDS];

/** Resolves to whether it worked: what goes wrong is told to the user. */
export async function runCommand(
  typed: string,
  ctx: ExtensionCommandContext,
  session: Session,
  isEnding = (): boolean => false,
): Promise<boolean> {
  const [name, args] = splitWord(typed.trim());
  try {
    await session.settings.dailySpend.refresh();
    await commandNamed(name || "status").run({
      args,
      session,
      ctx,
      notify: session.host.notify,
      name: "/suggester",
      project: session.project,
      show: (title, view) => show(ctx, title, view),
      confirm: async (question, action) => (await select(ctx, plainText(question), [action, "Cancel"])) === action,
      wait: (message, work) => unlessCancelled(ctx, message, work),
      isEnding,
    });
    return true;
  } catch (error) {
    session.host.notify(error instanceof Error ? clip(error.message, 1000) : messageOf(error), "warning");
    return false;
  }
}

export function completeCommand(typed: string, session: Session | undefined): AutocompleteItem[] | null {
  const words = typed.trimStart().split(/\s+/);
  const last = (words.pop() ?? "").toLowerCase();
  const [name, ...rest] = words;
  const choices =
    name === undefined
      ? ALL.map((command) => ({ label: command.name, description: command.summary }))
      : argumentsOf(name, rest, session);
  // With a whole word typed, a popup would take the Enter that should run the command.
  if (choices.some(({ label }) => label.toLowerCase() === last)) return null;
  const items = choices
    .filter(({ label }) => label.toLowerCase().startsWith(last))
    .map((choice) => ({ ...choice, value: [...words, choice.label].join(" ") }));
  return items.length > 0 ? items : null;
}

function argumentsOf(name: string, words: string[], session: Session | undefined): { label: string }[] {
  try {
    const command = ALL.find((each) => each.name === name.toLowerCase());
    return ((session && command?.complete?.(words, session)) || []).map((word) => ({ label: oneLine(word) }));
  } catch (error) {
    session?.journal.defect(error);
    return [];
  }
}

function commandNamed(typed: string): Command {
  const name = clip(typed.toLowerCase(), 40);
  const command = ALL.find((each) => each.name === name);
  if (command) return command;
  const names = ALL.map((each) => each.name);
  const near = names.find((each) => each.startsWith(name)) ?? closest(name, names);
  const meant = near.startsWith(name) || distance(name, near) <= 2 ? ` Did you mean /suggester ${near}?` : "";
  throw new Error(`There is no /suggester ${name}.${meant} /suggester help lists the commands.`);
}
