import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

/** A property of an object, with its place in the text. */
export interface Member {
  name: string;
  property: Node;
  value: Node;
}

export interface Parsed {
  /** The top-level object: all of it, or after an error as much as could be made out. Undefined in an empty file. */
  root: Node | undefined;
  error?: { line: number; what: string };
}

const MAX_DEPTH = 32;
const MAX_ENTRIES = 1000;

export function parse(text: string): Parsed {
  const overLimit = checkLimits(text);
  if (overLimit) return { root: undefined, error: overLimit };
  const errors: ParseError[] = [];
  // A tool that adds a byte order mark to a file that has one leaves the second in the text.
  const tree = parseTree(text.replace(/^\ufeff/, " "), errors, { allowTrailingComma: true, allowEmptyContent: true });
  const root = tree?.type === "object" ? tree : undefined;
  const [first] = errors;
  if (first) {
    const what = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    return { root, error: { line: lineAt(text, first.offset), what: what.toLowerCase() } };
  }
  return tree && !root ? { root, error: { line: lineAt(text, tree.offset), what: "{ expected" } } : { root };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

export function membersOf(node: Node | undefined): Member[] {
  if (node?.type !== "object") return [];
  return (node.children ?? []).flatMap((property) => {
    const [name, value] = property.children ?? [];
    return name && value ? { name: String(name.value), property, value } : [];
  });
}

/** Of two members with one name the later counts, as in `JSON.parse`. */
export function memberAt(node: Node | undefined, path: string[]): Member | undefined {
  const [name, ...rest] = path;
  const member = membersOf(node).findLast((each) => each.name === name);
  return rest.length === 0 ? member : memberAt(member?.value, rest);
}

/*
 * The edits below touch only their own characters. jsonc-parser's `modify` drops the comments
 * beside a removed property, and moves a line's comment to a property added after it.
 */

/** The top-level object of a text that is being edited. Throws when the edit has taken it past a limit. */
export function editable(text: string): Node | undefined {
  const { root, error } = parse(text);
  if (error) throw new Error(`Nothing was changed: the file would be ${error.what}.`);
  return root;
}

/** Sets the value at `path` to the JSON text `json`, adding the objects on the way. */
export function setAt(text: string, path: string[], json: string): string {
  const root = editable(text);
  if (!root) return setAt(`${text}${/[^\r\n]$/.test(text) ? eolOf(text) : ""}{}${eolOf(text)}`, path, json);
  let object = root;
  for (const [depth, name] of path.entries()) {
    const member = memberAt(object, [name]);
    const isLast = depth === path.length - 1;
    if (isLast) return member ? replace(text, member.value, json) : append(text, object, name, json);
    if (!member) return setAt(append(text, object, name, "{}"), path, json);
    if (member.value.type !== "object") return setAt(replace(text, member.value, "{}"), path, json);
    object = member.value;
  }
  return text;
}

export function replace(text: string, node: Node, json: string): string {
  return splice(text, node.offset, endOf(node), json);
}

export function rename(text: string, { property }: Member, name: string): string {
  const [key] = property.children ?? [];
  return key ? replace(text, key, JSON.stringify(name)) : text;
}

export function sourceOf(text: string, node: Node): string {
  return text.slice(node.offset, endOf(node));
}

export function remove(text: string, { property }: Member): string {
  const ownComma = commaAfter(text, property);
  if (ownComma !== undefined) return cut(cut(text, ownComma, ownComma + 1), property.offset, endOf(property));
  const previous = property.parent?.children?.findLast((sibling) => sibling.offset < property.offset);
  const comma = previous && commaAfter(text, previous);
  const rest = cut(text, property.offset, endOf(property));
  return comma === undefined ? rest : cut(rest, comma, comma + 1);
}

function append(text: string, object: Node, name: string, json: string): string {
  const eol = eolOf(text);
  const last = object.children?.at(-1);
  const close = endOf(object) - 1;
  const end = text.slice(0, close).trimEnd().length;
  const outer = indentAt(text, object.offset);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const added = `${JSON.stringify(name)}: ${json}`;
  if (!last) return splice(text, end, close, `${eol}${outer}${step}${added}${eol}${outer}`);
  const lead = /[\r\n]/.test(sourceOf(text, object)) ? eol + (indentAt(text, last.offset) || step) : " ";
  if (commaAfter(text, last) !== undefined) return splice(text, end, end, `${lead}${added},`);
  return splice(splice(text, end, end, lead + added), endOf(last), endOf(last), ",");
}

/** Takes out a span, and its line when nothing else is on it. */
function cut(text: string, from: number, to: number): string {
  const before = text.slice(lineStart(text, from), from);
  const after = /^[ \t]*(\r\n?|\n)?/.exec(text.slice(to));
  if (before.trim() !== "") return splice(text, from - (before.length - before.trimEnd().length), to, "");
  return splice(text, after?.[1] ? from - before.length : from, to + (after?.[0].length ?? 0), "");
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Checked first, because a hostile file could overflow the parser's stack, or stall pi. */
function checkLimits(text: string): Parsed["error"] {
  const scanner = createScanner(text, true);
  const open: string[] = [];
  for (let tokens = 0; scanner.getPosition() < text.length; tokens++) {
    scanner.scan();
    const token = text[scanner.getTokenOffset()];
    if (token === "{" || token === "[") open.push(token === "{" ? "}" : "]");
    else if (token === open.at(-1)) open.pop();
    // An entry is four tokens: name, colon, value, comma.
    if (open.length <= MAX_DEPTH && tokens <= MAX_ENTRIES * 4) continue;
    const what = open.length > MAX_DEPTH ? "nested too deeply" : `over the limit of about ${MAX_ENTRIES} entries`;
    return { line: lineAt(text, scanner.getTokenOffset()), what };
  }
  return undefined;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset)))?.[0] ?? "";
}

function lineStart(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset - 1), text.lastIndexOf("\r", offset - 1)) + 1;
}

function eolOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, from: number, to: number, insert: string): string {
  return text.slice(0, from) + insert + text.slice(to);
}
