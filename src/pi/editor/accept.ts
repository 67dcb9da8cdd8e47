import type { AcceptedVia } from "../../../machines/suggestion-types.ts";
import type { Ghost, Ghosts } from "../../ghost/index.ts";
import { nextWord } from "../../ghost/sources.ts";
import { type AnyEditor, amend, append, withCaseRepaired } from "./draft.ts";
import type { KeyRepeat } from "./keys.ts";

/** This many quick repeats show that a key is held. One could be a double tap. */
const REPEATS_WHEN_HELD = 2;

/** Moves ghosts into the draft, and takes one out again when its key turns out to have been held. */
export class Acceptor {
  private readonly ghosts: Ghosts;
  private readonly repeat: KeyRepeat;
  /** The latest accept. `isDoubtful`: its key may turn out to have been held since an earlier press. */
  private last: { before: string; after: string; rest: string; isDoubtful: boolean } | undefined;
  private isByThisPress = false;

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
    const draft = editor.getText();
    this.last = { before: ghost.draft, after: draft, rest: ghost.text.slice(text.length), isDoubtful };
    this.isByThisPress = true;
    this.ghosts.accepted(ghost, { text, via, draft });
  }

  private continuesLast({ draft, text }: Ghost): boolean {
    return draft === this.last?.after && text === this.last.rest;
  }
}
