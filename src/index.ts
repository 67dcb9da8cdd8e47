import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { IS_NEW_HOST } from "./pi/entries.ts";
import { hookGuidance } from "./pi/guidance.ts";
import { Link } from "./pi/link.ts";

/** pi's hooks become events. Everything imported here is on pi's start-up path; the rest loads after it. */
export default function suggester(pi: ExtensionAPI): void {
  const link = new Link(pi);

  pi.on("session_start", ({ reason }) => {
    link.startReason = reason;
  });
  // Later than session_start, so that we wrap the editors of extensions loaded after us.
  pi.on("resources_discover", (_event, ctx) => link.open(ctx));
  pi.on("session_shutdown", () => link.close());

  pi.on("input", ({ text, source }) => {
    link.promptLeaving();
    if (source === "interactive") link.tell((session) => session.prompted(text));
  });
  pi.on("agent_start", () => {
    link.editor?.expectFrames();
    link.tell((session) => session.agentStarted());
  });
  pi.on("before_provider_request", ({ payload }) => {
    const at = Date.now();
    link.tell((session) => session.suggesting.asker.capture.observe(payload, at));
  });
  pi.on("after_provider_response", () => link.promptAnswered());
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") link.tell((session) => session.suggesting.responded(message));
  });
  pi.on("agent_end", (_event, ctx) => {
    link.systemPrompt = ctx.getSystemPrompt();
    link.tell((session) => session.suggesting.asker.capture.freeze());
    if (!IS_NEW_HOST) link.tell((session) => session.turnEnded());
  });
  // pi 1.x says when no retry, compaction or queued message will follow. Our types are the older host's.
  pi.on("agent_settled" as "agent_end", () => link.tell((session) => session.turnEnded()));

  pi.on("session_before_compact", () => link.tell((session) => session.suggesting.send({ type: "COMPACTING" })));
  pi.on("session_compact", () => link.tell((session) => session.compacted()));
  pi.on("session_tree", () => link.tell((session) => session.branchChanged()));
  pi.on("model_select", () => link.tell((session) => session.modelChanged()));

  hookGuidance(pi, { gate: () => link.runtime?.gate, restored: async () => (await link.loaded())?.gate });

  pi.registerCommand("suggester", {
    description: "Prompt suggestions: status, settings, help",
    getArgumentCompletions: (typed) =>
      link.commands().then(
        ({ completeCommand }) => completeCommand(typed, link.runtime?.session),
        () => null,
      ),
    handler: (args, ctx) => link.runCommand(args, ctx),
  });
  pi.registerCommand("suggesterSettings", {
    description: "The same as /suggester settings",
    handler: (_args, ctx) => link.runCommand("settings", ctx),
  });
}
