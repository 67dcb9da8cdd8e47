import type { AcceptedVia } from "../../../machines/suggestion-types.ts";
import type { Ghost, Ghosts } from "../../ghost/ghosts.ts";
import { nextWord } from "../../ghost/sources.ts";
import { type AnyEditor, amend, append, withCaseRepaired, withoutClosingSpace } from "./draft.ts";
import type { KeyRepeat } from "./keys.ts";

/** This many quick repeats show that a key is held. One could be a double tap. */
const REPEATS_WHEN_HELD = 2;

/** Moves ghosts into the draft, and corrects the draft when the next keys show that it should have been otherwise. */
export class Acceptor {
  private readonly ghosts: Ghosts;
  private readonly repeat: KeyRepeat;
  /** The latest accept. `isDoubtful`: its key may turn out to have been held since an earlier press. */
  private last: { before: string; after: string; rest: string; isDoubtful: boolean } | undefined;
  private isByThisPress = false;
  /** The draft up to the space that an accepted ghost ended in. */
  private spaced: string | undefined;

  constructor(ghosts: Ghosts, repeat: KeyRepeat) {
    this.ghosts = ghosts;
    this.repeat = repeat;
  }

  /** Called for every key. True for a repeat of a key that has accepted, which must not go on to its usual job. */
  takesRepeat(editor: AnyEditor, via: AcceptedVia | undefined): boolean {
    const { last, repeat } = this;
    if (repeat.count === 0) this.isByThisPress = false;
    if (!this.isByThisPress || !last) return false;
    if (last.isDoubtful) {
      if (repeat.count === REPEATS_WHEN_HELD && editor.getText() === last.after) amend(editor, last.before);
    } else if (via === "word") {
      const ghost = this.ghosts.seenAfter(editor.getText());
      if (ghost && this.continuesLast(ghost)) this.accept(editor, ghost, via);
    }
    return true;
  }

  accept(editor: AnyEditor, ghost: Ghost, via: AcceptedVia): void {
    const text = via === "word" ? nextWord(ghost.text) : ghost.text;
    const spelling = (start: string): string | undefined => this.ghosts.spelling(start);
    const after = ghost.candidate ? ghost.draft + text : withCaseRepaired(ghost.draft, text, spelling);
    const isDoubtful = this.repeat.mayBeFirstRepeat && !this.continuesLast(ghost);
    append(editor, text);
    if (after !== ghost.draft + text) amend(editor, after);
    this.tidySpace(editor);
    const draft = editor.getText();
    this.last = { before: ghost.draft, after: draft, rest: ghost.text.slice(text.length), isDoubtful };
    this.isByThisPress = true;
    if (text.endsWith(" ")) this.spaced = draft;
    this.ghosts.accepted(ghost, { text, via, draft });
  }

  /** Takes out a ghost's closing space when punctuation or another space has followed it. */
  tidySpace(editor: AnyEditor, isBeingSent = false): void {
    if (this.spaced === undefined) return;
    const draft = editor.getText();
    const isKept = draft.startsWith(this.spaced);
    const tidied = isKept ? withoutClosingSpace(this.spaced, draft, isBeingSent) : undefined;
    if (tidied !== undefined) amend(editor, tidied);
    if (!isKept || tidied !== undefined || /\s/.test(draft.slice(this.spaced.length))) this.spaced = undefined;
  }

  private continuesLast({ draft, text }: Ghost): boolean {
    return draft === this.last?.after && text === this.last.rest;
  }
}
