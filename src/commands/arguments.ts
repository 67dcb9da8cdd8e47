import type { Command } from "./command.ts";

/** The first word, and all that follows it as typed. */
export function splitWord(text: string): [word: string, rest: string] {
  const [word = ""] = text.split(/\s/, 1);
  return [word, text.slice(word.length).trim()];
}

/** Takes the first word when it is one of `words`, in any letter case. */
export function takeWord<W extends string>(text: string, words: readonly W[]): [word: W | undefined, rest: string] {
  const [first, rest] = splitWord(text);
  const word = words.find((each) => each === first.toLowerCase());
  return word ? [word, rest] : [undefined, text];
}

export function misuse({ name, usage = "" }: Pick<Command, "name" | "usage">): Error {
  return new Misuse(`Usage: /suggester ${name} ${usage}`.trim());
}

/** An argument that is a whole number from 1 to `most`, or `usual` when it is empty. Undefined for any other text. */
export function numberIn(text: string, { usual, most }: { usual: number; most: number }): number | undefined {
  const number = text === "" ? usual : Number(text);
  return /^\d*$/.test(text) && number >= 1 && number <= most ? number : undefined;
}

/** A wrong command line. */
export class Misuse extends Error {}
