import { getNodeValue, type Node } from "jsonc-parser";
import { RETIRED_KEYS } from "../migrations/index.ts";
import { excerpt } from "../safety/secrets.ts";
import { head, oneLine, plainText } from "../safety/text.ts";
import type { Document, Scope } from "./files.ts";
import { lineAt, type Member, memberAt, membersOf } from "./jsonc.ts";
import {
  ENABLED,
  findKey,
  INSTRUCTION,
  invalidValueMessage,
  KEYS,
  type Key,
  readValue,
  refusalOf,
  unknownKeyMessage,
  type Value,
} from "./keys.ts";
import { MAX_INSTRUCTION_CHARS } from "./schema.ts";

export const DEFAULT_VARIANT = "default";
export const MAX_VARIANT_NAME = 64;
const MAX_PROBLEMS = 5;
const MAX_VARIANTS = 100;
const METADATA_KEYS = ["schemaVersion", "$schema"];
const SECTIONS = new Set(KEYS.filter((key) => key.name !== key.short).map((key) => key.name.split(".")[0]));
const MAY_SAY_OFF = /\benabled(?:["'”’]|\s*[:=])(?!\W*(?:true|on|yes|1)\b)/i;

export type Layer = Map<Key, Value>;

/** What one file says. The variants file has a layer for each variant, and a config file only the default one. */
export interface Reading {
  layers: Map<string, Layer>;
  active: string;
  problems: string[];
}

/** A setting as a file has it. `key` is undefined when the name is not one of ours. */
type Leaf = Member & { key: Key | undefined };

/** Every setting in a config file, or in one variant of the variants file. */
export function leavesOf(root: Node | undefined, variant?: string): Leaf[] {
  const members = membersOf(variant ? memberAt(root, ["variants", variant])?.value : root).flatMap((member) => {
    if (METADATA_KEYS.includes(member.name)) return [];
    if (!SECTIONS.has(member.name.toLowerCase()) || member.value.type !== "object") return member;
    return membersOf(member.value).map((leaf) => ({ ...leaf, name: `${member.name}.${leaf.name}` }));
  });
  return members.map((member) => ({ ...member, key: findKey(member.name, variant !== undefined) }));
}

export function variantsIn(root: Node | undefined): Member[] {
  return membersOf(memberAt(root, ["variants"])?.value);
}

export function findVariant(name: string, names: string[]): string | undefined {
  return names.includes(name) ? name : names.find((each) => each.toLowerCase() === oneLine(name).toLowerCase());
}

export function emptyReading(): Reading {
  return { layers: new Map([[DEFAULT_VARIANT, new Map()]]), active: DEFAULT_VARIANT, problems: [] };
}

/** What is wrong in a file becomes a problem, and the rest applies. */
export function readLayers({ text, root, fault, hasSyntaxError }: Document, label: string, scope: Scope): Reading {
  const { layers, problems } = emptyReading();
  // The words are made only when needed, since a file with thousands of problems would otherwise stall pi.
  const report = (member: Member, what: () => string): void => {
    if (problems.length < MAX_PROBLEMS)
      problems.push(`${label}, line ${lineAt(text, member.property.offset)}: ${what()}`);
  };
  const layerOf = (variant?: string): Layer => {
    const layer: Layer = new Map();
    for (const leaf of leavesOf(root, variant)) {
      const problem = readLeaf(layer, leaf, scope);
      const remedy = (): string =>
        variant ? "" : ` Fix it, or run /suggester config reset ${scope} ${excerpt(leaf.name, 60)}`;
      if (problem) report(leaf, () => problem() + remedy());
    }
    return layer;
  };
  let active: string | undefined;
  if (scope === "variant") {
    for (const member of membersOf(root)) {
      const isKnown =
        member.name === "variants"
          ? member.value.type === "object"
          : [...METADATA_KEYS, "activeVariant"].includes(member.name);
      if (!isKnown) report(member, () => 'this file takes only "activeVariant": "…" and "variants": { }.');
    }
    for (const variant of variantsIn(root).slice(0, MAX_VARIANTS)) {
      const { name, value } = variant;
      if (name && name.length <= MAX_VARIANT_NAME && name === oneLine(name) && value.type === "object")
        layers.set(name, layerOf(name));
      else
        report(variant, () => `a variant needs a plain name of up to ${MAX_VARIANT_NAME} characters, and keys in { }.`);
    }
    const chosen = memberAt(root, ["activeVariant"]);
    active = chosen && findVariant(String(chosen.value.value), [...layers.keys()]);
    if (chosen && !active)
      report(chosen, () => `activeVariant names no variant. Run /suggester variant use ${DEFAULT_VARIANT}`);
  } else {
    const layer = layerOf();
    layers.set(DEFAULT_VARIANT, layer);
    // A lost brace can hide the off switch, or make it look like a section's own `enabled`.
    if (hasSyntaxError && !layer.has(ENABLED) && MAY_SAY_OFF.test(plainText(text))) {
      layer.set(ENABLED, false);
      const problem = `${label} ${fault} It may hold the off switch, so the suggester stays off until you fix it.`;
      return { layers, active: DEFAULT_VARIANT, problems: [problem] };
    }
  }
  // The other problems of a faulty file mostly follow from its fault.
  const shown = fault ? [`${label} ${fault} What can be read of it applies.`] : problems;
  return { layers, active: active ?? DEFAULT_VARIANT, problems: shown };
}

/** Puts a setting into the layer, and returns a function that says what is wrong with it, if anything is. */
function readLeaf(layer: Layer, { key, name, value: node }: Leaf, scope: Scope): (() => string) | undefined {
  if (RETIRED_KEYS.includes(name)) return undefined;
  if (!key) return () => (SECTIONS.has(name) ? `${name} must be an object, in { }.` : unknownKeyMessage(name));
  const refusal = refusalOf(key, scope);
  if (refusal) return () => refusal;
  const raw: unknown = getNodeValue(node);
  const value = readValue(key, raw);
  if (value === undefined) return () => invalidValueMessage(key, raw);
  const isTooLong = key === INSTRUCTION && String(value).length > MAX_INSTRUCTION_CHARS;
  layer.set(key, isTooLong ? head(String(value), MAX_INSTRUCTION_CHARS) : value);
  return isTooLong ? () => `only the first ${MAX_INSTRUCTION_CHARS} characters of ${key.name} are used.` : undefined;
}
