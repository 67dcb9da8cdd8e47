import { choose, reasonToFallBack } from "../../machines/suggestion-rules.ts";
import type { Candidate, SuggestionContext } from "../../machines/suggestion-types.ts";
import type { CallModel, ModelAccess } from "../config/model-call.ts";
import type { Config } from "../config/schema.ts";
import type { Ledger } from "../journal/ledger.ts";
import { type Answer, askCompact, askTranscript } from "./ask.ts";
import type { Branch } from "./branch.ts";
import type { SlashCommand } from "./commands.ts";
import { factsOf, type Turn, turnOf } from "./facts.ts";
import { type RequestInput, SEED_CHARS } from "./request-text.ts";
import { type Conversation, TranscriptCapture } from "./transcript/transcript.ts";

export interface Sources {
  branch(): Branch;
  conversation(): Conversation | undefined;
  commands(): SlashCommand[];
  access(config: Config): ModelAccess;
  ledger(): Ledger;
  seed(maxChars: number): string;
  habits(reply: string): RequestInput["habits"];
}

export interface Attempt {
  kind: "compact" | "transcript";
  checkCourse: boolean;
  callModel: CallModel;
  signal: AbortSignal;
}

/** Gathers a turn from the session's sources, and asks the model about it. */
export class Asker {
  readonly capture = new TranscriptCapture();
  private readonly sources: Sources;

  constructor(sources: Sources) {
    this.sources = sources;
  }

  turn(config: Config): Turn {
    const { access, branch, conversation } = this.sources;
    return turnOf(config, access(config), branch(), conversation);
  }

  ask(turn: Turn, { kind, checkCourse, callModel, signal }: Attempt): Promise<Answer> {
    const { config, access, branch, digest } = turn;
    if (access.blockedBy) throw new Error(`no request may be made (${access.blockedBy})`);
    const { sources } = this;
    const onBranch = new Set(branch.promptIds);
    const input: RequestInput = {
      config,
      digest,
      checkCourse,
      seed: sources.seed(SEED_CHARS),
      habits: sources.habits(digest.reply),
      steering: sources.ledger().steering.filter(({ anchor }) => onBranch.has(anchor)),
      commands: sources.commands(),
    };
    const question = { input, messages: branch.messages, callModel, signal };
    return kind === "compact" ? askCompact(question, access) : askTranscript(question, this.capture, turn.conversation);
  }

  /** What a variant would show for the present turn, by the chart's own rules, with nothing offered. */
  async preview(
    config: Config,
    context: SuggestionContext,
    call: Pick<Attempt, "callModel" | "signal">,
  ): Promise<{ lead: Candidate | undefined; fallback: string | undefined }> {
    // A comparison of variants is no place for the rollout's coin.
    const turn = this.turn({ ...config, suggestion: { ...config.suggestion, transcriptRolloutPercent: 100 } });
    if (!turn.branch.leaf) throw new Error("There is no finished turn to suggest for. Send a prompt first.");
    const facts = factsOf(turn);
    const fallback = reasonToFallBack(context, facts);
    const kind = facts.transcript && !fallback ? "transcript" : "compact";
    const answer = await this.ask(turn, { ...call, kind, checkCourse: false });
    if (answer.type === "FAILED") throw new Error(`The request failed: ${answer.detail ?? answer.failure}`);
    return {
      lead: choose({ checkCourse: false, minConfidence: facts.minConfidence }, answer.candidates).shown[0],
      fallback,
    };
  }
}
