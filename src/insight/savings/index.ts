import type { TypingEvent } from "../../ghost/index.ts";
import type { Usage } from "../../journal/usage.ts";
import { openRotatingFile, type RotatingFile } from "../../store/rotating-file.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { TypingCounter } from "./counter.ts";
import { addTallies, EMPTY_TALLY, readSavings, SAVINGS, type SavingsRow, type Tally } from "./tally.ts";

/** Events wait this long, so that counting never stands between a key and its frame. */
const COUNT_DELAY_MS = 250;

interface SavingsDeps {
  folder: StateFolder;
  sessionId: string;
  /** What the session has spent so far, by purpose. */
  spend(): Record<string, Usage>;
  isOn(): boolean;
  defect(error: unknown): void;
}

/** Counts the keys that one session's ghosts save, and stores that beside its spend. */
export class Savings {
  private readonly deps: SavingsDeps;
  private readonly file: RotatingFile;
  private readonly counter = new TypingCounter();
  private readonly openedAt = Date.now();
  private readonly events: TypingEvent[] = [];
  private timer: NodeJS.Timeout | undefined;
  private storedSpend: Record<string, Usage>;
  private sinceOpened = EMPTY_TALLY;
  private beforeOpened: Promise<Tally> | undefined;

  constructor(deps: SavingsDeps) {
    this.deps = deps;
    this.file = openRotatingFile(deps.folder, SAVINGS);
    this.storedSpend = deps.spend();
  }

  /** Runs on the key's path. */
  readonly observe = (event: TypingEvent): void => {
    this.events.push(event);
    this.timer ??= setTimeout(() => this.count(), COUNT_DELAY_MS).unref();
  };

  /** The whole session, with what it saved before it was resumed. Never rejects. */
  async total(): Promise<Tally> {
    await this.flush();
    this.beforeOpened ??= this.readEarlier();
    return addTallies(await this.beforeOpened, this.sinceOpened);
  }

  /** Stores all that is counted or spent so far. Never rejects. */
  flush(): Promise<void> {
    this.count();
    this.store(EMPTY_TALLY);
    return this.file.flush();
  }

  private count(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    try {
      for (const event of this.events.splice(0)) {
        const tally = this.counter.take(event);
        if (tally && this.deps.isOn()) this.store(tally);
      }
    } catch (error) {
      this.deps.defect(error);
    }
  }

  private store(typing: Tally): void {
    const spendNow = this.deps.spend();
    const spend = spendSince(this.storedSpend, spendNow);
    if (typing.prompts === 0 && Object.keys(spend).length === 0) return;
    const row: SavingsRow = { v: 1, at: Date.now(), session: this.deps.sessionId, ...typing, spend };
    this.storedSpend = spendNow;
    this.sinceOpened = addTallies(this.sinceOpened, row);
    this.file.append(row);
  }

  private async readEarlier(): Promise<Tally> {
    let total = EMPTY_TALLY;
    await readSavings(this.deps.folder, (row) => {
      if (row.session === this.deps.sessionId && row.at < this.openedAt) total = addTallies(total, row);
    });
    return total;
  }
}

function spendSince(before: Record<string, Usage>, now: Record<string, Usage>): Tally["spend"] {
  const added = Object.entries(now).map(([purpose, usage]): [string, Usage] => {
    const rest = { ...usage };
    for (const field of Object.keys(rest) as (keyof Usage)[]) rest[field] -= before[purpose]?.[field] ?? 0;
    return [purpose, rest];
  });
  return Object.fromEntries(added.filter(([, usage]) => usage.calls > 0));
}
