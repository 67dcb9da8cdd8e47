import type { Completer } from "../../completion/completer.ts";
import { timeSaved, WRONG_GHOST_MS } from "../../completion/typist/profile.ts";
import { Typist } from "../../completion/typist/typist.ts";
import type { SessionEvent } from "../../events.ts";
import { countsOf, type KeyCounts, type Keystroke, keystrokes } from "./typing.ts";

/** The accept costs are assumptions, not measurements of people. */
export const SPEEDS = {
  slow: { keyMs: 240, acceptMs: 200 },
  steady: { keyMs: 160, acceptMs: 200 },
  fast: { keyMs: 120, acceptMs: 400 },
  /** For the count of keys. */
  free: { keyMs: 160, acceptMs: 0 },
};

export type Speed = keyof typeof SPEEDS;

export interface TimeScore {
  /** The fraction of time saved. */
  saved: number;
  /** Accepts and wrong ghosts. */
  ghostsPerPrompt: number;
}

/** Takes every right ghost, by a clock of its own. Completion learns of it only from the editor's events. */
export class SimulatedTypist {
  readonly learned: Typist;
  private readonly speed: Speed;
  private now = 0;
  /** The last ghost, with the draft before it. It keeps its id while it is typed along. */
  private last = { id: 0, whole: "" };

  constructor(speed: Speed, learned = new Typist()) {
    this.speed = speed;
    this.learned = learned;
  }

  /** `settle` runs after each key, until the language model has nothing more to say of that draft. */
  async type(prompt: string, completer: Completer, settle?: (draft: string) => Promise<void>): Promise<KeyCounts> {
    const keys: Keystroke[] = [];
    completer.startOver();
    completer.costs = () => this.learned.costs();
    await settle?.("");
    for (const key of keystrokes(prompt, (draft) => completer.complete(draft))) {
      keys.push(key);
      this.press(key);
      if (settle && key.draft + key.text !== prompt) await settle(key.draft + key.text);
    }
    this.tell({ type: "draft_sent", draft: prompt, isCommand: false });
    return countsOf(prompt, keys);
  }

  private press({ draft, ghost: shown, action, text, isWrong }: Keystroke): void {
    const { keyMs, acceptMs } = SPEEDS[this.speed];
    if (shown && draft + shown !== this.last.whole) this.last = { id: this.last.id + 1, whole: draft + shown };
    const ghost = shown ? { id: this.last.id, source: "local" as const, draft, text: shown } : undefined;
    this.tell({ type: "frame_painted", ghost });
    this.now += keyMs + (action === "type" ? 0 : acceptMs) + (isWrong ? WRONG_GHOST_MS : 0);
    if (ghost && action !== "type")
      this.tell({ type: "ghost_accepted", ghost, text, via: action === "accept" ? "key" : "word" });
    this.tell({ type: "draft_changed", draft: draft + text });
  }

  private tell(event: SessionEvent): void {
    this.learned.take(event, this.now);
  }
}

export function timeScoreOf({ prompts, characters, keys, accepts, wrongGhosts }: KeyCounts, speed: Speed): TimeScore {
  if (prompts === 0) return { saved: 0, ghostsPerPrompt: 0 };
  const ms = timeSaved({ keysSaved: characters - keys, accepts, wrongGhosts }, SPEEDS[speed]);
  return { saved: ms / (characters * SPEEDS[speed].keyMs), ghostsPerPrompt: (accepts + wrongGhosts) / prompts };
}
