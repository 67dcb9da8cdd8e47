import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { matchesKey, truncateToWidth } from "@mariozechner/pi-tui";
import { modelName, type RoleModel } from "../../config/model-call.ts";
import { askAndScore, estimateCost, surveyProject } from "../../insight/eval/model-own.ts";
import { formatModelScore, sumScores } from "../../insight/eval/model-score.ts";
import { type ExportedRequest, sampleRequests } from "../../insight/eval/model-turns.ts";
import { dollars } from "../../journal/usage.ts";
import { counted } from "../../safety/format.ts";
import { oneLine } from "../../safety/text.ts";
import { createPace } from "../../store/async.ts";
import { SKIP_REASONS } from "../../suggest/skip-reasons.ts";
import type { Command } from "./command.ts";

const TURNS = { usual: 30, most: 1000 };
/** Fixed, so that two models or two instructions are compared on the same turns. */
const SEED = "1";
const NOTHING_SENT = "Evaluation cancelled. Nothing was sent.";

export const evalCommand: Command = {
  name: "eval",
  usage: "[turns]",
  summary: "Measure suggestions on this project's past turns, after showing the cost",
  async run({ args, session, ctx, notify, show }) {
    const size = sampleSize(args);
    const role = session.gateway.access("suggester");
    if (role.blockedBy) throw new Error(`Cannot evaluate: ${SKIP_REASONS[role.blockedBy]}.`);
    const config = session.settings.current();
    const sample = await withProgress(ctx, "Reading this project's sessions", async (signal, say) => {
      const pace = createPace(signal);
      const here = ctx.sessionManager.getSessionDir();
      const people = [await surveyProject(session.project, [session.host.sessionsDir, ...(here ? [here] : [])], pace)];
      const onProgress = (done: number, total: number): void => say(`Replayed ${done} of ${total} prompts`);
      return { people, requests: await sampleRequests({ people, config, pace, onProgress }, size, SEED) };
    });
    if (!sample) return notify(NOTHING_SENT);
    const { people, requests } = sample;
    if (requests.length === 0) {
      return notify("Nothing to evaluate yet: no saved session of this project has a prompt after a finished turn.");
    }
    if (!(await ctx.ui.confirm("Evaluate suggestions?", question(requests, role)))) return notify(NOTHING_SENT);

    session.journal.keep();
    const callModel = session.gateway.callFor("eval");
    let spent = 0;
    const asked = await withProgress(ctx, "Replaying", (signal, say) =>
      askAndScore(
        { people, config, pace: createPace(signal) },
        {
          ids: new Set(requests.map(({ id }) => id)),
          role,
          signal,
          access: () => session.gateway.access("suggester"),
          async callModel(request) {
            const result = await callModel(request);
            spent += result.usage.cost;
            return result;
          },
          onAsk: (nth) => say(`Asking about turn ${nth} of ${requests.length}, ${dollars(spent)} so far`),
        },
      ),
    );
    const { scored = [], failed = 0, stopped } = asked ?? {};
    const ending = [
      ...(stopped ? [`Stopped after ${scored.length} of ${requests.length} turns: ${stopped}.`] : []),
      `Spent ${dollars(spent)}.${failed > 0 ? ` Failed requests: ${failed}.` : ""}`,
    ];
    if (scored.length === 0) return notify(ending.join(" "), "warning");
    const lines = [...ending, ...formatModelScore(sumScores(scored, config))];
    await show(`Suggestions by ${modelName(role.model)} on past turns`, () => lines);
  },
};

function sampleSize(args: string): number {
  const size = args === "" ? TURNS.usual : /^\d+$/.test(args) ? Number(args) : 0;
  if (size >= 1 && size <= TURNS.most) return size;
  throw new Error(`Usage: /suggester eval [turns], with a whole number from 1 to ${TURNS.most}.`);
}

function question(requests: ExportedRequest[], role: RoleModel): string {
  const { tokens, usd } = estimateCost(requests, role);
  const price = usd > 0 ? dollars(usd) : "no price known";
  return [
    `Past turns of this project to send to ${oneLine(modelName(role.model))}, one request each: ${requests.length}.`,
    `Estimated cost: ${price} (${counted(tokens, "token")})${role.thinking ? ", plus thinking" : ""}.`,
    "It counts toward this session's budget.",
  ].join("\n");
}

/** Shows a line of progress in the editor's place. Esc aborts the work; if that makes it reject, gives undefined. */
async function withProgress<Value>(
  ctx: ExtensionContext,
  opening: string,
  work: (signal: AbortSignal, say: (progress: string) => void) => Promise<Value>,
): Promise<Value | undefined> {
  const controller = new AbortController();
  const { signal } = controller;
  const outcome = await ctx.ui.custom<{ value: Value } | { error: unknown }>((tui, theme, _keybindings, close) => {
    let progress = opening;
    const say = (text: string): void => {
      progress = text;
      tui.requestRender();
    };
    work(signal, say)
      .then(
        (value) => close({ value }),
        (error: unknown) => close({ error }),
      )
      // pi has moved on to another session.
      .catch(() => undefined);
    return {
      invalidate() {},
      dispose: () => controller.abort(),
      render(width) {
        const rule = theme.fg("muted", "─".repeat(width));
        const help = theme.fg("muted", signal.aborted ? "stopping" : "Esc stops");
        return [rule, truncateToWidth(`${progress} · ${help}`, width, "…"), rule];
      },
      handleInput(data) {
        if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) controller.abort();
        tui.requestRender();
      },
    };
  });
  if (!outcome || "value" in outcome) return outcome?.value;
  if (outcome.error === signal.reason) return undefined;
  throw outcome.error;
}
