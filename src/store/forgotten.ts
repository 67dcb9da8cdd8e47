import { forgottenUntil, spellingOfVersion1 } from "../migrations/index.ts";
import { type CheckedText, type CheckOptions, check, clean } from "../safety/checked.ts";
import { GAP } from "../safety/text.ts";
import { type Hash, HashSearch, hashOf } from "./hash-search.ts";
import { Log } from "./log.ts";
import { searchable, spellings } from "./searchable.ts";
import type { StateFolder } from "./state-folder.ts";
import { watchFiles } from "./watch.ts";

const FILE = "forgotten.ndjson";
const MAX_BYTES = 16 * 1024 * 1024;
/** More than the prompts and replies of a very long session. */
const MAX_CLEARED_CHARS = 8_000_000;
/** The time of new text, which is later than any row whatever the clock says. */
const NOW = Number.POSITIVE_INFINITY;

/** A row keeps a short hash of the text, never the text. */
interface Row extends Hash {
  v: 1 | 2;
  /** When it was added. The order of rows is the file's. */
  at: number;
  /** `text`: all that holds it. `prompt`: what is exactly this. `retyped`: undoes a `prompt`. */
  kind: "text" | "prompt" | "retyped";
}

/** What the user has asked to forget, in any pi. Whatever stores, sends or shows text asks this first. */
export class Forgotten {
  /** Names each state that the list has had, oldest first. It only grows, unless the user deletes it. */
  revisions = [""];
  private readonly folder: StateFolder;
  private readonly log: Log;
  private texts = new HashSearch([]);
  /** Texts that hold nothing forgotten. Each turn asks about the whole conversation again. */
  private cleared = { texts: new Set<string>(), chars: 0 };
  /** By kind and hash, the time up to which text is forgotten. */
  private until = new Map<string, number>();
  private hasV1 = false;
  private onChange: (() => void) | undefined;

  constructor(userFolder: StateFolder) {
    this.folder = userFolder;
    this.log = new Log(userFolder, { name: FILE, maxBytes: MAX_BYTES });
  }

  get revision(): string {
    return this.revisions.at(-1) ?? "";
  }

  /** Rejects when the list cannot be read: without it, forgotten text would come back. */
  refresh(): Promise<void> {
    return this.log.refresh((rows) => {
      const before = this.revision;
      this.take(rows.filter((row) => [row.at, row.length, row.hash].every(Number.isInteger)) as unknown as Row[]);
      if (this.revision !== before) this.onChange?.();
    });
  }

  /** Follows other processes until the function that it returns is called. */
  watch(onChange: () => void): () => void {
    this.onChange = onChange;
    return watchFiles([this.folder.path(FILE)], () => void this.refresh().catch(this.folder.report));
  }

  add(entries: { kind: Row["kind"]; text: string }[]): Promise<void> {
    return this.append(entries.map(({ kind, text }) => ({ kind, ...hashOf(searchable(text)) })));
  }

  /** As in a shell, a prompt that was taken out of the history comes back when it is sent again. */
  async retyped(prompt: string): Promise<void> {
    const hashes = this.promptHashes(this.spellingsOf(prompt), NOW);
    if (hashes.length > 0) await this.append(hashes.map((hash) => ({ kind: "retyped", ...hash })));
  }

  /** The text, if it is plain and holds no secret and nothing forgotten. Newlines and tabs count as plain. */
  check(text: string, options?: CheckOptions): CheckedText | undefined {
    return check(text, this, options);
  }

  /** The text, made fit to send or to store. */
  clean(text: string): CheckedText {
    return clean(text, this);
  }

  /** `time` is when the text was written. Whoever reads text from a session's file must give it. */
  isIn(text: string, time = NOW): boolean {
    if (this.revision === "" || this.cleared.texts.has(text)) return false;
    const lines = this.spellingsOf(text);
    const isCovered = (at: number): boolean =>
      this.promptHashes(lines, at).length > 0 || [...new Set(lines)].some((line) => this.spansIn(line, at).length > 0);
    if (isCovered(0)) return isCovered(time);
    if (this.cleared.chars > MAX_CLEARED_CHARS) this.cleared = { texts: new Set(), chars: 0 };
    this.cleared.texts.add(text);
    this.cleared.chars += text.length;
    return false;
  }

  /** The text with a gap for each word that has a part in something forgotten. */
  mask(text: string, time = NOW): string {
    if (!this.isIn(text, time)) return text;
    const words = text.split(/(?<=\s)(?=\S)/);
    const spelled = words.map((word) => this.spellingsOf(word));
    const masked = [...words];
    for (const way of spelled[0]?.keys() ?? []) {
      const parts = spelled.map((each) => each[way] ?? "");
      const spans = this.spansIn(parts.filter(Boolean).join(" "), time);
      let end = -1;
      for (const [at, part] of parts.entries()) {
        const start = end + 1;
        if (part) end = start + part.length;
        if (spans.some(({ from, to }) => from < end && start < to)) masked[at] = words[at]?.replace(/\S+/, GAP) ?? "";
      }
    }
    return this.isIn(masked.join(""), time) ? "" : masked.join("");
  }

  private spellingsOf(text: string): string[] {
    return this.hasV1 ? [...spellings(text), spellingOfVersion1(text)] : spellings(text);
  }

  /** The text's hashes that are listed as forgotten prompts. Accents must match. */
  private promptHashes([exact = "", _unaccented, v1 = exact]: string[], time: number): Hash[] {
    return [...new Set([exact, v1])].map(hashOf).filter((hash) => this.covers("prompt", hash, time));
  }

  private spansIn(line: string, time: number): { from: number; to: number }[] {
    return this.texts.spansIn(line).filter(({ from, to }) => this.covers("text", hashOf(line.slice(from, to)), time));
  }

  private covers(kind: Row["kind"], hash: Hash, time: number): boolean {
    const until = this.until.get(keyOf(kind, hash));
    // A time that is no number counts as early.
    return until !== undefined && !(time > until);
  }

  private async append(entries: Omit<Row, "v" | "at">[]): Promise<void> {
    await this.log.append(entries.map((entry) => ({ v: 2, at: Date.now(), ...entry })));
    await this.refresh();
  }

  private take(rows: Row[]): void {
    this.texts = new HashSearch(rows.filter(({ kind }) => kind === "text"));
    this.cleared = { texts: new Set(), chars: 0 };
    this.hasV1 = rows.some(({ v }) => v === 1);
    this.until = new Map();
    for (const row of rows) {
      const key = keyOf(row.kind, row);
      if (row.kind === "retyped") this.until.delete(keyOf("prompt", row));
      else this.until.set(key, Math.max(this.until.get(key) ?? 0, forgottenUntil(row)));
    }
    this.revisions = ["", ...rows.map(({ at, hash }) => `${at} ${hash}`)];
  }
}

function keyOf(kind: Row["kind"], { length, hash }: Hash): string {
  return `${kind} ${length} ${hash}`;
}
