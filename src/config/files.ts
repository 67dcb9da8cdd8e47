import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Node } from "jsonc-parser";
import { messageOf } from "../safety/text.ts";
import { lock } from "../store/lock.ts";
import { inside } from "../store/paths.ts";
import { folderFor, type Project } from "../store/project.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { lineAt, memberAt, parse } from "./jsonc.ts";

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
  root: Node | undefined;
  /** Why the file must not be rewritten: a sentence that follows its name. */
  fault?: string;
  /** After a syntax error, `root` may lack a key, or have it in the wrong section. */
  hasSyntaxError: boolean;
}

/** A worktree that lacks a file uses the main checkout's. */
export function filesOf(project: Project): Record<Scope, SettingsFile> {
  const file = (folder: StateFolder, name: string, version: number): SettingsFile => {
    const path = folder.path(name);
    const fromHome = folder === project.userFolder && inside(project.home, path);
    const isOwn = folder === project.folder && !project.isHome;
    return { folder, name, label: fromHome ? `~/${fromHome}` : isOwn ? `.pi/suggester/${name}` : path, version };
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
  return parseDocument(
    legacyHookDecode((await file.folder.read(file.name, MAX_BYTES)) ?? Buffer.alloc(0)),
    file.version,
  );
}

/** Rewrites the file with `change(text)`, which may run twice and may throw to refuse. False when nothing changed. */
export async function editFile(file: SettingsFile, change: (text: string) => string): Promise<boolean> {
  // Tried before the lock, so that a refusal or a change of nothing creates no folder.
  if (!(await edited(file, change))) return false;
  return withLock(file.folder, file.name, async () => {
    const text = await edited(file, change);
    if (!text) return false;
    await file.folder.keepOriginal(file.name);
    await file.folder.write(file.name, text);
    return true;
  });
}

/** Runs `work` while no other pi may change the file. */
export async function withLock<T>(folder: StateFolder, name: string, work: () => Promise<T>): Promise<T> {
  const options = { busy: "another pi is changing it; try again", onLost: folder.report };
  const release = await lock(folder, name, options).catch((error: unknown) => {
    throw new Error(`Could not change ${folder.path(name)}: ${messageOf(error)}`);
  });
  return work().finally(release);
}

async function edited(file: SettingsFile, change: (text: string) => string): Promise<string | undefined> {
  const document = await readDocument(file);
  if (document.fault) throw new Error(`${file.label} ${document.fault} It was left as it is.`);
  const before = document.text.trim() === "" ? `{\n  "schemaVersion": ${file.version}\n}\n` : document.text;
  const text = change(before);
  if (Buffer.byteLength(text) > MAX_BYTES) throw new Error(`${file.label} would pass the limit of ${MAX_BYTES} bytes.`);
  return text === before ? undefined : text;
}

export function parseDocument(text: string, knownVersion: number): Document {
  const { root, error } = parse(text);
  const faulty = (fault?: string): Document => ({ text, root, fault, hasSyntaxError: error !== undefined });
  // Writing back what did not decode would destroy it.
  const lost = text.search(/[\0\ufffd]/);
  if (lost >= 0) return faulty(`is not UTF-8 (see line ${lineAt(text, lost)}). Save it as UTF-8.`);
  if (error) return faulty(`cannot be parsed at line ${error.line}: ${error.what}.`);
  const version = Number(memberAt(root, ["schemaVersion"])?.value.value);
  return faulty(
    version > knownVersion ? `is from a newer release (schemaVersion ${version}); update pi-suggester.` : undefined,
  );
}
