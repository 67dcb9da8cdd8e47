import { MAX_HIDDEN_WORDS, namesMissing, SentContext } from "../conversation/sent-context.ts";
import { maskedPrompts } from "../conversation/visible-branch.ts";
import { type Feature, handle } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { isWarmUp } from "../model/payload.ts";
import type { Withheld } from "./withheld.ts";

const keyOf = (path: string): string => `masks:${path}`;

/** What other extensions keep from the provider. They never see our requests, so we must leave it out ourselves. */
export class Masking implements Feature {
  /** What they made of the conversation in pi's last request. */
  sent: SentContext | undefined;
  private readonly context: FeatureContext;
  private readonly withheld: Withheld;
  /** The names that they have hidden by changing messages for good, which no request shows. */
  private rewritten: string[] = [];
  private hasUnansweredPrompt = false;

  constructor(context: FeatureContext, withheld: Withheld) {
    this.context = context;
    this.withheld = withheld;
  }

  readonly on = handle({
    prompt_sent: () => {
      this.hasUnansweredPrompt = true;
    },
    context_sent: ({ given, sent }) => {
      this.sent = new SentContext(given, sent);
    },
    body_sent: ({ given, sent }) => isWarmUp(sent) || this.sent?.sawBody(given, sent),
    message_rewritten: ({ hidden }) => {
      this.rewritten = [...new Set([...this.rewritten, ...hidden])].slice(-MAX_HIDDEN_WORDS);
      this.markPrompts();
      // A later session must know before its first request.
      const { host, settings } = this.context;
      for (const path of host.possibleRewriters()) settings.remembered.increment(keyOf(path), 1);
    },
    agent_replied: () => {
      // A prompt can be quoted once its reply is in the session's file, and pi writes that next.
      if (this.hasUnansweredPrompt && this.isPossible()) this.markPrompts();
      this.hasUnansweredPrompt = false;
    },
    turn_ended: () => this.context.tasks.soon(() => this.markPrompts()),
  });

  stop(): void {
    this.markPrompts();
  }

  hiddenWords(): string[] {
    return [...this.rewritten, ...(this.sent?.hiddenWords() ?? [])];
  }

  /** Whether one has rewritten text, or text of this session was changed or went out where we could not watch. */
  isSeen(): boolean {
    if (this.rewriters().length > 0 || this.sent?.isChanged()) return true;
    const { masked } = this.withheld;
    const messages = masked.size > 0 ? this.context.host.branch().messages : [];
    return messages.some((message) => message.role === "user" && masked.has(message.timestamp));
  }

  /** Whether one that is loaded may mask. Our requests then leave out past sessions, git names and unasked files. */
  isPossible(): boolean {
    return this.context.host.watchProblem() !== undefined || this.extensions().length > 0;
  }

  /** The paths of those that have a hook for masking, or have rewritten a message. */
  extensions(): string[] {
    return [...new Set([...this.context.host.possibleMaskers(), ...this.rewriters()])];
  }

  /** The names in a draft that a rewriting extension might hide. What it hid in earlier sessions is not stored. */
  namesIn(draft: string): string[] {
    return this.rewriters().length > 0 ? namesMissing([draft], []) : [];
  }

  private rewriters(): string[] {
    const { host, settings } = this.context;
    return host.possibleRewriters().filter((path) => settings.remembered.count(keyOf(path)) > 0);
  }

  /** A session's file has the names, so later requests must be told which exchanges the provider saw without them. */
  private markPrompts(): void {
    const { host } = this.context;
    const { masked } = this.withheld;
    const isUnknown = host.watchProblem() !== undefined || this.rewritten.length > 0;
    for (const timestamp of maskedPrompts(host.branch(), isUnknown ? "unknown" : this.sent)) {
      if (masked.has(timestamp)) continue;
      masked.add(timestamp);
      host.markMasked(timestamp);
    }
  }
}
