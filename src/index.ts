import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import type { RequestHeaders } from "./model/call.ts";
import { HAS_AGENT_SETTLED } from "./pi/entries.ts";
import { hookGuidance } from "./pi/guidance.ts";
import { Loader } from "./pi/loader.ts";
import { registerOffFlag } from "./pi/off-flag.ts";
import { hookPrompts } from "./pi/prompts.ts";

/** pi's hooks become events. Everything imported here is on pi's start-up path; the rest loads after it. */
export default function suggester(pi: ExtensionAPI): void {
  const loader = new Loader(pi);

  registerOffFlag(pi);

  pi.on("resources_discover", (_event, ctx) => loader.open(ctx));
  pi.on("session_shutdown", () => loader.close());

  pi.on("input", ({ text, source }) => {
    loader.promptLeaving();
    if (source === "interactive") loader.tell((session) => session.prompted(text));
  });
  pi.on("agent_start", () => loader.tell((session) => session.agentStarted()));
  // pi runs these hooks only where there is one. What they make of the request comes from `watchRequests`.
  pi.on("before_provider_request", () => undefined);
  // Only later hosts have this event. Our types are the oldest host's.
  pi.on("before_provider_headers" as "agent_start", (event) => {
    const { headers } = event as unknown as { headers: RequestHeaders };
    loader.tell(({ gateway }) => gateway.capture.sawHeaders(headers));
  });
  pi.on("after_provider_response", () => loader.promptAnswered());
  pi.on("message_update", ({ message }) => {
    // Not through `tell`, which would queue every piece while the session loads.
    if (message.role === "assistant") loader.runtime?.session?.completion.runningTurn.streamed(message);
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") loader.tell((session) => session.agentReplied(message));
  });
  pi.on("tool_execution_end", ({ toolName }) => loader.tell((session) => session.toolEnded(toolName)));
  pi.on("agent_end", (_event, ctx) => {
    loader.systemPrompt = ctx.getSystemPrompt();
    if (!HAS_AGENT_SETTLED) loader.tell((session) => session.turnEnded());
  });
  // From 0.80.4, pi says when no retry, compaction or queued message will follow.
  pi.on("agent_settled" as "agent_end", () => loader.tell((session) => session.turnEnded()));

  pi.on("session_before_compact", () => loader.tell((session) => session.suggestions.send({ type: "COMPACTING" })));
  pi.on("session_compact", () => loader.tell((session) => session.compacted()));
  pi.on("session_tree", () => loader.tell((session) => session.branchChanged()));
  pi.on("model_select", () => loader.tell((session) => session.modelChanged()));

  hookPrompts(pi, {
    isTerminal: () => loader.editor !== undefined,
    isOn: () => loader.isOn(),
    onPrompt: (settle) =>
      loader.tell(({ completion, settings }) => completion.promptSent(settle(settings.current().enabled))),
  });
  hookGuidance(pi, { gate: () => loader.runtime?.gate, restored: async () => (await loader.loaded())?.gate });

  pi.registerCommand("suggester", {
    description: "Prompt suggestions: status, settings, help",
    getArgumentCompletions: (typed) =>
      loader.commands().then(
        ({ completeCommand }) => completeCommand(typed, loader.runtime?.session),
        () => null,
      ),
    handler: (args, ctx) => loader.runCommand(args, ctx),
  });
  pi.registerCommand("suggesterSettings", {
    description: "The same as /suggester settings",
    handler: (_args, ctx) => loader.runCommand("settings", ctx),
  });
}
