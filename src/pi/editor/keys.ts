import { getKeybindings, type Keybinding, type KeyId, matchesKey } from "@mariozechner/pi-tui";
import { actionsLike, arrives, keysFor, nameOf } from "../../commands/key-names.ts";
import { endsInMention } from "../../completion/completer.ts";
import { type AnyEditor, actionsOf } from "../../insides.ts";
import type { Ghost } from "../../proposal.ts";
import { plainText } from "../../safety/text.ts";

const ACCEPTING: Keybinding[] = ["tui.editor.cursorRight", "tui.editor.cursorLineEnd", "tui.input.tab"];
const WORD_RIGHT = "tui.editor.cursorWordRight";

/** All that decides which keys take a ghost. */
type Place = Pick<Ghost, "draft" | "mark">;

export function isBound(data: string, ...actions: Keybinding[]): boolean {
  return !isTyped(data) && actions.some((action) => getKeybindings().matches(data, action));
}

export function isKey(data: string, name: string): boolean {
  return !isTyped(data) && name !== "off" && matchesKey(data, name as KeyId);
}

/** Whether pi has a use for this key in the editor, other than the given actions. */
export function isUsedByPi(data: string, editor: AnyEditor, except: Keybinding[] = []): boolean {
  return isBound(data, ...editorActions(editor, except));
}

function editorActions(editor: AnyEditor, except: Keybinding[]): Keybinding[] {
  const actions = [...actionsLike(/^tui\.(editor|input)\./), ...(actionsOf(editor) ?? []), "app.clipboard.pasteImage"];
  return (actions as Keybinding[]).filter((action) => !except.includes(action));
}

/** How much of a ghost a key takes. `chosen` is the user's own list of accept keys, if there is one. */
export function acceptsWith(
  data: string,
  editor: AnyEditor,
  chosen: readonly string[] | undefined,
): "key" | "word" | undefined {
  if (chosen?.some((key) => isKey(data, key))) return "key";
  const via = !chosen && isBound(data, ...ACCEPTING) ? "key" : isBound(data, WORD_RIGHT) && "word";
  return via && !isUsedByPi(data, editor, [...ACCEPTING, WORD_RIGHT]) ? via : undefined;
}

/** Space and Tab have other work to do, which comes first. */
export function hasOtherJob(data: string, ghost: Place): boolean {
  return keysWithOtherJob(ghost).some((key) => isKey(data, key));
}

/** The name of a key that accepts this ghost, for the hint. */
export function acceptKeyName(
  ghost: Place,
  editor: AnyEditor,
  chosen: readonly string[] | undefined,
): string | undefined {
  const taken = [
    ...keysWithOtherJob(ghost),
    ...(chosen ? [] : keysFor(editorActions(editor, [...ACCEPTING, WORD_RIGHT]))),
  ];
  return nameOf((chosen ?? keysFor(ACCEPTING)).find((key) => arrives(key) && !taken.includes(key)));
}

/**
 * Whether one read from the terminal holds several characters of text, as a paste without brackets does. Enter, the
 * arrows and other such keys do not count: a slow link may deliver them together with a Tab that was pressed.
 */
export function isPaste(read: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: some terminals send the arrows and End in this form
  return read.length > 1 && plainText(read.replace(/\r|\x1bO./g, "")).length > 1;
}

/** A character other than a space is text and never a key of ours. Saying so at once keeps typing cheap. */
function isTyped(data: string): boolean {
  return data.length === 1 && data > " " && data !== "\x7f";
}

function keysWithOtherJob({ draft, mark }: Place): string[] {
  return [
    ...(draft !== "" || mark ? ["space"] : []),
    ...(endsInMention(draft) ? getKeybindings().getKeys("tui.input.tab") : []),
  ];
}
