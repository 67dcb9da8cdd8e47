import type { BeforeAgentStartEvent, ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { findCgc } from "../guidance/find-cgc.ts";
import type { Gate } from "../guidance/index.ts";

interface GateAccess {
  /** Undefined until the session is up. */
  gate(): Gate | undefined;
  /** Waits for the modules and the journal, never for a probe. */
  restored(): Promise<Gate | undefined>;
}

const SECTION = "code_graph";

/** Puts the routing card into requests, and tells the gate of indexing that it sees. Changes no tool call. */
export function hookGuidance(pi: ExtensionAPI, access: GateAccess): void {
  // Indexing first: a failed `!cgc index` must shut the gate before this prompt takes the card.
  hookIndexing(pi, access);
  hookDelivery(pi, access);
}

function hookDelivery(pi: ExtensionAPI, access: GateAccess): void {
  let continued = false;
  /** The card that went into the system prompt, until the prompt's first request. */
  let added: string | undefined;

  /** Only a conversation that began earlier can have had the card, so a fresh one waits for nothing. */
  async function currentGate(): Promise<Gate | undefined> {
    return access.gate() ?? (continued && findCgc(process.env) ? access.restored() : undefined);
  }

  pi.on(
    "session_start",
    quietly((_event, ctx) => {
      continued = ctx.sessionManager.getEntries().some((entry) => entry.type === "message");
    }),
  );

  pi.on(
    "before_agent_start",
    quietly(async (event) => {
      added = (await currentGate())?.card();
      return added === undefined ? undefined : placeInPrompt(event, added);
    }),
  );

  pi.on(
    "context",
    quietly(async (event, ctx) => {
      const card = (await currentGate())?.requesting(added, () => ctx.getSystemPrompt(), ctx.hasUI);
      added = undefined;
      if (card === undefined) return undefined;
      // At the head it needs no anchor, and stays put for the rest of the run.
      return { messages: [{ role: "user" as const, content: tagged(card), timestamp: 0 }, ...event.messages] };
    }),
  );
}

function placeInPrompt(event: BeforeAgentStartEvent, card: string): { systemPrompt: string } | undefined {
  if (event.systemPrompt.includes(card)) return undefined;
  const { sections, forceSystemPrompt } = (event.systemPromptOptions ?? {}) as {
    sections?: Record<string, string>;
    forceSystemPrompt?: string;
  };
  // On pi 1.x a returned prompt would discard the sections of later extensions, and cost the cache at each change.
  if (sections) sections[SECTION] = card;
  if (sections && forceSystemPrompt === undefined) return undefined;
  return { systemPrompt: `${event.systemPrompt}\n\n${tagged(card)}` };
}

function tagged(card: string): string {
  return `<${SECTION}>\n${card}\n</${SECTION}>`;
}

function hookIndexing(pi: ExtensionAPI, access: GateAccess): void {
  /** Holds nothing up, and keeps the order of events that arrive while the session loads. */
  function tell(act: (gate: Gate) => void): void {
    const gate = access.gate();
    if (gate) act(gate);
    else
      access
        .restored()
        .then((loaded) => loaded && act(loaded))
        .catch(() => undefined);
  }

  pi.on(
    "tool_execution_start",
    quietly(({ toolCallId, toolName, args }) => tell((gate) => gate.toolStarted(toolCallId, { name: toolName, args }))),
  );
  pi.on(
    "tool_execution_end",
    quietly(({ toolCallId, toolName, result, isError }) => {
      const parts: { text?: string }[] = result?.content ?? [];
      const text = parts.map((part) => part.text ?? "").join("\n");
      tell((gate) => gate.toolEnded(toolCallId, toolName, { failed: isError, text }));
    }),
  );
  pi.on(
    "user_bash",
    quietly(({ command }) => tell((gate) => gate.toolStarted(command, { name: "bash", args: { command } }))),
  );
  pi.on(
    "before_agent_start",
    quietly((_event, ctx) => {
      for (const { command, exitCode, output } of userCommands(ctx)) {
        tell((gate) => gate.toolEnded(command, "bash", { failed: exitCode !== 0, text: output }));
      }
      return undefined;
    }),
  );
  pi.on(
    "agent_end",
    quietly(() => tell((gate) => gate.runEnded())),
  );
}

/** pi has no event for the end of a `!` command; its result is in the session, after the last prompt. Newest first. */
function* userCommands({
  sessionManager,
}: ExtensionContext): Generator<{ command: string; exitCode?: number; output: string }> {
  let entry = sessionManager.getLeafEntry();
  for (; entry; entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : undefined) {
    if (entry.type !== "message") continue;
    const { message } = entry;
    if (message.role === "user") return;
    if (message.role === "bashExecution") yield message;
  }
}

/** Failure is silent: pi would show a handler's error in the conversation. */
function quietly<E, R>(
  handler: (event: E, ctx: ExtensionContext) => R | Promise<R>,
): (event: E, ctx: ExtensionContext) => Promise<R | undefined> {
  return async (event, ctx) => {
    try {
      return await handler(event, ctx);
    } catch {
      return undefined;
    }
  };
}
