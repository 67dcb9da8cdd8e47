import { decodeKittyPrintable, isKeyRelease } from "@mariozechner/pi-tui";
import type { AcceptedVia } from "../../../machines/suggestion-types.ts";
import { actionOf } from "../../commands/screen-keys.ts";
import { type Key, keyNamed } from "../../config/keys.ts";
import { isCommand, isShellLine } from "../../conversation/commands.ts";
import type { Ghosts } from "../../ghost/index.ts";
import { KeyRepeat } from "../../ghost/key-repeat.ts";
import type { Choices, KeyPress } from "../../ghost/state.ts";
import { type AnyEditor, actionsOf, amend, withMembers } from "../../insides.ts";
import type { Ghost } from "../../proposal.ts";
import type { Session } from "../../session/session.ts";
import type { Timer } from "../../store/scheduler.ts";
import { isStillTyped } from "../../suggestion/typed-draft.ts";
import type { Tint } from "./choices.ts";
import { append, isAtEnd } from "./draft.ts";
import { draw } from "./draw.ts";
import { HeldSubmit } from "./held-submit.ts";
import type { EditorLayer } from "./install.ts";
import { acceptsWith, hasOtherJob, isBound, isKey, isPaste, isUsedByPi } from "./keys.ts";
import { Hints } from "./labels.ts";
import type { Frame } from "./paint.ts";
import { Recall } from "./recall.ts";

const PAUSE_MS = 700;
/** After the key's frame, and before the next key. */
const WORD_END_MS = 20;
/** Some terminals and input methods keep Ctrl+Space for themselves. */
const SECOND_ASK_KEY = "alt+s";
const ASK_KEY = keyNamed("suggestion.askKey");
const ACCEPT_KEYS = keyNamed("suggestion.ghostAcceptKeys");
/** Given a bare tab, pi would complete a path. */
const PASTED_TAB = "\x1b[200~\t\x1b[201~";

export interface GhostLayerDeps
  extends Pick<
    Session,
    "host" | "project" | "ghosts" | "history" | "completion" | "settings" | "journal" | "tasks" | "emit"
  > {
  tint: Tint;
  openHistory(): void;
  /** Given the words after `/suggester`. */
  runCommand?(args: string): void;
}

/** Sits between pi and an editor: draws the ghost into its rows, and sees its keys first. No error of ours gets out. */
export class GhostLayer implements EditorLayer {
  private readonly deps: GhostLayerDeps;
  private readonly ghosts: Ghosts;
  private readonly repeat = new KeyRepeat();
  private readonly hints: Hints;
  private readonly recall: Recall;
  private readonly hasStyles =
    process.stdout.hasColors?.() === true && !/^vt\d|-m(?:ono)?$/.test(process.env.TERM ?? "");
  private typingPause: Timer | undefined;
  private isInPaste = false;
  /** The ghost that was accepted last was an earlier prompt or a quote, which is recalled and not typed. */
  private hasRecalled = false;
  private burst: string | undefined;
  private readonly heldSubmit: HeldSubmit;

  constructor(deps: GhostLayerDeps) {
    this.deps = deps;
    this.ghosts = deps.ghosts;
    this.recall = new Recall({ ...deps, guarded: (work) => this.guarded(work) });
    this.heldSubmit = new HeldSubmit(deps.tasks);
    this.hints = new Hints(deps.settings.remembered);
  }

  render(editor: AnyEditor, rows: string[], size: Omit<Frame, "paddingX">): string[] {
    const frame = { ...size, paddingX: editor.getPaddingX?.() ?? 0 };
    const drawn = this.guarded(() => {
      const { ghosts, hints, hasStyles, deps } = this;
      const labels = deps.settings.current().suggestion.ghostLabels;
      return draw(editor, rows, frame, {
        ghosts,
        hints,
        hasStyles,
        labels,
        chosenKeys: this.chosenKeys(),
        tint: deps.tint,
      });
    });
    this.guarded(() => {
      this.ghosts.painted(drawn?.ghost, editor.getText());
      if (drawn?.ghost && drawn.isHinted) this.hints.shown(drawn.ghost);
    });
    return drawn?.rows ?? rows;
  }

  /** Called with each read from the terminal, before pi splits it into keys. */
  startRead(read: string): void {
    this.burst = isPaste(read) ? read : undefined;
    this.isInPaste = this.guarded(() => this.burst !== undefined && this.deps.settings.current().enabled) === true;
  }

  /** `passOn` gives a key to the editor. It is called at most once. */
  handleInput(editor: AnyEditor, data: string, passOn: (data: string) => void): void {
    if (isKeyRelease(data)) {
      passOn(data);
      return;
    }
    const draft = editor.getText();
    const pressLate = (): void => {
      if (editor.focused !== false && editor.getText() === draft) this.handleKey(editor, data, passOn);
      this.deps.host.repaint();
    };
    const isHeldBack = this.guarded(() => {
      this.repeat.press(data, performance.now());
      return this.heldSubmit.holdsBack(isSubmit(data), this.repeat, pressLate);
    });
    if (!isHeldBack) this.handleKey(editor, data, passOn);
  }

  private handleKey(editor: AnyEditor, data: string, passOn: (data: string) => void): void {
    const isPasted = this.isInPaste && (data === "\t" || data === " ");
    const before = editor.getText();
    const isUsed = !isPasted && this.guarded(() => this.actOnGhost(editor, data, before));
    if (!isUsed) {
      const hidesCommand = isShellLine(before) && this.ghosts.seenAfter(before) && isKey(data, "escape");
      const hooks = this.guarded(() => this.hooksFor(editor, data, before)) ?? {};
      withMembers(editor, hooks, () => passOn(isPasted && data === "\t" ? PASTED_TAB : data));
      // pi's Esc aborts a run if there is one, and otherwise erases a `!` line. This one was meant for the ghost.
      if (hidesCommand && editor.getText() === "") append(editor, before);
    }
    this.guarded(() => this.afterKey(editor, data, before, isUsed === true));
  }

  /** A dialog or another editor has the keys. The ghost that it covers may be out of date when it goes. */
  lostFocus(): void {
    this.guarded(() => this.ghosts.painted(undefined));
  }

  guarded<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.deps.journal.defect(error);
      return undefined;
    }
  }

  /** Accepts or cycles. True when the key is used up. */
  private actOnGhost(editor: AnyEditor, data: string, draft: string): boolean {
    const via = acceptsWith(data, editor, this.chosenKeys());
    const key = { draft, via, repeats: this.repeat.count, mayBeFirstRepeat: this.repeat.mayBeFirstRepeat };
    const repeated = this.ghosts.press(key);
    if (repeated?.restore !== undefined) amend(editor, repeated.restore);
    if (repeated?.ghost && via) this.accept(editor, repeated.ghost, { ...key, via });
    if (repeated) return true;
    if (!isAtEnd(editor, draft)) return false;
    const choices = this.ghosts.choices(draft);
    // A Down that is held is on its way to the end of the draft, or of pi's history.
    if (isBound(data, "tui.editor.cursorDown"))
      return (choices !== undefined || key.repeats === 0) && this.ghosts.next(draft);
    if (choices && (isKey(data, "escape") || actionOf(data) === "cancel")) return this.ghosts.close(choices);
    const takesRow =
      isSubmit(data) || (via === "key" && !hasOtherJob(data, { draft, mark: choices?.ghosts[choices.index]?.mark }));
    if (choices && isSubmit(data)) this.heldSubmit.took = "list";
    if (choices && takesRow) return this.takeRow(editor, choices, key);
    if (isBound(data, "tui.editor.cursorUp")) return this.ghosts.previous(draft);
    const ghost = via && this.repeat.count === 0 ? this.ghosts.seenAfter(draft) : undefined;
    if (!via || !ghost || hasOtherJob(data, ghost)) return false;
    // Another extension's shortcut comes before pi's bindings, and so before ours that follow them.
    if (!this.chosenKeys() && editor.onExtensionShortcut?.(data)) return true;
    this.accept(editor, ghost, { ...key, via });
    this.hints.accepted();
    return true;
  }

  /** It sends nothing, so the user can add to the row. */
  private takeRow(editor: AnyEditor, { draft, ghosts, index, isDrawn }: Choices, key: KeyPress): true {
    if (!isDrawn || key.repeats > 0) return true;
    const ghost = this.ghosts.seenAfter(draft) ?? ghosts[index];
    if (ghost) this.accept(editor, ghost, { ...key, via: "key" });
    else this.deps.emit({ type: "ask_pressed", draft });
    return true;
  }

  private accept(editor: AnyEditor, ghost: Ghost, key: KeyPress & { via: AcceptedVia }): void {
    const { text, draft } = this.ghosts.accept(ghost, key);
    this.hasRecalled = ghost.author === "user" || ghost.author === "agent";
    append(editor, text);
    if (draft !== editor.getText()) amend(editor, draft);
  }

  /** What takes the place of the editor's callbacks for the length of one key. */
  private hooksFor(editor: AnyEditor, data: string, draft: string): Partial<AnyEditor> {
    const { onSubmit, onExtensionShortcut } = editor;
    const hooks = this.recall.beforeKey(editor);
    if (draft.startsWith("/")) {
      // Told before pi runs the command, since `/compact` withdraws the offer that it came from.
      hooks.onSubmit = (text) => {
        this.deps.emit({ type: "command_sent", text });
        const [, args] = /^\/suggester(?!\S)(.*)$/s.exec(text.trim()) ?? [];
        if (args === undefined || !this.deps.runCommand || this.deps.host.hasOtherSuggester()) return onSubmit?.(text);
        // pi may drop a line that comes while it is busy with the last, and lets `/quit` overtake it.
        editor.addToHistory?.(text);
        this.deps.runCommand(args.trim());
      };
    }
    const shortcut = this.shortcutFor(editor, data, draft);
    if (shortcut && actionsOf(editor)) {
      // pi's editor asks this first. A key that never gets here was used by another editor, as Esc is by a modal one.
      hooks.onExtensionShortcut = (key) => onExtensionShortcut?.(key) || (key === data && !!this.guarded(shortcut));
    } else if (isKey(data, "escape") || isKey(data, this.deps.settings.current().suggestion.askKey)) shortcut?.();
    return hooks;
  }

  /** What a key does if nothing else uses it. The function returns whether the key is used up. */
  private shortcutFor(editor: AnyEditor, data: string, draft: string): (() => boolean) | undefined {
    const { enabled, suggestion, completion } = this.deps.settings.current();
    if (isKey(data, "escape")) {
      return () => {
        if (isAtEnd(editor, draft)) this.ghosts.dismiss(draft);
        // pi may have a run to abort.
        return false;
      };
    }
    const isAsk = isKey(data, suggestion.askKey) || (isKey(data, SECOND_ASK_KEY) && this.isUnset(ASK_KEY));
    if (!enabled || !(isAsk || isKey(data, completion.historyKey))) return undefined;
    if (this.repeat.count > 0 || editor.isShowingAutocomplete?.() || isUsedByPi(data, editor)) return undefined;
    return () => {
      if (isAsk) {
        // The reply is drawn at the end of the draft.
        if (!isAtEnd(editor, draft)) amend(editor, draft);
        this.deps.emit({ type: "ask_pressed", draft });
      } else {
        this.heldSubmit.took = "history";
        this.recall.searchOpened();
        this.deps.openHistory();
      }
      return true;
    };
  }

  private afterKey(editor: AnyEditor, data: string, before: string, isAccepted: boolean): void {
    const draft = editor.getText();
    if (draft === before) return;
    this.recall.see(editor, data);
    this.typingPause?.cancel();
    const isOwnEdit = (isAccepted && !this.hasRecalled) || (isDelete(data) && draft.length < before.length);
    const character = characterOf(data);
    const { typed } = this.deps.completion.typist.tracker;
    const isTyped = isStillTyped(typed, { before, after: draft, character, isOwnEdit, burst: this.burst });
    if (draft === "" && isSubmit(data)) {
      this.deps.emit({ type: "draft_sent", draft: before, isCommand: isCommand(before, this.deps.host.commands) });
      return;
    }
    const isRecalled = this.recall.isRecalled || isBound(data, "tui.editor.cursorUp", "tui.editor.cursorDown");
    this.deps.emit({ type: "draft_changed", draft, isRecalled, isTyped });
    if (this.deps.settings.current().suggestion.askWhileTyping && isTyped) {
      const isStill = (): boolean => editor.focused !== false && editor.getText() === draft && isAtEnd(editor, draft);
      this.typingPause = this.deps.tasks.timer(() => isStill() && this.deps.emit({ type: "typing_paused", draft }));
      // Someone who keeps typing never pauses.
      this.typingPause.start(draft === `${before} ` && /\S$/.test(before) ? WORD_END_MS : PAUSE_MS);
    }
  }

  /** The accept keys, if the user has set them. */
  private chosenKeys(): readonly string[] | undefined {
    return this.isUnset(ACCEPT_KEYS) ? undefined : this.deps.settings.current().suggestion.ghostAcceptKeys;
  }

  private isUnset(key: Key): boolean {
    return this.deps.settings.entry(key).origin === "default";
  }
}

function characterOf(data: string): string | undefined {
  if (isBound(data, "tui.input.newLine")) return "\n";
  return /^\P{C}$/u.test(data) ? data : decodeKittyPrintable(data);
}

function isDelete(data: string): boolean {
  return isBound(
    data,
    "tui.editor.deleteCharBackward",
    "tui.editor.deleteCharForward",
    "tui.editor.deleteWordBackward",
    "tui.editor.deleteWordForward",
    "tui.editor.deleteToLineStart",
    "tui.editor.deleteToLineEnd",
  );
}

function isSubmit(data: string): boolean {
  return isBound(data, "tui.input.submit", "app.message.followUp");
}
