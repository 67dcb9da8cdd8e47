const TOKEN = /&&|\|\||\|&?|[;\n]|(?:\d|&)?[<>]+&?|&|(?:"[^"]*"|'[^']*'|\\.|[^\s;&|<>()])+/g;
const SEPARATOR = /^(?:&&?|\|[|&]?|[;\n])$/;
/** What may stand before a program's name. */
const PREFIX = /^(?:\w+=.*|sudo|env|time|nice|[{}])$/;

interface Word {
  /** As it was typed, with its quotes. A redirect's sign is a word too. */
  text: string;
  /** The offset in the line just after it. */
  end: number;
}

export interface ShellCommand {
  /** The operator between it and the command before, such as `&&`. It is empty for the first. */
  after: string;
  /** They begin with the program. */
  words: Word[];
}

/** The simple commands of a shell line, with or without its `!`. Nothing is expanded, and brackets are passed over. */
export function commandsIn(line: string): ShellCommand[] {
  let command: ShellCommand = { after: "", words: [] };
  const commands = [command];
  const blanked = line.replace(/^\s*!!?/, (mark) => " ".repeat(mark.length));
  for (const { 0: text, index } of blanked.matchAll(TOKEN)) {
    if (SEPARATOR.test(text)) {
      command = { after: text, words: [] };
      commands.push(command);
    } else if (command.words.length > 0 || !PREFIX.test(text)) command.words.push({ text, end: index + text.length });
  }
  return commands.filter(({ words }) => words.length > 0);
}

/** A command's words, with one space between each two. */
export function lineOf({ words }: ShellCommand): string {
  return words.map(({ text }) => text).join(" ");
}
