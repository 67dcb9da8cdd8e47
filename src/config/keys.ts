import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { FORMER_STRATEGIES } from "../migrations/index.ts";
import { excerpt } from "../safety/secrets.ts";
import { oneLine, plainText } from "../safety/text.ts";
import type { Scope } from "./files.ts";
import { configSchema, type Role, SESSION_DEFAULT } from "./schema.ts";

export type Value = boolean | number | string | string[];

/** One leaf of the schema. */
export interface Key {
  /** Dotted: `suggestion.strategy`. */
  name: string;
  /** The last part of the name, by which a variant knows it. */
  short: string;
  help: string;
  initial: Value;
  kind: "flag" | "number" | "choice" | "list" | "text";
  /** The words that a flag, a choice or a list takes. */
  choices: string[];
  /** What is allowed, in words. */
  allowed: string;
  inVariants: boolean;
  /** A project's config can never set it: it names files on this machine to read, or is personal. */
  isUserOnly: boolean;
  schema: z.ZodType;
}

const LOCAL_MODEL_FILE = "completion.localModelFile";
const USER_ONLY = ["suggestion.rpc", "completion.importFrom", "inference.cheaperModels", LOCAL_MODEL_FILE];
const IN_VARIANTS = /^(suggestion\.(?!ghost|ask|rpc|onSessionStart)|inference\.suggester|steering\.maxChanged)/;
const FLAG_WORDS = z.stringbool();
export const KEYS: readonly Key[] = keysOf(configSchema, "");
const NAMES = KEYS.map((key) => key.name);
export const ENABLED = keyNamed("enabled");
export const INSTRUCTION = keyNamed("suggestion.customInstruction");

/** In any letter case. A variant also knows its keys by their short names. */
export function findKey(name: string, inVariant = false): Key | undefined {
  const isNamed = (each: string): boolean => each.length === name.length && each.toLowerCase() === name.toLowerCase();
  return KEYS.find((key) => isNamed(key.name) || (inVariant && key.inVariants && isNamed(key.short)));
}

/** Like `findKey`, but throws a message for the user. */
export function keyNamed(name: string, inVariant = false): Key {
  const key = findKey(name, inVariant);
  if (!key) throw new Error(unknownKeyMessage(name));
  return key;
}

/** Why a key cannot be set in this scope, if it cannot. */
export function refusalOf(key: Key, scope: Scope): string | undefined {
  if (key.isUserOnly && scope !== "user") return `${key.name} can be set only in your own config, not in a project's.`;
  if (key.inVariants || scope !== "variant") return undefined;
  return `A variant cannot set ${key.name}. /suggester variant list names its keys.`;
}

export function modelKey(role: Role): Key {
  return keyNamed(`inference.${role}Model`);
}

export function isModelKey(key: Key): boolean {
  return key === modelKey("suggester") || key === modelKey("seeder");
}

export function unknownKeyMessage(name: string): string {
  const typed = excerpt(name, 60);
  const near = closest(typed, NAMES);
  const meant = distance(typed, near) <= 3 ? near : KEYS.find((key) => key.short === typed.split(".").at(-1))?.name;
  return `There is no key ${typed}. ${meant ? `Did you mean ${meant}?` : "/suggester config lists the keys."}`;
}

/** The value as people write it, normalized; undefined when the key does not allow it. */
export function readValue(key: Key, raw: unknown): Value | undefined {
  const result = key.schema.safeParse(normalize(key, raw) ?? null);
  return result.success ? (result.data as Value) : undefined;
}

/** Never quotes free text, since the message may be pasted into a bug report. */
export function invalidValueMessage(key: Key, raw: unknown): string {
  const found = key.kind === "text" ? "" : `, not ${excerpt(JSON.stringify(raw) ?? "nothing", 40)}`;
  return `${key.name} must be ${key.allowed}${found}.`;
}

export function showValue(value: Value): string {
  return (Array.isArray(value) ? value.join(", ") : oneLine(String(value))) || "(none)";
}

function normalize(key: Key, raw: unknown): unknown {
  if (Array.isArray(raw)) return [...new Set(raw.map((item) => (typeof item === "string" ? word(item) : item)))];
  if (typeof raw !== "string" && key.kind !== "flag") return raw;
  const lower = word(typeof raw === "object" ? "" : String(raw));
  switch (key.kind) {
    case "list":
      return /^\(?none\)?$/.test(lower) ? [] : [...new Set(lower.split(/[\s,]+/).filter(Boolean))];
    case "flag":
      return FLAG_WORDS.safeParse(lower).data;
    case "number":
      return lower ? Number(lower) : raw;
    case "choice":
      return FORMER_STRATEGIES.get(lower) ?? lower;
    case "text":
      if (key === INSTRUCTION || key.name === LOCAL_MODEL_FILE) return plainText(String(raw)).trim();
      return lower === SESSION_DEFAULT ? lower : oneLine(String(raw));
  }
}

function word(text: string): string {
  return oneLine(text).toLowerCase();
}

function keysOf(section: z.ZodObject, prefix: string): Key[] {
  return Object.entries<z.ZodDefault | z.ZodPrefault>(section.shape).flatMap(([short, field]) => {
    const name = prefix + short;
    const schema = field.unwrap() as z.ZodType;
    if (schema instanceof z.ZodObject) return keysOf(schema, `${name}.`);
    return {
      name,
      short,
      help: field.description ?? "",
      initial: field.def.defaultValue as Value,
      inVariants: IN_VARIANTS.test(name),
      isUserOnly: USER_ONLY.includes(name),
      schema,
      ...shapeOf(schema),
    };
  });
}

function shapeOf(schema: z.ZodType): Pick<Key, "kind" | "choices" | "allowed"> {
  if (schema instanceof z.ZodBoolean) return { kind: "flag", choices: ["true", "false"], allowed: "true or false" };
  if (schema instanceof z.ZodEnum) {
    const choices = schema.options.map(String);
    return { kind: "choice", choices, allowed: `one of ${choices.join(", ")}` };
  }
  if (schema instanceof z.ZodArray) {
    const { choices } = shapeOf(schema.element as z.ZodType);
    const words = choices.join(", ");
    const allowed = schema.safeParse([]).success ? `any of ${words}, or none` : `one or more of ${words}`;
    return { kind: "list", choices, allowed };
  }
  if (schema instanceof z.ZodNumber) {
    const noun = schema.format === "safeint" ? "a whole number" : "a number";
    return { kind: "number", choices: [], allowed: `${noun} from ${schema.minValue} to ${schema.maxValue}` };
  }
  const { minLength, maxLength } = schema as z.ZodString;
  return { kind: "text", choices: [], allowed: maxLength ? `text of ${minLength} to ${maxLength} characters` : "text" };
}
