import { isKeyRepeat } from "@mariozechner/pi-tui";
import { isCompleting } from "../../history/index.ts";
import { type AnyEditor, keepInMemory, longerHistory, wholeDraft } from "../../insides.ts";
import { GAP } from "../../safety/text.ts";
import type { Session } from "../../session/session.ts";
import { searchable } from "../../store/searchable.ts";
import type { EditorLayer } from "./install.ts";
import { isBound } from "./keys.ts";

const MAX_EARLIER = 1000;
/** Less than this, erased a letter at a time, was a false start. */
const MIN_ERASED_CHARS = 20;

/** Gives Up more to bring back: drafts that were cleared, and the project's earlier prompts. pi does the browsing. */
export class Recall {
  private readonly deps: Pick<Session, "history" | "project" | "settings"> & Pick<EditorLayer, "guarded">;
  /** The draft as it was last seen, with its large pastes. */
  private draft = "";
  private recalled = "";
  /** The draft at the history key, which the prompt that is picked may replace. */
  private searchedWith = "";
  /** The last key that changed the draft, and the draft before the first of its presses in a row. */
  private run: { key?: string; from: string; isRecalled?: boolean } = { from: "" };

  constructor(deps: Recall["deps"]) {
    this.deps = deps;
  }

  /** Whether the draft's last change was a step through the history, whichever key made it. */
  get isRecalled(): boolean {
    return this.run.isRecalled === true;
  }

  /** Call before a key. What it returns takes the place of the editor's members for the length of that key. */
  beforeKey(editor: AnyEditor): Partial<AnyEditor> {
    // pi or an extension may have cleared the draft since the last key.
    this.see(editor);
    this.keepIfReplaced(editor);
    const moved = (): void => {
      this.draft = this.recalled = wholeDraft(editor);
      this.run = { from: "", isRecalled: true };
    };
    const { guarded, project } = this.deps;
    const lengthen = (own: string[]): string[] => [
      ...own.filter((text) => !project.forgotten.isIn(text)),
      ...this.earlier().filter((text) => !own.includes(text)),
    ];
    return longerHistory(editor, (own) => guarded(() => lengthen(own)) ?? own, moved);
  }

  /** Keeps the draft if it has just been cleared, by this key or by none. */
  see(editor: AnyEditor, key?: string): void {
    const [before, draft] = [this.draft, wholeDraft(editor)];
    if (draft === before) return;
    const isAgain = key !== undefined && (key === this.run.key || isKeyRepeat(key));
    const from = isAgain ? this.run.from : before;
    [this.draft, this.run] = [draft, { key, from }];
    if (draft !== "" || from === this.recalled || !isCompleting(this.deps.settings.current())) return;
    if (key && isBound(key, "tui.input.submit", "app.message.followUp")) return;
    const isByLetter = key && isBound(key, "tui.editor.deleteCharBackward", "tui.editor.deleteCharForward");
    if (!isByLetter || from.length >= MIN_ERASED_CHARS) keepInMemory(editor, from);
  }

  searchOpened(): void {
    this.searchedWith = this.draft;
  }

  /** Words that found the prompt were only a search. Any other draft was work. */
  private keepIfReplaced(editor: AnyEditor): void {
    const before = this.searchedWith;
    this.searchedWith = "";
    if (this.draft.startsWith(before)) return;
    const picked = searchable(this.draft);
    const words = searchable(before).split(" ");
    if (!words.every((word) => picked.includes(word))) keepInMemory(editor, before);
  }

  /** The newest first. A gap stands for something that was not stored, so a prompt with one is not whole. */
  private earlier(): string[] {
    const { history, settings } = this.deps;
    if (!isCompleting(settings.current())) return [];
    const own = history.prompts.filter(({ isOwn }) => isOwn).slice(-MAX_EARLIER);
    return [...new Set(own.map(({ text }) => text).reverse())].filter((text) => !text.includes(GAP));
  }
}
