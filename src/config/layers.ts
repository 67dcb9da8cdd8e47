import { getNodeValue, type Node } from "jsonc-parser";
import { excerpt } from "../safety/secrets.ts";
import { head, oneLine, plainText } from "../safety/text.ts";
import type { Document, Scope } from "./files.ts";
import { lineAt, type Member, memberAt, membersOf } from "./jsonc.ts";
import {
  adviceOnKey,
  DISPLAY_KEYS,
  ENABLED,
  findKey,
  INSTRUCTION,
  invalidValueMessage,
  KEYS,
  type Key,
  readValue,
  type Value,
} from "./keys.ts";
import { MAX_INSTRUCTION_CHARS } from "./schema.ts";

export const DEFAULT_VARIANT = "default";
export const MAX_VARIANT_NAME = 64;
const MAX_PROBLEMS = 20;
const METADATA_KEYS = ["schemaVersion", "$schema"];
const SECTIONS = new Set(KEYS.filter((key) => key.name !== key.short).map((key) => key.name.split(".")[0]));
const MAY_SAY_OFF = /\benabled(?:["'”’]|\s*[:=])(?!\W*(?:true|on|yes|1)\b)/i;

export type Layer = Map<Key, Value>;

export interface Problem {
  /** The same for a problem that has only moved to another line. */
  id: string;
  message: string;
}

export interface ConfigFile {
  layer: Layer;
  displayKeys: string[];
  problems: Problem[];
}

export interface VariantsFile {
  active: string;
  layers: Map<string, Layer>;
  problems: Problem[];
}

/** Every setting in a config file, under its dotted name. */
export function leavesOf(root: Node | undefined): Member[] {
  return membersOf(root).flatMap((member) => {
    if (METADATA_KEYS.includes(member.name)) return [];
    if (!SECTIONS.has(member.name.toLowerCase()) || member.value.type !== "object") return member;
    return membersOf(member.value).map((leaf) => ({ ...leaf, name: `${member.name}.${leaf.name}` }));
  });
}

export function userOnlyMessage(key: Key): string {
  return `${key.name} can be set only in your own config, not in a project's.`;
}

export function isDisplayKey(name: string): boolean {
  return DISPLAY_KEYS.some((key) => key.toLowerCase() === name.toLowerCase());
}

export function variantKey(name: string): Key | undefined {
  const wanted = name.toLowerCase();
  return KEYS.find((key) => key.inVariants && key.short.toLowerCase() === wanted);
}

export function readConfig(document: Document, label: string, scope: Scope): ConfigFile {
  const problems = new ProblemList(document, label);
  const layer: Layer = new Map();
  const displayKeys = new Set<string>();
  for (const leaf of leavesOf(document.root)) {
    if (problems.hasTooMany) break;
    const key = findKey(leaf.name);
    const name = excerpt(leaf.name, 60);
    const remedy = `Fix it, or run /suggester config reset ${scope} ${name}`;
    if (key?.isUserOnly && scope !== "user") problems.add(leaf, `${userOnlyMessage(key)} ${remedy}`);
    else if (key) readLeaf(layer, key, leaf, (what) => problems.add(leaf, `${what} ${remedy}`));
    else if (SECTIONS.has(name.toLowerCase())) problems.add(leaf, `${name} must be an object, in { }. ${remedy}`);
    else if (!isDisplayKey(name)) problems.add(leaf, `unknown key ${name}. ${adviceOnKey(name)} ${remedy}`);
    else if (!/^\s*ghost\s*$/i.test(String(leaf.value.value))) displayKeys.add(name);
  }
  // A lost brace can hide the off switch, or make it look like a section's own `enabled`.
  if (document.hasSyntaxError && !layer.has(ENABLED) && MAY_SAY_OFF.test(plainText(document.text))) {
    layer.set(ENABLED, false);
    const message = `${label} ${document.readOnlyReason} It may hold the off switch, so the suggester stays off until you fix it.`;
    return { layer, displayKeys: [...displayKeys], problems: [fileProblem(message)] };
  }
  return { layer, displayKeys: [...displayKeys], problems: problems.list };
}

export function readVariants(document: Document, label: string): VariantsFile {
  const problems = new ProblemList(document, label);
  const layers = new Map<string, Layer>([[DEFAULT_VARIANT, new Map()]]);
  for (const member of membersOf(document.root)) {
    if (member.name === "variants" && member.value.type !== "object") {
      problems.add(member, "variants must be an object, in { }. Fix it in the file.");
    } else if (![...METADATA_KEYS, "variants", "activeVariant"].includes(member.name)) {
      problems.add(
        member,
        `unknown key ${excerpt(member.name, 60)}. Allowed: activeVariant, variants. Fix it in the file.`,
      );
    }
  }
  for (const variant of membersOf(memberAt(document.root, ["variants"])?.value)) {
    const { name } = variant;
    if (name === "" || name.length > MAX_VARIANT_NAME || name !== oneLine(name)) {
      problems.add(
        variant,
        `a variant's name must be plain text of 1 to ${MAX_VARIANT_NAME} characters. Fix it in the file.`,
      );
    } else if (variant.value.type !== "object") {
      problems.add(variant, `variant ${name} must be an object, in { }. Fix it in the file.`);
    } else layers.set(name, readVariant(variant, problems));
  }
  const chosen = memberAt(document.root, ["activeVariant"]);
  const active = chosen && findVariant(String(chosen.value.value), [...layers.keys()]);
  if (chosen && !active) {
    const allowed = excerpt([...layers.keys()].join(", "), 100);
    problems.add(chosen, `activeVariant must be one of ${allowed}. Run /suggester variant use ${DEFAULT_VARIANT}`);
  }
  return { active: active ?? DEFAULT_VARIANT, layers, problems: problems.list };
}

export function findVariant(name: string, names: string[]): string | undefined {
  const wanted = oneLine(name);
  return names.includes(wanted) ? wanted : names.find((each) => each.toLowerCase() === wanted.toLowerCase());
}

function readVariant(variant: Member, problems: ProblemList): Layer {
  const layer: Layer = new Map();
  for (const leaf of membersOf(variant.value)) {
    if (problems.hasTooMany) break;
    const key = variantKey(leaf.name);
    const report = (what: string): void =>
      problems.add(leaf, `in variant ${variant.name}, ${what} Fix it in the file.`);
    if (key) readLeaf(layer, key, leaf, report);
    else report(`unknown key ${excerpt(leaf.name, 60)}. /suggester variant list names the allowed keys.`);
  }
  return layer;
}

function readLeaf(layer: Layer, key: Key, leaf: Member, report: (what: string) => void): void {
  const raw: unknown = getNodeValue(leaf.value);
  const value = readValue(key, raw);
  if (value === undefined) report(invalidValueMessage(key, raw, leaf.name));
  else if (key.name === INSTRUCTION && String(value).length > MAX_INSTRUCTION_CHARS) {
    layer.set(key, head(String(value), MAX_INSTRUCTION_CHARS));
    report(`only the first ${MAX_INSTRUCTION_CHARS} characters of ${leaf.name} are used.`);
  } else layer.set(key, value);
}

class ProblemList {
  readonly list: Problem[] = [];
  private readonly document: Document;
  private readonly label: string;
  private count = 0;

  constructor(document: Document, label: string) {
    this.document = document;
    this.label = label;
    if (document.readOnlyReason) {
      this.list.push(fileProblem(`${label} ${document.readOnlyReason} What can be read of it applies.`));
    }
  }

  /** A file with this many problems is not a config, and reading on would stall pi. */
  get hasTooMany(): boolean {
    return this.count > MAX_PROBLEMS * 10;
  }

  add(member: Member, what: string): void {
    this.count += 1;
    // After a syntax error the other problems mostly follow from it.
    if (this.document.readOnlyReason || this.count > MAX_PROBLEMS) return;
    const line = lineAt(this.document.text, member.property.offset);
    this.list.push({ id: `${this.label} ${what}`, message: `${this.label}, line ${line}: ${what}` });
  }
}

export function fileProblem(message: string): Problem {
  return { id: message, message };
}
