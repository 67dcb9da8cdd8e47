import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import {
  AUTOMATED_FILES,
  typedText,
  WITHHELD_ENTRY,
  WITHHELD_FILE,
  type WithheldReason,
} from "../conversation/messages.ts";
import type { Emit } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { quietly } from "../safety/quietly.ts";
import { userFolderPath } from "../store/paths.ts";
import { hookShell } from "./shell.ts";

/** About 40,000 messages. */
const ROTATE_BYTES = 1024 * 1024;
const MAX_PENDING = 50;

/** Adds a row for one message to one of the two files. */
type Mark = (name: string, reason?: WithheldReason) => void;

interface PromptListener {
  isTerminal(): boolean;
  /** In the terminal UI, or in RPC mode with suggestions switched on. */
  isSuggesting(): boolean;
  /** Undefined until the config has been read, and the commands that were typed have run. */
  isOn(): boolean | undefined;
  hasQueuedWhileOff: boolean;
  /** Calls `act` once that is known. */
  whenSettled(act: (session: Pick<FeatureContext, "settings" | "emit">) => void): void;
}

/**
 * Marks the user messages and `!` lines that are not to be learned. Only a timestamp is stored. This runs in every mode and on the
 * start-up path, so it does without `StateFolder`.
 */
export function hookPrompts(pi: ExtensionAPI, loader: PromptListener): void {
  let pending: { text: string; wasOn: boolean | undefined }[] = [];

  /** Until the config says otherwise a message counts as off, so that a kill cannot leave it unmarked. */
  function markIfOff(mark: Mark, wasOn: boolean | undefined, then: (emit: Emit, isOff: boolean) => void): void {
    if (!wasOn) mark(WITHHELD_FILE, "off");
    loader.whenSettled(({ settings, emit }) => {
      const isOn = wasOn ?? settings.current().enabled;
      if (isOn && !wasOn) mark(WITHHELD_FILE);
      then(emit, !isOn);
    });
  }

  hookShell(pi, (command) => {
    const wasOn = loader.isOn();
    // To the guidance, a `!` line is a call of the shell tool.
    const call = { id: command, name: "bash" };
    loader.whenSettled(({ emit }) => {
      emit({ type: "shell_started" });
      emit({ type: "tool_started", ...call, args: { command } });
    });
    return (run, ctx) =>
      markIfOff(marker(pi, ctx, run.timestamp), wasOn, (emit, isOff) => {
        emit({ type: "shell_ended", run, isOff });
        emit({ type: "tool_ended", ...call, isError: run.exitCode !== 0, content: run.output });
      });
  });
  // Print mode calls its input interactive too.
  pi.on("input", ({ text, source }) => {
    if (source === "interactive" && loader.isTerminal())
      pending = [...pending, { text: comparable({ content: text }), wasOn: loader.isOn() }].slice(-MAX_PENDING);
  });
  pi.on("message_start", ({ message }, ctx) => {
    if (message.role !== "user") return;
    const mark = marker(pi, ctx, message.timestamp);
    const text = comparable(message);
    const typed = pending.findLast((each) => each.text === text);
    pending = pending.filter((each) => each !== typed);
    const wasOn = typed?.wasOn === false || loader.hasQueuedWhileOff ? false : loader.isOn();
    if (!typed) mark(AUTOMATED_FILES.current);
    // Elsewhere nothing watches what other extensions make of it.
    if (wasOn && !loader.isSuggesting()) mark(WITHHELD_FILE, "masked");
    markIfOff(mark, wasOn, (emit, isOff) => emit({ type: "prompt_sent", message, isTyped: !!typed, isOff }));
  });
}

/** Marks one message. Where the user's folder takes no row, an entry in pi's session withholds the message for good. */
export function marker(pi: ExtensionAPI, { sessionManager }: ExtensionContext, at: number): Mark {
  let isDone = sessionManager.getSessionFile() === undefined;
  return (name, reason) => {
    if (isDone) return;
    try {
      append(name, { v: 1, at, reason });
    } catch {
      // A row that takes another back may be lost, which only withholds more.
      if (name === WITHHELD_FILE && !reason) return;
      isDone = true;
      pi.appendEntry(WITHHELD_ENTRY, { v: 1, at });
    }
  };
}

function comparable(message: { content?: unknown }): string {
  return typedText(message).replace(/\s+/g, " ");
}

/** Synchronous, as pi's own writes to the session are, so that a failure is known before pi stores the prompt. */
function append(name: string, row: object): void {
  const folder = userFolderPath();
  const file = join(folder, name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  // Windows refuses while either file is being read. The next row tries again.
  if (name === AUTOMATED_FILES.current && size > ROTATE_BYTES)
    quietly(() => renameSync(file, join(folder, AUTOMATED_FILES.previous)));
  appendFileSync(file, `\n${JSON.stringify(row)}\n`, { mode: 0o600 });
}
