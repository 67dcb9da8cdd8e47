import { keyName } from "../../commands/key-names.ts";
import type { Config } from "../../config/schema.ts";
import { isShellLine } from "../../conversation/commands.ts";
import type { Ghosts } from "../../ghost/index.ts";
import type { AnyEditor } from "../../insides.ts";
import type { Ghost } from "../../proposal.ts";
import { sliceChecked } from "../../safety/checked.ts";
import { paintChoices, type Tint } from "./choices.ts";
import { isAtEnd } from "./draft.ts";
import { acceptKeyName } from "./keys.ts";
import { type Hints, labelsFor } from "./labels.ts";
import { type Frame, paintGhost } from "./paint.ts";

/** All that a frame depends on, besides the editor. */
interface View {
  ghosts: Pick<Ghosts, "after" | "note" | "choices" | "offered">;
  hints: Pick<Hints, "isDue">;
  labels: Config["suggestion"]["ghostLabels"];
  hasStyles: boolean;
  /** The accept keys, if the user has set them. */
  chosenKeys: readonly string[] | undefined;
  tint: Tint;
}

/** The editor's rows with the ghost and the list, and as much of the ghost as there was room for. It changes nothing. */
export function draw(
  editor: AnyEditor,
  rows: string[],
  frame: Frame,
  view: View,
): { rows: string[]; ghost?: Ghost; isHinted?: boolean } {
  const draft = editor.getText();
  if (!isAtEnd(editor, draft)) return { rows };
  const [ghost, note] = [view.ghosts.after(draft), view.ghosts.note(draft)];
  const choices = view.ghosts.choices(draft);
  const isHinted = ghost && !choices && view.hints.isDue(ghost);
  const labels = ghost
    ? labelsOf(view, editor, ghost, { isHinted, isListed: choices !== undefined, note })
    : [`‹${note}›`];
  const painted =
    (ghost || note) &&
    paintGhost(rows, frame, {
      draft,
      text: ghost?.text ?? "",
      labels,
      mark: ghost?.mark ? "‹!›" : (labels.at(-1) ?? ""),
      tint: (text) => (ghost?.mark === "careful" ? view.tint("warning", text) : text),
    });
  // Half of a command is another command.
  const isDrawn = painted && !(ghost && isShellLine(draft) && painted.length < ghost.text.length);
  const drawn = isDrawn && ghost ? { ...ghost, text: sliceChecked(ghost.text, 0, painted.length) } : undefined;
  const editorRows = isDrawn ? painted.rows : rows;
  if (!choices) return { rows: editorRows, ghost: drawn, isHinted };
  const keys = [
    keyName("tui.input.submit"),
    acceptKeyName({ draft, mark: ghost?.mark }, editor, view.chosenKeys),
  ].flatMap((key) => key ?? []);
  const look = { editorRows: editorRows.length, wrapsChosen: !drawn, keys, tint: view.tint };
  return { rows: [...editorRows, ...paintChoices(choices, frame, look)], ghost: drawn };
}

function labelsOf(
  view: View,
  editor: AnyEditor,
  ghost: Ghost,
  { isHinted, isListed, note }: { isHinted?: boolean; isListed: boolean; note?: string },
): string[] {
  const offered = isListed || ghost.source === "local" ? [] : view.ghosts.offered(ghost.draft);
  return labelsFor(ghost, {
    setting: view.labels,
    hasStyles: view.hasStyles,
    hintKey: isHinted ? acceptKeyName(ghost, editor, view.chosenKeys) : undefined,
    listKey: isHinted ? keyName("tui.editor.cursorDown") : undefined,
    note: note?.replace("no suggestion", "no other suggestion"),
    count: offered[0]?.id === ghost.id ? offered.length : 0,
  });
}
