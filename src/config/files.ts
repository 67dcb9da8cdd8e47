import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { getNodeValue, type Node } from "jsonc-parser";
import { messageOf } from "../safety/text.ts";
import { lock } from "../store/lock.ts";
import { folderFor, type Project } from "../store/project.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { editable, lineAt, memberAt, parse } from "./jsonc.ts";

const MAX_BYTES = 256 * 1024;
const CONFIG_FILE = "config.json";
const VARIANTS_FILE = "variants.json";
const CONFIG_VERSION = 8;
const VARIANTS_VERSION = 1;

export type Scope = "user" | "project" | "variant";

export interface SettingsFile {
  folder: StateFolder;
  name: string;
  /** The path as messages give it. */
  label: string;
  /** The newest `schemaVersion` that this release knows. */
  version: number;
}

export interface Document {
  text: string;
  /** The encoding that the file's byte order mark names, if it has one. */
  bom: ReturnType<typeof getBOMEncoding>;
  root: Node | undefined;
  /** Why the file must not be rewritten: a sentence that follows its name. */
  readOnlyReason?: string;
  /** If so, `root` may lack a key, or have it in the wrong section. */
  hasSyntaxError: boolean;
}

/** A worktree that lacks a file uses the main checkout's. */
export function filesOf(project: Project): Record<Scope, SettingsFile> {
  const file = (folder: StateFolder, name: string, version: number): SettingsFile => {
    const home = folder === project.userFolder || project.isHome ? "~/" : "";
    const isNear = folder === project.userFolder || folder === project.folder;
    return { folder, name, label: isNear ? `${home}.pi/suggester/${name}` : folder.path(name), version };
  };
  return {
    user: file(project.userFolder, CONFIG_FILE, CONFIG_VERSION),
    project: file(folderFor(project, CONFIG_FILE), CONFIG_FILE, CONFIG_VERSION),
    variant: file(folderFor(project, VARIANTS_FILE), VARIANTS_FILE, VARIANTS_VERSION),
  };
}

/** Every path at which a file would be read. */
export function possiblePaths({ userFolder, folder, mainFolder }: Project): string[] {
  const inProject = [folder, mainFolder].flatMap((each) => [each.path(CONFIG_FILE), each.path(VARIANTS_FILE)]);
  return [userFolder.path(CONFIG_FILE), ...inProject];
}

export async function readDocument(file: SettingsFile): Promise<Document> {
  return parseDocument((await file.folder.read(file.name, MAX_BYTES)) ?? Buffer.alloc(0), file.version);
}

/** Rewrites the file with `change(text)`, which may run twice and may throw to refuse. False when nothing changed. */
export async function editFile(file: SettingsFile, change: (text: string) => string): Promise<boolean> {
  // Tried before the lock, so that a refusal or a change of nothing creates no folder.
  if (!(await edited(file, change))) return false;
  return withLock(file.folder, file.name, async () => {
    const bytes = await edited(file, change);
    if (!bytes) return false;
    await file.folder.keepOriginal(file.name);
    await file.folder.write(file.name, bytes);
    return true;
  });
}

/** Runs `work` while no other pi may change the file. */
export async function withLock<T>(folder: StateFolder, name: string, work: () => Promise<T>): Promise<T> {
  const options = { busy: "another pi is changing it; try again", onLost: (error: Error) => folder.report(error) };
  const release = await lock(folder, name, options).catch((error: unknown) => {
    throw new Error(`Could not change ${folder.path(name)}: ${messageOf(error)}`);
  });
  return work().finally(release);
}

async function edited(file: SettingsFile, change: (text: string) => string): Promise<Buffer | undefined> {
  const document = await readDocument(file);
  if (document.readOnlyReason) throw new Error(`${file.label} ${document.readOnlyReason} It was left as it is.`);
  const before = document.text.trim() === "" ? `{\n  "schemaVersion": ${file.version}\n}\n` : document.text;
  const text = change(before);
  if (text === before) return undefined;
  editable(text);
  const bytes = encode(text, document.bom);
  if (bytes.length > MAX_BYTES) throw new Error(`${file.label} would pass the limit of ${MAX_BYTES} bytes.`);
  return bytes;
}

export function parseDocument(bytes: Buffer, knownVersion: number): Document {
  const text = legacyHookDecode(bytes);
  const { root, error } = parse(text);
  const document = { text, bom: getBOMEncoding(bytes), root, hasSyntaxError: error !== undefined };
  const readOnly = (readOnlyReason: string): Document => ({ ...document, readOnlyReason });
  // Writing back what did not decode would destroy it.
  if (text.includes("\0") || !encode(text, document.bom).equals(bytes)) {
    const line = lineAt(text, text.search(/[\0\ufffd]/));
    return readOnly(`is not UTF-8, or UTF-16 with a byte order mark (see line ${line}). Save it as UTF-8.`);
  }
  if (error) return readOnly(`cannot be parsed at line ${error.line}: ${error.what}.`);
  const stated = memberAt(root, ["schemaVersion"]);
  const version = stated && Number(JSON.stringify(getNodeValue(stated.value)).replaceAll('"', ""));
  if (!version || version <= knownVersion) return document;
  return readOnly(`is from a newer release (schemaVersion ${version}); update pi-suggester.`);
}

function encode(text: string, bom: Document["bom"]): Buffer {
  if (!bom) return Buffer.from(text);
  const bytes = Buffer.from(`\ufeff${text}`, bom === "utf-8" ? "utf8" : "utf16le");
  return bom === "utf-16be" ? bytes.swap16() : bytes;
}
