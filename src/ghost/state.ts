import type { AcceptedVia } from "../../machines/suggestion-types.ts";
import type { SessionEvent } from "../events.ts";
import { UNSPACED } from "../history/tokens.ts";
import type { Ghost } from "../proposal.ts";
import { sliceChecked } from "../safety/checked.ts";

/** This many quick repeats show that a key is held. One could be a double tap. */
const REPEATS_WHEN_HELD = 2;

/** All that the editor remembers of ghosts. What there is to show belongs to the sources. */
export interface GhostState {
  /** What a key may accept: that ghost, or what is left of it after a word. */
  seen?: Ghost;
  /** The draft at the last Esc, while its word is still being typed. */
  dismissedAt?: string;
  /** A prompt was sent. Until pi tells of it, the old offer must not flash up and count as seen. */
  isAwaitingTurn?: boolean;
  /** The place of a ghost is kept empty, before an asked-for one takes it. */
  isGap?: boolean;
  /** What Down has opened. The chosen one stays the ghost while it is typed along. */
  choices?: Choices;
  /** What Esc has hidden, for Down to bring back. */
  hidden?: Ghost[];
  /** The draft is a prompt of pi's own history, which Up and Down go through. */
  isRecalled?: boolean;
  /** The latest accept. `isDoubtful`: its key may turn out to have been held since an earlier press. */
  accept?: { before: string; after: string; rest: string; isDoubtful: boolean; isByThisPress: boolean };
}

export interface Choices {
  /** The draft that Down was pressed on. A quote takes the place of its last line. */
  draft: string;
  ghosts: Ghost[];
  /** A last row, after the ghosts, asks the model. */
  canAsk: boolean;
  index: number;
  /** No key takes a row before a frame has shown it as chosen. */
  isDrawn?: boolean;
  /** The list is drawn, and Up goes back through it. */
  isOpen: boolean;
  /** The first of them was showing before Down was pressed. */
  hadGhost: boolean;
}

export interface KeyPress {
  draft: string;
  /** How much of a ghost this key takes, if it is an accept key. */
  via: AcceptedVia | undefined;
  /** How many times in a row it has repeated. 0 for a press that looks deliberate. */
  repeats: number;
  /** A held key's first repeat comes after a pause, and looks like a second tap until more repeats follow. */
  mayBeFirstRepeat: boolean;
}

export type GhostAction =
  | SessionEvent
  | { type: "painted"; ghost: Ghost | undefined }
  | { type: "key_pressed"; key: KeyPress }
  /** `text` is all or the start of the ghost, and `draft` the result. */
  | { type: "accepted"; ghost: Ghost; text: string; draft: string; key: KeyPress }
  | { type: "chosen"; choices: Choices | undefined }
  | { type: "hidden"; ghosts: Ghost[] }
  | { type: "gap"; isGap: boolean };

export function reduce(state: GhostState, action: GhostAction): GhostState {
  switch (action.type) {
    case "painted":
      return { ...state, seen: action.ghost, choices: state.choices && { ...state.choices, isDrawn: true } };
    case "key_pressed":
      return state.accept && action.key.repeats === 0
        ? { ...state, accept: { ...state.accept, isByThisPress: false } }
        : state;
    case "accepted": {
      const { ghost, text, draft, key } = action;
      const rest = sliceChecked(ghost.text, text.length);
      const prompt = draft + ghost.prompt.slice(ghost.draft.length + text.length);
      const isDoubtful = key.mayBeFirstRepeat && !continuesAccept(state, ghost);
      return {
        ...state,
        seen: rest.trim() ? { ...ghost, prompt, draft, text: rest } : undefined,
        accept: { before: ghost.draft, after: draft, rest, isDoubtful, isByThisPress: true },
      };
    }
    case "chosen":
      return {
        ...state,
        seen: undefined,
        dismissedAt: undefined,
        choices: action.choices && { ...action.choices, isDrawn: false },
      };
    case "hidden":
      return { ...state, hidden: action.ghosts, choices: undefined };
    case "gap":
      return { ...state, isGap: action.isGap };
    case "ghost_dismissed":
      return action.ghost ? { ...state, seen: undefined, dismissedAt: action.ghost.draft } : state;
    case "ask_pressed":
      return { ...state, seen: undefined, choices: undefined, isAwaitingTurn: false };
    case "draft_changed": {
      const isStillDismissed = state.dismissedAt !== undefined && isSameWord(state.dismissedAt, action.draft);
      return {
        ...state,
        isAwaitingTurn: false,
        isRecalled: action.isRecalled && action.draft !== "",
        dismissedAt: isStillDismissed ? state.dismissedAt : undefined,
        choices: typedAlong(state.choices, action.draft),
      };
    }
    case "draft_sent":
      return { isAwaitingTurn: !action.isCommand && action.draft.trim() !== "" };
    case "turn_ended":
      return { ...state, isAwaitingTurn: false, choices: stillOpen(state), hidden: undefined };
    // What was on offer may no longer be.
    case "agent_started":
    case "branch_changed":
    case "compacting":
    case "settings_changed":
    case "text_forgotten":
      return { ...state, choices: stillOpen(state), hidden: undefined };
    default:
      return state;
  }
}

/** If the list closed by itself, the Enter that was meant for a row would send the draft. Only suggestions go out of date. */
function stillOpen({ choices }: GhostState): Choices | undefined {
  const isLasting = choices?.ghosts.every(({ source, author }) => source === "local" || author === "agent");
  return choices?.isOpen && isLasting ? choices : undefined;
}

export function rowCount({ ghosts, canAsk }: Choices): number {
  return ghosts.length + Number(canAsk);
}

/** The ghost that is on screen for this very draft. No key accepts any other. */
export function seenAfter({ seen }: GhostState, draft: string): Ghost | undefined {
  return seen?.draft === draft ? seen : undefined;
}

/** The list closes when the draft changes, but its chosen entry is kept while the draft follows it. */
function typedAlong(choices: Choices | undefined, draft: string): Choices | undefined {
  const chosen = choices?.ghosts[choices.index];
  const follows =
    chosen && draft.startsWith(chosen.draft) && chosen.prompt.startsWith(draft) && chosen.prompt !== draft;
  return choices && follows ? { ...choices, isOpen: false } : undefined;
}

/**
 * What the repeat of a key that has accepted does, since it must not go on to its usual job: it takes the next word of
 * the same ghost, or takes back an accept that turns out to have been a repeat itself. Undefined for any other key.
 * Delaying a doubtful accept instead would make taps lag.
 */
export function onRepeat(
  state: GhostState,
  { draft, via, repeats }: KeyPress,
): { ghost?: Ghost; restore?: string } | undefined {
  const { accept } = state;
  if (!accept?.isByThisPress) return undefined;
  if (accept.isDoubtful)
    return repeats === REPEATS_WHEN_HELD && draft === accept.after ? { restore: accept.before } : {};
  const ghost = seenAfter(state, draft);
  return via === "word" && ghost && continuesAccept(state, ghost) ? { ghost } : {};
}

function continuesAccept({ accept }: GhostState, { draft, text }: Ghost): boolean {
  return draft === accept?.after && text === accept.rest;
}

/** Whether both drafts end inside one word. In a script without spaces, each character counts as a word. */
function isSameWord(one: string, other: string): boolean {
  const [start, otherStart] = [one, other].map((draft) => draft.search(/(?<!\S)\S+$/));
  return start !== -1 && start === otherStart && !UNSPACED.test(other.slice(-2));
}
