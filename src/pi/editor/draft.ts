import type { EditorComponent } from "@mariozechner/pi-tui";

const WORD_END = /[\p{L}\p{N}_./-]*$/u;
const WORD_START = /^[\p{L}\p{N}_]*(?:[./-][\p{L}\p{N}_]+)*/u;
/** Unlike an ordinary word, whose case is the user's choice. */
const IDENTIFIER_OR_PATH = /[_./]|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}/u;

/** pi's editor has these members. Another extension's may not. */
export type AnyEditor = EditorComponent & {
  focused?: boolean;
  actionHandlers?: Map<string, unknown>;
  onExtensionShortcut?: (data: string) => boolean | undefined;
  getCursor?(): { line: number; col: number };
  getPaddingX?(): number;
  isShowingAutocomplete?(): boolean;
  setTextInternal?(text: string): void;
};

/** Whether the cursor is after the draft's last character, with no popup open. */
export function isAtEnd(editor: AnyEditor, draft: string): boolean {
  const cursor = editor.getCursor?.();
  if (!cursor || editor.isShowingAutocomplete?.()) return false;
  const lines = draft.split("\n");
  return cursor.line === lines.length - 1 && cursor.col === lines.at(-1)?.length;
}

export function append(editor: AnyEditor, text: string): void {
  if (editor.insertTextAtCursor) editor.insertTextAtCursor(text);
  else editor.setText(editor.getText() + text);
}

/** Changes the draft within the last undo step, and leaves the cursor at its end. */
export function amend(editor: AnyEditor, text: string): void {
  if (editor.setTextInternal) editor.setTextInternal(text);
  // `setText` forgets the text behind a large paste's marker.
  else if ((editor.getExpandedText?.() ?? editor.getText()) === editor.getText()) editor.setText(text);
}

/** The draft and the accepted text, with an identifier or path that spans them in the case that it is known in. */
export function withCaseRepaired(
  draft: string,
  accepted: string,
  spelling: (text: string) => string | undefined,
): string {
  const rest = WORD_START.exec(accepted)?.[0] ?? "";
  const upToWordEnd = draft + rest;
  const known = rest && WORD_END.exec(draft.slice(-1))?.[0] ? spelling(upToWordEnd) : undefined;
  if (!known || !IDENTIFIER_OR_PATH.test(known)) return draft + accepted;
  const isSameWord = upToWordEnd.slice(-known.length).toLowerCase() === known.toLowerCase();
  return isSameWord ? upToWordEnd.slice(0, -known.length) + known + accepted.slice(rest.length) : draft + accepted;
}
