import { predecessorSpend } from "../migrations/index.ts";
import { messageOf } from "../safety/text.ts";
import { stackOf } from "../store/stacks.ts";
import { type LogLevel, openEventLog } from "./event-log.ts";
import { foldLedger, type Ledger } from "./ledger.ts";
import { prunedSpend } from "./prune.ts";
import { JOURNAL_VERSION, type Note, type Transition } from "./records.ts";
import { freshState, restore, type SessionState } from "./restore.ts";
import type { Recorder } from "./runner.ts";
import { createSegmentWriter } from "./segment-writer.ts";
import { type Journals, sessionFolder } from "./segments.ts";

const REMEMBERED_DEFECTS = 5;

export interface Journal extends Recorder {
  ledger(): Ledger;
  defects(): string[];
  /** Resolves once all that was recorded is on disk. Never rejects. */
  flush(): Promise<void>;
  /** Like `flush`, at the end of a session. */
  close(): Promise<void>;
}

export interface JournalOptions extends Journals {
  sessionId: string;
  /** The session that this one was forked from. */
  parentId?: string;
  /** Whether this session has an entry. A fork has only some of its parent's. */
  hasEntry?(id: string): boolean;
  /** pi stores no session, so the journal stays in memory. */
  isPrivate?: boolean;
  logLevel(): LogLevel;
}

/** Never rejects: with no usable disk, the session runs from memory. */
export async function openJournal(options: JournalOptions): Promise<Journal> {
  const { folder, sessionId, isPrivate, logLevel } = options;
  const { report } = folder;
  const restored = await restore(options, sessionId).catch(report);
  const state = restored ?? (await firstState(options).catch(report)) ?? freshState();
  const writer = createSegmentWriter(options, sessionId, state);
  const log = openEventLog(folder, sessionId, logLevel);
  let defects: string[] = [];
  let kept = false;

  function keep(): void {
    if (isPrivate) return;
    kept = true;
    writer.keep();
  }

  function add(record: Note | Transition): void {
    writer.append(record);
    state.seq = record.seq;
    state.ledger = foldLedger(state.ledger, record);
    if (kept) log.record(record);
  }

  const stamp = () => ({ seq: state.seq + 1, at: Date.now() });
  if (restored) keep();
  return {
    saved: (machine) => state.charts[machine],
    transition(machine, event, from, to) {
      add({ v: JOURNAL_VERSION, kind: "transition", ...stamp(), machine, event, from, to: to.state });
      state.charts[machine] = to;
    },
    note: (machine, topic, data) => add({ v: JOURNAL_VERSION, kind: "note", ...stamp(), machine, topic, data }),
    keep,
    defect(error) {
      const message = messageOf(error);
      if (defects.includes(message)) return;
      defects = [...defects, message].slice(-REMEMBERED_DEFECTS);
      if (kept) log.write("error", "defect", { message, stack: stackOf(error) });
    },
    ledger: () => state.ledger,
    defects: () => defects,
    async flush() {
      await Promise.all([writer.flush(), log.flush()]);
    },
    async close() {
      await Promise.all([writer.close(), log.flush()]);
    },
  };
}

/** A fork shares its parent's entries, and so its offers, its steering and the agent's guidance; not its spend. */
async function firstState(options: JournalOptions): Promise<SessionState> {
  const { folder, sessionId, parentId, hasEntry = () => true } = options;
  const fresh = freshState();
  const parent = parentId === undefined ? undefined : await restore(options, parentId);
  const inherited = (parent ?? fresh).ledger;
  const offers = inherited.offers.filter(({ leaf }) => hasEntry(leaf));
  const steering = inherited.steering.filter(({ anchor }) => hasEntry(anchor));
  const spend = (await prunedSpend(folder, sessionId)) ?? (await predecessorSpend(folder, sessionFolder(sessionId)));
  return {
    ...fresh,
    charts: { ...fresh.charts, readiness: (parent ?? fresh).charts.readiness },
    ledger: { ...fresh.ledger, offers, steering, spend: spend ?? fresh.ledger.spend },
  };
}
