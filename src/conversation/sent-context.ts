import { isOrdinary } from "../safety/ordinary-words.ts";
import { GAP } from "../safety/text.ts";
import type { Fields } from "../store/ndjson.ts";
import { allTextOf, type BranchMessage, mapText, stringsIn } from "./messages.ts";

export const WORD = /[\p{L}\p{N}\p{M}]+/gu;
export const MAX_HIDDEN_WORDS = 50;

/** What other extensions made of the conversation in pi's last request. The comparison runs on first use. */
export class SentContext {
  private readonly given: BranchMessage[];
  private readonly sent: BranchMessage[];
  private body: { given: string[]; sent: unknown } | undefined;
  private compared: SentContext["versionOf"] | undefined;
  private changed: boolean | undefined;

  constructor(given: BranchMessage[], sent: BranchMessage[]) {
    this.given = given;
    this.sent = sent;
  }

  sawBody(given: string[], sent: unknown): void {
    this.body = { given, sent };
    this.compared = undefined;
    this.changed = undefined;
  }

  /** Whether any message was changed or dropped. One that was only added does not count. */
  isChanged(): boolean {
    this.changed ??= this.given.some((message) => this.versionOf(message) !== message);
    return this.changed;
  }

  /** The message as it was sent: itself if unchanged, and null if dropped. Undefined if the request did not cover it. */
  versionOf(message: BranchMessage): BranchMessage | null | undefined {
    this.compared ??= compare(this.given, this.sent, this.body);
    return this.compared(message);
  }

  /** The names that were taken out of prompts, to mask wherever else a request has them: in a draft, a reply or a quote. */
  hiddenWords(): string[] {
    const prompts = this.given.filter((message) => message.role === "user" && this.versionOf(message) !== message);
    if (prompts.length === 0) return [];
    const seen = this.given.map((message) => this.versionOf(message)).map((each) => (each ? allTextOf(each) : ""));
    return namesMissing(prompts.map(allTextOf), seen);
  }
}

/** The last few unusual words that some texts have, and others do not. */
export function namesMissing(texts: string[], others: string[]): string[] {
  const kept = wordsOf(others);
  return [...wordsOf(texts)].filter((word) => !kept.has(word) && !isOrdinary(word)).slice(-MAX_HIDDEN_WORDS);
}

function compare(given: BranchMessage[], sent: BranchMessage[], body: SentContext["body"]): SentContext["versionOf"] {
  const givenKeys = new Set(given.map(keyOf));
  const sentTexts = new Set(sent.map(allTextOf));
  // A key that two messages have stands for neither.
  const sentByKey = new Map<string, BranchMessage | null>();
  for (const message of sent) sentByKey.set(keyOf(message), sentByKey.has(keyOf(message)) ? null : message);
  const kept = new Set(stringsIn(body?.sent));
  const cut = body?.given.filter((text) => !kept.has(text)) ?? [];
  const keptWords = wordsOf(cut.length > 0 ? kept : []);
  // Only its provider knows the body's format, so what a hook took out of it is found by words.
  const cutFromBody = new Set([...wordsOf(cut)].filter((word) => !keptWords.has(word)));
  return (message) => {
    if (!givenKeys.has(keyOf(message))) return undefined;
    const version = sentTexts.has(allTextOf(message)) ? message : (sentByKey.get(keyOf(message)) ?? null);
    if (!version || cutFromBody.size === 0) return version;
    return mapText(version, (text) => text.replace(WORD, (word) => (cutFromBody.has(word) ? GAP : word)));
  };
}

function keyOf(message: BranchMessage): string {
  const { role, timestamp, toolCallId } = message as Fields;
  return `${role} ${timestamp} ${toolCallId}`;
}

export function wordsOf(texts: Iterable<string>): Set<string> {
  return new Set([...texts].flatMap((text) => text.match(WORD) ?? []));
}
