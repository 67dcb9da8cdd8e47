import { setImmediate as nextTurn } from "node:timers/promises";
import type { Feature, SessionEvent } from "../../events.ts";
import type { FeatureContext } from "../../feature.ts";
import type { Usage } from "../../journal/usage.ts";
import { Log } from "../../store/log.ts";
import { addTallies, EMPTY_TALLY, SAVINGS, type SavingsRow, savingsRow, type Tally } from "../../tally.ts";
import { readRows } from "../rows.ts";

/** Stores the keys that one session's ghosts save, beside its spend. */
export class Savings implements Feature {
  private readonly context: FeatureContext;
  private readonly file: Log;
  private readonly openedAt = Date.now();
  private storedSpend: Record<string, Usage>;
  private sinceOpened = EMPTY_TALLY;
  private beforeOpened: Promise<Tally> | undefined;

  constructor(context: FeatureContext) {
    this.context = context;
    this.file = new Log(context.project.folder, SAVINGS);
    this.storedSpend = this.spend();
  }

  on(event: SessionEvent): void {
    if (event.type === "prompt_counted" && this.context.settings.current().enabled) this.store(event.tally);
  }

  /** A call that was cancelled as the session stopped is booked a moment later. */
  async stop(): Promise<void> {
    await nextTurn();
    await this.flush();
  }

  /** The whole session, with what it saved before it was resumed. Never rejects. */
  async total(): Promise<Tally> {
    await this.flush();
    this.beforeOpened ??= this.readEarlier();
    return addTallies(await this.beforeOpened, this.sinceOpened);
  }

  /** Stores all that is spent so far. Never rejects. */
  flush(): Promise<void> {
    this.store(EMPTY_TALLY);
    return this.file.flush();
  }

  private spend(): Record<string, Usage> {
    return this.context.journal.ledger().spend.byPurpose ?? {};
  }

  private store(typing: Tally): void {
    const spendNow = this.spend();
    const spend = spendSince(this.storedSpend, spendNow);
    if (typing.prompts === 0 && Object.keys(spend).length === 0) return;
    const row: SavingsRow = { v: 1, at: Date.now(), session: this.context.host.sessionId, ...typing, spend };
    this.storedSpend = spendNow;
    this.sinceOpened = addTallies(this.sinceOpened, row);
    this.file.add(row);
  }

  private async readEarlier(): Promise<Tally> {
    let total = EMPTY_TALLY;
    await readRows(this.context.project.folder, SAVINGS, savingsRow, (row) => {
      if (row.session === this.context.host.sessionId && row.at < this.openedAt) total = addTallies(total, row);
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
