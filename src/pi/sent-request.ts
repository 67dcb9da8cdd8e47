import { type ExtensionAPI, type ExtensionContext, ExtensionRunner } from "@mariozechner/pi-coding-agent";
import { allTextOf, stringsIn } from "../conversation/messages.ts";
import { namesMissing, wordsOf } from "../conversation/sent-context.ts";
import type { Emit } from "../events.ts";
import { RUNNER_METHODS, replaceMembers } from "../insides.ts";
import { quietly } from "../safety/quietly.ts";

/**
 * Tells what pi really sends. No hook can, since each extension sees only the work of those loaded before it, so this
 * wraps the methods that run them all. It changes nothing. pi's public hooks tell when a request has gone past it.
 */
export class RequestWatch {
  private restore: (() => void) | undefined;
  /** The method that pi lacks, or did not call for its last request. */
  private missed: (typeof RUNNER_METHODS)[number] | undefined;
  private pending = { hasContext: false, missedBody: false };
  private openBodies = 0;

  constructor(pi: ExtensionAPI) {
    // This also makes pi run its hooks for the body, which it does only where there is one.
    pi.on("before_provider_request", () => {
      this.pending.missedBody ||= this.openBodies === 0;
    });
    pi.on("message_end", ({ message }) => {
      if (message.role !== "assistant") return;
      const { hasContext, missedBody } = this.pending;
      this.pending = { hasContext: false, missedBody: false };
      // A reply that failed may have had no request.
      const hasFailed = message.stopReason === "error" || message.stopReason === "aborted";
      if (!this.restore || (hasFailed && !hasContext)) return;
      this.missed = hasContext ? (missedBody ? "emitBeforeProviderRequest" : undefined) : "emitContext";
    });
  }

  /** Why we cannot see what other extensions mask, if that is so. */
  problem(): string | undefined {
    return this.missed && `pi's requests do not pass through ExtensionRunner.${this.missed}`;
  }

  start({ sessionManager }: ExtensionContext, emit: Emit): void {
    if (this.restore) return;
    this.missed = RUNNER_METHODS.find((name) => typeof ExtensionRunner?.prototype[name] !== "function");
    if (this.missed) return;
    const { prototype } = ExtensionRunner;
    const { emitContext, emitBeforeProviderRequest, emitInput, emitMessageEnd } = prototype;
    const watch = this;
    // Another extension may run sessions of its own in this process.
    const isOurs = (runner: ExtensionRunner): boolean => runner.createContext().sessionManager === sessionManager;
    function compare(runner: ExtensionRunner, before: string, after: string, isReply = false): void {
      if (!losesWords(before, after) || !isOurs(runner)) return;
      // An extension that masks may put the names back into the reply.
      const hidden = isReply ? namesMissing([after], [before]) : namesMissing([before], [after]);
      emit({ type: "message_rewritten", hidden });
    }
    this.restore = replaceMembers(prototype, {
      async emitInput(this: ExtensionRunner, typed, ...rest) {
        const result = await emitInput.call(this, typed, ...rest);
        quietly(() => result.action === "transform" && compare(this, typed, result.text));
        return result;
      },
      async emitMessageEnd(this: ExtensionRunner, event, ...rest) {
        const before = quietly(() => allTextOf(event.message)) ?? "";
        const result = await emitMessageEnd.call(this, event, ...rest);
        quietly(() => compare(this, before, allTextOf(result ?? event.message), event.message.role === "assistant"));
        return result;
      },
      async emitContext(this: ExtensionRunner, messages, ...rest) {
        const sent = await emitContext.call(this, messages, ...rest);
        quietly(() => {
          if (!isOurs(this)) return;
          emit({ type: "context_sent", given: [...messages], sent: [...sent] });
          watch.pending.hasContext = true;
        });
        return sent;
      },
      async emitBeforeProviderRequest(this: ExtensionRunner, payload, ...rest) {
        const given = quietly(() => isOurs(this) && stringsIn(payload));
        if (!given) return emitBeforeProviderRequest.call(this, payload, ...rest);
        watch.openBodies++;
        try {
          const sent = await emitBeforeProviderRequest.call(this, payload, ...rest);
          quietly(() => emit({ type: "body_sent", given, sent }));
          return sent;
        } finally {
          watch.openBodies--;
        }
      },
    });
  }

  stop(): void {
    this.restore?.();
    this.restore = undefined;
  }
}

/** A hook that only adds text, or changes its case, hides nothing. */
function losesWords(before: string, after: string): boolean {
  if (before === after) return false;
  const kept = wordsOf([after.toLowerCase()]);
  return [...wordsOf([before.toLowerCase()])].some((word) => !kept.has(word));
}
