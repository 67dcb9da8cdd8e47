import * as z from "zod";
import { LOG_LEVELS } from "../journal/event-log.ts";
import { HISTORY_KEYS } from "./history-keys.ts";

export const SESSION_DEFAULT = "session-default";
const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", SESSION_DEFAULT] as const;
export const MAX_INSTRUCTION_CHARS = 4000;

// No Enter, which would send, and no printable key but Space, which accepts only on an empty editor.
const ACCEPT_KEYS = [
  "right",
  "end",
  "tab",
  "space",
  "ctrl+e",
  "ctrl+f",
  "ctrl+y",
  "ctrl+right",
  "ctrl+end",
  "ctrl+space",
  "shift+right",
  "shift+end",
] as const;

const ASK_KEYS = ["ctrl+space", "alt+space", "alt+s", "alt+/", "ctrl+q", "f2", "off"] as const;

/** The first choice is the default, unless `initial` names another. */
const choice = <const K extends string>(
  choices: readonly [K, ...K[]],
  help: string,
  initial: NoInfer<K> = choices[0],
) =>
  z
    .enum(choices)
    .default(initial as never)
    .describe(help);
const text = (help: string) => z.string().default("").describe(help);
/** A section may be left out of a file. */
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).prefault({} as never);
const flag = (initial: boolean, help: string) => z.boolean().default(initial).describe(help);
const count = (initial: number, min: number, max: number, help: string) =>
  z.int().min(min).max(max).default(initial).describe(help);
const amount = (initial: number, max: number, help: string) =>
  z.number().min(0).max(max).default(initial).describe(help);
const model = (help: string) => z.string().min(1).max(200).default(SESSION_DEFAULT).describe(help);

/** The one source of defaults, validation, help, the settings screen, the JSON Schema and the reference. */
export const configSchema = z.object({
  enabled: flag(true, "When off, nothing is sent or suggested."),
  suggestion: section({
    strategy: choice(
      ["compact", "transcript-cache"],
      "What the model is sent: parts of the conversation, or all of it at cache prices.",
    ),
    ghostAcceptKeys: z
      .array(z.enum(ACCEPT_KEYS))
      .min(1)
      .default(["right", "end", "tab"])
      .describe(
        "Keys that accept the ghost. Unset: pi's keys for right and line end, and Tab. Space accepts only on an empty editor.",
      ),
    ghostLabels: choice(
      ["auto", "always", "never"],
      "When a ghost has a label that sets it apart from typed text. With auto, a local completion has one only on a terminal with no colour.",
    ),
    askKey: choice(
      ASK_KEYS,
      "The key that asks the model now: to finish your draft, or for other suggestions. Unset: Alt+S does too.",
    ),
    askWhileTyping: flag(
      false,
      "Send your draft to the model as you type, from the third word on and at most three times.",
    ),
    rpc: flag(
      false,
      "Make suggestions in pi's RPC mode too, for a client that draws them. Only your own config can set it.",
    ),
    onSessionStart: flag(false, "Ask the model for a first prompt when a new session starts."),
    customInstruction: text("Your own instruction to the model that suggests, such as “answer in Dutch”."),
    minConfidence: amount(0.2, 1, "A suggestion is shown when the model gives it at least this probability."),
    maxSuggestionChars: count(200, 1, 10_000, "The longest suggestion."),
    fastPathContinueOnError: flag(true, "After an error or an abort, offer “continue” with no request."),
    courseCorrection: flag(true, "After a long turn with edits, ask whether the work strayed."),
    compactAtTokens: count(100_000, 0, 100_000_000, "Offer /compact once the context passes this size. 0 disables."),
    noSuggestionToken: z
      .string()
      .min(1)
      .max(100)
      .default("[no suggestion]")
      .describe("What the model answers when it has nothing to suggest."),
    maxAssistantTurnChars: count(100_000, 0, 100_000_000, "Upper bound on the text taken from the last reply."),
    maxRecentUserPrompts: count(20, 0, 10_000, "Upper bound on the recent prompts in a request."),
    maxRecentUserPromptChars: count(500, 0, 1_000_000, "Upper bound on each of those prompts."),
    maxToolSignals: count(8, 0, 10_000, "Upper bound on the tool results in a request."),
    maxToolSignalChars: count(240, 0, 1_000_000, "Upper bound on each of those tool results."),
    maxTouchedFiles: count(8, 0, 10_000, "Upper bound on the file names in a request."),
    maxUnresolvedQuestions: count(6, 0, 10_000, "Upper bound on the agent's open questions in a request."),
    maxAbortContextChars: count(280, 0, 1_000_000, "Upper bound on the note about an aborted turn."),
    transcriptMaxContextPercent: amount(70, 100, "Use compact when the context window is fuller than this."),
    transcriptMaxMessages: count(2000, 0, 1_000_000, "Use compact when the branch has more messages than this."),
    transcriptMaxChars: count(800_000, 0, 1_000_000_000, "Use compact when the branch is longer than this."),
    transcriptMaxUsd: amount(0.15, 1000, "Use compact when a transcript request would cost more dollars than this."),
    transcriptRolloutPercent: amount(100, 100, "The share of turns that use the transcript strategy, when it is on."),
  }),
  completion: section({
    enabled: flag(true, "Complete words locally while you type."),
    scope: choice(["all", "project"], "Learn from your prompts in all projects, or only in this one."),
    eagerness: choice(
      ["quiet", "normal", "eager"],
      "Eager shows more completions, and more wrong ones. Quiet shows fewer.",
      "normal",
    ),
    importFrom: z
      .array(z.enum(["claude-code", "codex"]))
      .default([])
      .describe("Other agents whose prompt histories completion learns from. Only your own config can set it."),
    localModelFile: text("A GGUF file to use in place of the default local model. Only your own config can set it."),
    historyKey: choice([...HISTORY_KEYS, "off"], "The key that opens /suggester history, where nothing else uses it."),
  }),
  inference: section({
    suggesterModel: model("The model that suggests: provider/id, an id, or session-default."),
    cheaperModels: text(
      "A provider/id for each provider, with commas between. With session-default, it suggests in that provider's sessions. Only your own config can set it.",
    ),
    suggesterThinking: choice(THINKING_LEVELS, "Thinking for compact requests."),
    seederModel: model("The model that reads the project: provider/id, an id, or session-default."),
    seederThinking: choice(THINKING_LEVELS, "Thinking for the seeder.", SESSION_DEFAULT),
  }),
  budget: section({
    sessionUsd: amount(2, 1_000_000, "Dollars that suggestions and seeding together may spend in a session."),
    sessionTokens: count(2_000_000, 0, 1_000_000_000_000, "The same cap in tokens, for models that have no price."),
    dailyUsd: amount(5, 1_000_000, "Dollars that all your windows and projects together may spend in a day."),
    dailyTokens: count(5_000_000, 0, 1_000_000_000_000, "The day's cap in tokens, for models that have no price."),
  }),
  reseed: section({
    enabled: flag(
      true,
      "Let the model read the project now and then, and write the seed: notes on it that guide suggestions.",
    ),
    cooldownMinutes: count(30, 0, 1_000_000, "The least time between automatic seeder runs in a project."),
    checkOnSessionStart: flag(true, "Check whether the seed is stale when a session starts."),
    checkAfterEveryTurn: flag(true, "Check whether the seed is stale after every turn."),
    turnCheckInterval: count(10, 0, 1_000_000, "Otherwise, check after this many turns. 0 disables."),
  }),
  seed: section({ maxDiffChars: count(3000, 0, 10_000_000, "The longest diff that a reseed is given.") }),
  steering: section({
    historyWindow: count(
      20,
      0,
      10_000,
      "How many of the latest turns, up to 50, are searched for suggestions that you passed over.",
    ),
    acceptedThreshold: amount(0.82, 1, "A prompt at least this similar to the suggestion counts as accepted."),
    maxChangedExamples: count(3, 0, 10_000, "Upper bound on the passed-over suggestions in a request."),
  }),
  guidance: section({ skill: flag(false, "Offer the agent the deeper CodeGraphContext routing skill.") }),
  logging: section({
    level: choice(LOG_LEVELS, "The least severe event logged.", "info"),
  }),
});

export type Config = z.output<typeof configSchema>;

export const DEFAULT_CONFIG: Config = configSchema.parse({});

export type Role = "suggester" | "seeder";
