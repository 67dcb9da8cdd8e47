import { type EditorComponent, getKeybindings, matchesKey } from "@mariozechner/pi-tui";
import type { Ghost, Ghosts } from "../../ghost/ghosts.ts";
import { nextWord } from "../../ghost/sources.ts";
import { acceptKeyName, actionFor, mayAct } from "./keys.ts";
import { labelsFor, paintGhost } from "./paint.ts";

/** Marks that start no word, unlike the dot of `.env`. */
const CLOSING_MARK = /^[,;?)]$/;
const BACKSPACE = "\x7f";

/** pi's editor has these. Another extension's may not. */
export type AnyEditor = EditorComponent & {
  getCursor?(): { line: number; col: number };
  isShowingAutocomplete?(): boolean;
};

/** Sits between pi and an editor. Neither method throws. */
export interface GhostLayer {
  render(editor: AnyEditor, rows: string[], width: number): string[];
  /** `passOn` gives the key to the editor. It is called at most once. */
  handleInput(editor: AnyEditor, data: string, passOn: () => void): void;
}

export interface GhostLayerDeps {
  ghosts: Pick<Ghosts, "acceptKeys" | "offerId" | "after" | "painted" | "accepted" | "cycle" | "dismiss" | "report">;
  settings?: unknown;
  openHistory?(): void;
  cwd: string;
  warningTint(text: string): string;
  commandSent(text: string): void;
  defect(error: unknown): void;
}

export function createGhostLayer({ ghosts, cwd, warningTint, commandSent, defect }: GhostLayerDeps): GhostLayer {
  /** The draft whose ghost could not be drawn. What cannot be seen is never accepted. */
  let unpaintable: string | undefined;
  /** The draft just after a ghost that ended in a space was accepted. What is typed next may make that space unwanted. */
  let justSpaced: string | undefined;
  /** The offer at the Enter that emptied the editor. Until pi tells of the prompt, it must not flash up and count as seen. */
  let passedOver: string | undefined;

  function ghostIn(editor: AnyEditor, draft: string): Ghost | undefined {
    const cursor = editor.getCursor?.();
    if (!cursor || editor.isShowingAutocomplete?.()) return undefined;
    if (passedOver !== undefined && passedOver === ghosts.offerId()) return undefined;
    const lines = draft.split("\n");
    return cursor.line === lines.length - 1 && cursor.col === lines.at(-1)?.length ? ghosts.after(draft) : undefined;
  }

  function paint(editor: AnyEditor, rows: string[], width: number): string[] {
    const draft = editor.getText();
    const ghost = ghostIn(editor, draft);
    const painted =
      ghost &&
      paintGhost(rows, width, {
        text: ghost.text,
        labels: labelsFor(ghost, draft, acceptKeyName(ghosts.acceptKeys(), draft, ghost)),
        tint: ghost.isRisky ? warningTint : (text) => text,
      });
    unpaintable = ghost && !painted ? draft : undefined;
    ghosts.painted(painted && ghost);
    return painted ?? rows;
  }

  /** True when the key is used up. */
  function act(editor: AnyEditor, data: string, draft: string): boolean {
    const followsOurSpace = justSpaced === draft;
    justSpaced = undefined;
    if (followsOurSpace && matchesKey(data, "space")) return true;
    if (followsOurSpace && CLOSING_MARK.test(data) && backspaceDeletes()) editor.handleInput(BACKSPACE);
    const press = { data, draft, acceptKeys: ghosts.acceptKeys(), cwd };
    const ghost = mayAct(press) && draft !== unpaintable ? ghostIn(editor, draft) : undefined;
    const action = ghost && actionFor(press, ghost);
    if (!ghost || !action) return false;
    if (action === "dismiss") ghosts.dismiss();
    else if (action === "cycle") ghosts.cycle();
    else {
      const text = action === "word" ? nextWord(ghost.text) : ghost.text;
      ghosts.accepted(ghost, text, action === "word" ? "word" : "key");
      if (editor.insertTextAtCursor) editor.insertTextAtCursor(text);
      else editor.setText(draft + text);
      if (text.endsWith(" ")) justSpaced = draft + text;
    }
    // Esc goes on to pi, which may have a run to abort.
    return action !== "dismiss";
  }

  function guarded<T>(work: () => T, fallback: T): T {
    try {
      return work();
    } catch (error) {
      defect(error);
      return fallback;
    }
  }

  return {
    render: (editor, rows, width) => guarded(() => paint(editor, rows, width), rows),
    handleInput(editor, data, passOn) {
      const draft = editor.getText();
      if (guarded(() => act(editor, data, draft), false)) return;
      passedOver = undefined;
      if (!draft.startsWith("/")) {
        passOn();
        const isSent = /^\s*[^\s!/]/.test(draft) && matchesKey(data, "enter") && editor.getText() === "";
        if (isSent) passedOver = ghosts.offerId();
        return;
      }
      // Told before pi runs the command, since `/compact` withdraws the offer that it came from.
      const submit = editor.onSubmit;
      editor.onSubmit = (text) => {
        guarded(() => commandSent(text), undefined);
        return submit?.(text);
      };
      try {
        passOn();
      } finally {
        editor.onSubmit = submit;
      }
    },
  };
}

/** Unbound, the key would enter the draft as text. */
function backspaceDeletes(): boolean {
  return getKeybindings().matches(BACKSPACE, "tui.editor.deleteCharBackward");
}
