import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import type { RequestHeaders } from "./events.ts";
import { HAS_AGENT_SETTLED } from "./pi/entries.ts";
import { DESCRIPTION, unlessSecondCopy } from "./pi/first-copy.ts";
import { hookGuidance } from "./pi/guidance.ts";
import { Loader } from "./pi/loader.ts";
import { registerOffFlag } from "./pi/off-flag.ts";
import { hookPrompts } from "./pi/prompts.ts";

export default async function suggester(host: ExtensionAPI): Promise<void> {
  await registerOffFlag(host);
  // Before pi reads keys, so that no key waits for it.
  if (process.stdin.isTTY) await import("./pi/open-session.ts");
  const pi = unlessSecondCopy(host, { run: () => addCommands(host, loader), standDown: () => void close() });
  const loader = new Loader(pi);
  const stopListening = pi.events.on("suggester:offer", (data) => loader.offer(data));
  const close = (): Promise<void> => {
    stopListening();
    return loader.close();
  };
  pi.on("resources_discover", (_event, ctx) => loader.open(ctx));
  pi.on("session_shutdown", close);
  addHooks(pi, loader);
}

/** pi's hooks become events. */
function addHooks(pi: ExtensionAPI, loader: Loader): void {
  const { emit } = loader;
  pi.on("input", ({ text, source }) => {
    if (source !== "extension") emit({ type: "prompt_entered", text });
  });
  hookPrompts(pi, loader);
  // After that: a failed `!cgc index` must shut the gate before this prompt takes the card.
  hookGuidance(pi, { gate: () => loader.core?.guidance, restored: async () => (await loader.loaded())?.guidance });

  pi.on("agent_start", () => emit({ type: "agent_started" }));
  // Only later hosts have this event. Our types are the oldest host's.
  pi.on("before_provider_headers" as "agent_start", (event) =>
    emit({ type: "headers_sent", headers: (event as unknown as { headers: RequestHeaders }).headers }),
  );
  pi.on("message_update", ({ message }) => {
    // Not queued while the session loads, since there is one for every piece.
    if (message.role === "assistant") loader.session?.emit({ type: "reply_streamed", message });
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") emit({ type: "agent_replied", message });
  });
  pi.on("tool_execution_start", ({ toolCallId: id, toolName: name, args }) =>
    emit({ type: "tool_started", id, name, args }),
  );
  pi.on("tool_execution_end", ({ toolCallId: id, toolName: name, isError, result }) =>
    emit({ type: "tool_ended", id, name, isError, content: result?.content }),
  );
  pi.on("agent_end", (_event, ctx) => {
    loader.systemPrompt = ctx.getSystemPrompt();
    emit({ type: "run_ended" });
    if (!HAS_AGENT_SETTLED) emit({ type: "turn_ended" });
  });
  // From 0.80.4, pi says when no retry, compaction or queued message will follow.
  pi.on("agent_settled" as "agent_end", () => emit({ type: "turn_ended" }));

  pi.on("session_before_compact", () => emit({ type: "compacting" }));
  pi.on("session_compact", () => emit({ type: "compacted" }));
  pi.on("session_tree", () => emit({ type: "branch_changed" }));
  pi.on("model_select", () => emit({ type: "model_changed" }));
}

function addCommands(pi: ExtensionAPI, loader: Loader): void {
  pi.registerCommand("suggester", {
    description: DESCRIPTION,
    getArgumentCompletions: (typed) => loader.completeCommand(typed).catch(() => null),
    handler: (args, ctx) => loader.runCommand(args, ctx),
  });
  pi.registerCommand("suggesterSettings", {
    description: "The same as /suggester settings",
    handler: (_args, ctx) => loader.runCommand("settings", ctx),
  });
}
