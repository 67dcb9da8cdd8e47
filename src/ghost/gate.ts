import type { Risk } from "../../machines/suggestion-types.ts";
import { isShellLine } from "../conversation/commands.ts";
import { type Author, type Ghost, isHeldBack, type Mark, type Proposal } from "../proposal.ts";
import type { CheckedText } from "../safety/checked.ts";
import { agentQuestionIn, everydayStep, repeatsMarked, riskAfter } from "../safety/risk.ts";
import type { Project } from "../store/project.ts";
import { withCaseRepaired } from "./accept.ts";
import type { GonePaths } from "./gone-paths.ts";

/** How much of a long draft is judged with its ghost. */
const CONTEXT_CHARS = 200;
const MAX_FLAGGED = 200;

export interface GateFacts {
  project: Pick<Project, "mainRoot" | "forgotten">;
  paths: Pick<GonePaths, "namesGonePath" | "namesTemporaryPath">;
  /** Whether the user has sent a prompt that begins so. */
  wasTyped(start: string): boolean;
  /** The agent's last message. */
  reply(): string;
  /** The last word of a text, in the case that it is known in. */
  spelling(text: string): string | undefined;
}

/** What is known of a text after a draft, whoever proposed it. */
interface Verdict {
  text: CheckedText | undefined;
  risk: Risk;
  step: ReturnType<typeof everydayStep>;
  namesGonePath: Partial<Record<Author, boolean>>;
}

/** The one way from a source to the screen, to other extensions and to an RPC client. */
export class OfferGate {
  private readonly facts: GateFacts;
  /** The prompts that were flagged in this session. Local completion may bring one back. */
  private flagged: string[];
  /** Frames come far more often than anything changes, so these are kept until `outdate`. */
  private readonly verdicts = new Map<string, Verdict>();
  private readonly ids = new Map<string, number>();
  private lastId = 0;
  private agent = { reply: "", question: "" };

  constructor(facts: GateFacts, flagged: string[] = []) {
    this.facts = facts;
    this.flagged = flagged;
  }

  /** Admits, merges, marks and ranks. The result is all that may be offered after the draft, the best first. */
  admit(draft: string, proposals: readonly Proposal[]): Ghost[] {
    const flaggedNow = proposals.filter(({ isFlagged }) => isFlagged).map(({ prompt }) => prompt);
    if (flaggedNow.length > 0) this.flagged = [...new Set([...this.flagged, ...flaggedNow])].slice(-MAX_FLAGGED);
    const ghosts = new Map<string, Ghost>();
    for (const proposal of ranked(proposals)) {
      const prompt = proposal.prompt.trimEnd();
      if (ghosts.has(prompt) || !prompt.startsWith(draft) || prompt === draft) continue;
      const verdict = this.verdictOn(draft, prompt);
      if (!verdict.text || !this.mayOffer(draft, proposal, verdict)) continue;

      // The model judges its own lines afresh: a "yes" that was risky once need not be now.
      const isFlagged = repeatsMarked(prompt, proposal.author === "model" ? flaggedNow : this.flagged);
      const isMarked = proposals.some((each) => each.risk === "destructive" && each.prompt.trimEnd() === prompt);
      const risk = isFlagged || isMarked ? "destructive" : verdict.risk;
      const mark: Mark | undefined = risk === "destructive" ? (!isFlagged && verdict.step) || "careful" : undefined;
      const id = proposal.id ?? this.idOf(prompt);
      ghosts.set(prompt, { ...proposal, id, prompt, draft, text: verdict.text, risk, mark });
    }
    return [...ghosts.values()];
  }

  /** Call when the draft, the conversation, the files or what is forgotten may have changed. */
  outdate(): void {
    this.verdicts.clear();
  }

  /** From here on, the same text is another offer. */
  startPrompt(): void {
    this.ids.clear();
  }

  private mayOffer(draft: string, proposal: Proposal, verdict: Verdict): boolean {
    const { prompt, author, project, precedent } = proposal;
    const isOwnWords = author === "user" || author === "routine";
    if (precedent === false) return false;
    if (isShellLine(prompt) && (author !== "user" || draft === "")) return false;
    if (draft === "" && (isOwnWords || author === "predictor") && project !== this.facts.project.mainRoot) return false;
    verdict.namesGonePath[author] ??= this.namesGonePath(draft, proposal);
    return !verdict.namesGonePath[author];
  }

  /** What is written for this turn may name a file that is yet to be made. What comes from the past may not. */
  private namesGonePath(draft: string, { prompt, author, kind }: Proposal): boolean {
    const { paths, wasTyped, spelling } = this.facts;
    if (author === "agent" || kind === "continue") return false;
    if (author === "user" || author === "routine") return paths.namesGonePath(prompt, 0);
    if (author !== "predictor" && !wasTyped(prompt)) return paths.namesTemporaryPath(prompt, draft.length);
    const accepted = withCaseRepaired(draft, prompt.slice(draft.length), spelling);
    return paths.namesGonePath(this.withoutWordsOfReply(accepted), draft.length);
  }

  /** The user may answer about a file that the agent has just named, whether or not it exists. */
  private withoutWordsOfReply(prompt: string): string {
    return prompt.replace(/[\w./-]*\w/g, (word) => (this.agent.reply.includes(word) ? " ".repeat(word.length) : word));
  }

  private verdictOn(draft: string, prompt: string): Verdict {
    const reply = this.facts.reply();
    if (reply !== this.agent.reply) {
      this.agent = { reply, question: agentQuestionIn(reply) };
      this.outdate();
    }
    const key = `${draft.length} ${prompt}`;
    const known = this.verdicts.get(key);
    if (known) return known;
    const rest = prompt.slice(draft.length);
    const judged = draft.slice(-CONTEXT_CHARS) + rest;
    const risk = riskAfter(judged, this.agent.question);
    const verdict = {
      namesGonePath: {},
      text: /[\n\t]/.test(rest) ? undefined : this.facts.project.forgotten.check(rest, { before: draft }),
      risk,
      step: risk === "destructive" ? everydayStep(judged, this.agent.question) : undefined,
    };
    this.verdicts.set(key, verdict);
    return verdict;
  }

  private idOf(prompt: string): number {
    const id = this.ids.get(prompt) ?? ++this.lastId;
    this.ids.set(prompt, id);
    return id;
  }
}

/** What is held back comes last. Within a source the order holds, even where its probabilities rise. */
function ranked(proposals: readonly Proposal[]): Proposal[] {
  const lowest = new Map<string, number>();
  return proposals
    .map((proposal) => {
      const score = Math.min(scoreOf(proposal), lowest.get(proposal.author + proposal.source) ?? Infinity);
      lowest.set(proposal.author + proposal.source, score);
      return { proposal, score };
    })
    .sort((a, b) => Number(isHeldBack(a.proposal)) - Number(isHeldBack(b.proposal)) || b.score - a.score)
    .map(({ proposal }) => proposal);
}

function scoreOf({ source, kind, p = 1 }: Proposal): number {
  if (source === "asked") return 3;
  if (kind === "correction") return 2;
  if (source === "local") return -1;
  return kind === "compaction" ? 0 : p;
}
