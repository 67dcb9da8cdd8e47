import type { Node } from "jsonc-parser";
import { type Member, memberAt, membersOf, parse, remove, rename, replace, setAt, sourceOf } from "./jsonc.ts";
import { findKey, type Key, type Value } from "./keys.ts";
import { DEFAULT_VARIANT, findVariant, leavesOf, MAX_VARIANT_NAME, variantKey } from "./layers.ts";

/* Each function takes the text of a file that parses, and returns its new text or throws a refusal. */

const NEW_VARIANT_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;

export function setKey(text: string, key: Key, value: Value): string {
  const leaf = leavesOf(parse(text).root).findLast((each) => findKey(each.name) === key);
  return leaf ? replace(text, leaf.value, jsonOf(value)) : setAt(text, key.name.split("."), jsonOf(value));
}

/** Removes settings by their dotted names, and a section that this leaves with nothing in it, not even a comment. */
export function removeKeys(text: string, matches: (name: string) => boolean): string {
  const filled = membersOf(parse(text).root).filter((member) => membersOf(member.value).length > 0);
  const wasFilled = new Set(filled.map((section) => section.name));
  const rest = removeAll(text, (root) => leavesOf(root).filter((leaf) => matches(leaf.name)));
  return removeAll(rest, (root) =>
    membersOf(root).filter(({ name, value }) => wasFilled.has(name) && /^\{\s*\}$/.test(sourceOf(rest, value))),
  );
}

export function setVariantKey(text: string, variant: string, key: Key, value: Value): string {
  if (!key.inVariants) throw new Error(`A variant cannot set ${key.name}. /suggester variant list names its keys.`);
  const name = existing(text, variant);
  const leaf = variantLeaves(parse(text).root, name).findLast((each) => variantKey(each.name) === key);
  return setAt(text, ["variants", name, leaf?.name ?? key.short], jsonOf(value));
}

export function removeVariantKeys(text: string, variant: string, matches: (name: string) => boolean): string {
  return removeAll(text, (root) =>
    variantLeaves(root, variant).filter((leaf) => matches(variantKey(leaf.name)?.name ?? leaf.name)),
  );
}

export function useVariant(text: string, name: string): string {
  return setAt(text, ["activeVariant"], JSON.stringify(existing(text, name)));
}

export function createVariant(text: string, name: string): string {
  return setAt(text, ["variants", unused(text, name)], "{}");
}

export function duplicateVariant(text: string, from: string, to: string): string {
  const source = memberAt(parse(text).root, ["variants", existing(text, from)]);
  return setAt(text, ["variants", unused(text, to)], source ? sourceOf(text, source.value) : "{}");
}

export function renameVariant(text: string, from: string, to: string): string {
  const name = notDefault(existing(text, from), "renamed");
  const member = memberAt(parse(text).root, ["variants", name]);
  const renamed = member ? rename(text, member, unused(text, to)) : text;
  return isActive(text, name) ? useVariant(renamed, to) : renamed;
}

export function deleteVariant(text: string, variant: string): string {
  const name = notDefault(existing(text, variant), "deleted");
  const rest = removeAll(text, (root) => variantsIn(root).filter((member) => member.name === name));
  return isActive(text, name) ? useVariant(rest, DEFAULT_VARIANT) : rest;
}

/** From the last to the first, because a removal moves what follows it. */
function removeAll(text: string, find: (root: Node | undefined) => Member[]): string {
  return find(parse(text).root).reduceRight(remove, text);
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

function notDefault(name: string, done: string): string {
  if (name === DEFAULT_VARIANT) throw new Error(`The variant ${DEFAULT_VARIANT} cannot be ${done}.`);
  return name;
}

function isActive(text: string, name: string): boolean {
  return findVariant(String(memberAt(parse(text).root, ["activeVariant"])?.value.value), namesIn(text)) === name;
}

function namesIn(text: string): string[] {
  return [...new Set([DEFAULT_VARIANT, ...variantsIn(parse(text).root).map((member) => member.name)])];
}

function variantsIn(root: Node | undefined): Member[] {
  return membersOf(memberAt(root, ["variants"])?.value);
}

function variantLeaves(root: Node | undefined, variant: string): Member[] {
  return membersOf(memberAt(root, ["variants", variant])?.value);
}

function jsonOf(value: Value): string {
  return Array.isArray(value) ? `[${value.map((item) => JSON.stringify(item)).join(", ")}]` : JSON.stringify(value);
}
