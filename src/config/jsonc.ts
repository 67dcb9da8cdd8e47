import {
  applyEdits,
  createScanner,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";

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

export function parse(text: string): Parsed {
  try {
    return parseObject(text);
  } catch {
    // The parser throws only when it runs out of stack.
    return { root: undefined, error: { line: 1, what: "nested too deeply" } };
  }
}

function parseObject(text: string): Parsed {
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

/** Adds a property at the top of its object, where it takes no other line's comment. */
export function add(text: string, path: string[], value: unknown): string {
  const edits = modify(text, path, value, {
    formattingOptions: { insertSpaces: !/^\t/m.test(text), tabSize: 2 },
    getInsertionIndex: (names) => names.indexOf("schemaVersion") + 1,
  });
  return applyEdits(text, edits);
}

export function replace(text: string, node: Node, value: unknown): string {
  return text.slice(0, node.offset) + JSON.stringify(value) + text.slice(endOf(node));
}

/** This is our own, since jsonc-parser's `modify` drops the comments beside a property that it removes. */
export function remove(text: string, members: Member[]): string {
  // The last goes first, because a removal moves what follows it.
  return members.reduceRight(removeOne, text);
}

function removeOne(text: string, { property }: Member): string {
  const ownComma = commaAfter(text, property);
  if (ownComma !== undefined) return cut(cut(text, ownComma, ownComma + 1), property.offset, endOf(property));
  const previous = property.parent?.children?.findLast((sibling) => sibling.offset < property.offset);
  const comma = previous && commaAfter(text, previous);
  const rest = cut(text, property.offset, endOf(property));
  return comma === undefined ? rest : cut(rest, comma, comma + 1);
}

/** Takes out a span, and its line when nothing else is on it. */
function cut(text: string, from: number, to: number): string {
  const before = text.slice(0, from).replace(/(?<![ \t])[ \t]+$/, "");
  const lineEnd = /^[ \t]*(\r\n?|\n)/.exec(text.slice(to))?.[0];
  if (!/[\r\n]$/.test(before)) return before + text.slice(to);
  return lineEnd ? before + text.slice(to + lineEnd.length) : text.slice(0, from) + text.slice(to).trimStart();
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
