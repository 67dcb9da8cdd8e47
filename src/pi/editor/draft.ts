import type { AnyEditor } from "../../insides.ts";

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
