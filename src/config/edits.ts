import { getNodeValue } from "jsonc-parser";
import { add, type Member, memberAt, membersOf, parse, remove, replace } from "./jsonc.ts";
import type { Key, Value } from "./keys.ts";
import { DEFAULT_VARIANT, findVariant, leavesOf, MAX_VARIANT_NAME, variantsIn } from "./layers.ts";

/*
 * Each function takes the text of a file that parses, and returns its new text or throws a refusal.
 * With a `variant`, the text is that of the variants file.
 */

const NEW_VARIANT_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;

export function setKey(text: string, key: Key, value: Value, variant?: string): string {
  const leaf = leavesOf(parse(text).root, variant).findLast((each) => each.key === key);
  if (leaf) return replace(text, leaf.value, value);
  return add(text, variant ? ["variants", variant, key.short] : key.name.split("."), value);
}

/** Removes settings by their dotted names, and a section that is left with nothing in it, not even a comment. */
export function removeKeys(text: string, matches: (name: string) => boolean, variant?: string): string {
  const leaves = leavesOf(parse(text).root, variant).filter(({ key, name }) => matches(key?.name ?? name));
  if (leaves.length === 0) return text;
  const rest = remove(text, leaves);
  const isEmpty = ({ value }: Member): boolean =>
    /^\{\s*\}$/.test(rest.slice(value.offset, value.offset + value.length));
  return remove(rest, membersOf(parse(rest).root).filter(isEmpty));
}

export function useVariant(text: string, name: string): string {
  const active = memberAt(parse(text).root, ["activeVariant"]);
  const found = existing(text, name);
  return active ? replace(text, active.value, found) : add(text, ["activeVariant"], found);
}

export function createVariant(text: string, name: string): string {
  return duplicateVariant(text, undefined, name);
}

export function duplicateVariant(text: string, from: string | undefined, to: string): string {
  const source = from && memberAt(parse(text).root, ["variants", existing(text, from)]);
  return add(text, ["variants", unused(text, to)], source ? getNodeValue(source.value) : {});
}

export function renameVariant(text: string, from: string, to: string): string {
  const name = notDefault(existing(text, from));
  const written = memberAt(parse(text).root, ["variants", name])?.property.children?.[0];
  const renamed = written ? replace(text, written, unused(text, to)) : text;
  return isActive(text, name) ? useVariant(renamed, to) : renamed;
}

export function deleteVariant(text: string, variant: string): string {
  const name = notDefault(existing(text, variant));
  const copies = variantsIn(parse(text).root).filter((member) => member.name === name);
  const rest = remove(text, copies);
  return isActive(text, name) ? useVariant(rest, DEFAULT_VARIANT) : rest;
}

function existing(text: string, name: string): string {
  const found = findVariant(name, namesIn(text));
  if (!found) throw new Error(`There is no variant ${name}. There are: ${namesIn(text).join(", ")}.`);
  return found;
}

function unused(text: string, name: string): string {
  if (findVariant(name, namesIn(text))) throw new Error(`There is already a variant ${name}.`);
  if (NEW_VARIANT_NAME.test(name) && name.length <= MAX_VARIANT_NAME) return name;
  throw new Error(`A variant's name is up to ${MAX_VARIANT_NAME} letters and digits, with . _ or - between them.`);
}

function notDefault(name: string): string {
  if (name === DEFAULT_VARIANT) throw new Error(`The variant ${DEFAULT_VARIANT} cannot be renamed or deleted.`);
  return name;
}

function isActive(text: string, name: string): boolean {
  return findVariant(String(memberAt(parse(text).root, ["activeVariant"])?.value.value), namesIn(text)) === name;
}

function namesIn(text: string): string[] {
  return [...new Set([DEFAULT_VARIANT, ...variantsIn(parse(text).root).map((member) => member.name)])];
}
