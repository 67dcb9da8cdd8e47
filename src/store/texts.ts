import { createHash } from "node:crypto";
import { applyEdits } from "jsonc-parser";
import type { CheckedText } from "../safety/checked.ts";
import { messageOf } from "../safety/text.ts";
import type { Pause } from "./async.ts";
import type { Forgotten } from "./forgotten.ts";
import { Log } from "./log.ts";
import { parseObject } from "./ndjson.ts";
import type { StateFolder } from "./state-folder.ts";
import { type FoundText, KINDS, type TextFields, type TextKind, textsIn } from "./text-fields.ts";

export const TEXTS = "texts";
const MAX_BYTES = 32 * 1024 * 1024;
const ROW_FIELDS: TextFields = { text: "text" };

/** Whose texts they are, and the name of the project's file that refers to them. */
export interface TextPlace {
  session: string;
  name: string;
}

/**
 * The text of a project's records, kept in the user's folder. A stored record has empty strings in its place, and is
 * its own reference: the hash of the record finds the text. So an old record loses its text without changing its length.
 */
export class Texts {
  private readonly folder: StateFolder;
  private readonly forgotten: Forgotten;

  constructor(userFolder: StateFolder, forgotten: Forgotten) {
    this.folder = userFolder;
    this.forgotten = forgotten;
  }

  /** Stores the texts of NDJSON lines, less secrets and what is forgotten. Rejects unless all are stored. */
  async store(place: TextPlace, lines: string, fields: TextFields, kinds: TextKind[] = ["text"]): Promise<void> {
    const records = lines
      .split("\n")
      .map((line) => ({ line, found: textsIn(line, fields, kinds) }))
      .filter(({ found }) => found.some(({ text }) => text !== ""));
    if (records.length === 0) return;
    await this.forgotten.refresh();
    const { revision } = this.forgotten;
    const rows = records.map(({ line, found }) => {
      const time = new Date(parseObject(line)?.at as string | number).getTime() || 0;
      const text: CheckedText[] = found.map(({ text }) => this.forgotten.clean(this.kept(text, time)));
      return { v: 1, record: referenceOf(line, found), text };
    });
    await this.log(place).append(rows);
    // Whoever forgot something meanwhile may have looked before this write.
    await this.forgotten.refresh();
    if (this.forgotten.revision !== revision) await this.eraseIn(pathOf(place));
  }

  /** Stores the texts of new lines, and returns what to write in the project. Never rejects. */
  async takeOut(place: TextPlace, lines: string, fields: TextFields): Promise<string> {
    await this.store(place, lines, fields, KINDS).catch(this.folder.report);
    return lines.replace(/[^\n]+/g, (line) => replaceTexts(line, textsIn(line, fields, KINDS)));
  }

  /** The lines with their texts. One whose text is gone keeps its empty strings. */
  async putBack(place: TextPlace, lines: string, fields: TextFields): Promise<string> {
    const stored = new Map<unknown, unknown[]>();
    try {
      for (const { v, record, text } of await this.log(place).rows()) {
        // A move that was killed is made again, from a record that is partly blank by then.
        if (v === 1 && Array.isArray(text) && !stored.has(record)) stored.set(record, text);
      }
    } catch (error) {
      this.folder.report(`a journal's text cannot be read: ${messageOf(error)}`);
    }
    return lines.replace(/[^\n]+/g, (line) => {
      const found = line.includes('""') ? textsIn(line, fields, KINDS) : [];
      const hashed = found.filter(({ kind }) => kind === "text");
      const texts = found.length > 0 ? stored.get(referenceOf(line, hashed)) : undefined;
      if (!texts) return line;
      const kept = texts.map((text) => this.kept(String(text ?? "")));
      return replaceTexts(line, found.slice(0, kept.length), kept);
    });
  }

  remove(place: TextPlace): Promise<void> {
    return this.folder.remove(pathOf(place));
  }

  /** Empties every stored text that holds something forgotten. */
  async erase(pause: Pause): Promise<void> {
    for (const session of await this.folder.list(TEXTS)) {
      for (const { name } of session.isDirectory() ? await this.folder.list(`${TEXTS}/${session.name}`) : []) {
        await this.eraseIn(pathOf({ session: session.name, name }), pause);
      }
    }
  }

  private log(place: TextPlace): Log {
    return new Log(this.folder, { name: pathOf(place), maxBytes: MAX_BYTES });
  }

  private async eraseIn(path: string, pause?: Pause): Promise<void> {
    const bytes = await this.folder.read(path, MAX_BYTES);
    await blankInPlace(this.folder, path, bytes, ROW_FIELDS, (text) => this.forgotten.isIn(text), pause);
  }

  private kept(text: string, time?: number): string {
    return this.forgotten.isIn(text, time) ? "" : text;
  }
}

/** A session's id, made safe as the name of a folder. */
export function folderName(sessionId: string): string {
  return sessionId.replace(/[^\w.-]|^\./g, "_");
}

export function hasText(line: string, fields: TextFields): boolean {
  return textsIn(line, fields).some(({ text }) => text !== "");
}

/**
 * Empties the texts that `picks` is true of, in a file that began with `bytes`. They are overwritten with as many
 * spaces, because checkpoints count bytes and another pi may be appending.
 */
export async function blankInPlace(
  folder: StateFolder,
  name: string,
  bytes: Buffer | undefined,
  fields: TextFields,
  picks: (text: string) => boolean,
  pause?: Pause,
): Promise<void> {
  const edits: [offset: number, text: string][] = [];
  // In Latin-1 an index is a byte offset.
  for (const { 0: raw, index } of bytes?.toString("latin1").matchAll(/[^\n]+/g) ?? []) {
    const texts = textsIn(Buffer.from(raw, "latin1").toString(), fields);
    for (const [at, { offset, length }] of textsIn(raw, fields).entries()) {
      const text = texts[at]?.text;
      if (text && picks(text)) edits.push([index + offset, '""'.padEnd(length)]);
    }
    await pause?.();
  }
  if (edits.length > 0) await folder.overwrite(name, edits);
}

/** Without `texts`, it empties them. */
function replaceTexts(line: string, found: FoundText[], texts: string[] = []): string {
  const edits = found.map(({ offset, length }, at) => ({ offset, length, content: JSON.stringify(texts[at] ?? "") }));
  return applyEdits(line, edits);
}

function referenceOf(line: string, found: FoundText[]): string {
  const blank = replaceTexts(line, found).replace(/"" +/g, '""').trim();
  return createHash("sha256").update(blank).digest("base64url").slice(0, 16);
}

function pathOf({ session, name }: TextPlace): string {
  return `${TEXTS}/${folderName(session)}/${name}`;
}
