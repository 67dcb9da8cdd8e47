import type { EditorComponent } from "@mariozechner/pi-tui";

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
