import type { BeforeAgentStartEvent, ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { findCgc } from "../guidance/find-cgc.ts";
import type { Guidance } from "../guidance/index.ts";

interface GuidanceAccess {
  /** Undefined until the session is up. */
  gate(): Guidance | undefined;
  /** Waits for the modules and the journal, never for a probe. */
  restored(): Promise<Guidance | undefined>;
}

const SECTION = "code_graph";

/** Puts the routing card into requests. */
export function hookGuidance(pi: ExtensionAPI, access: GuidanceAccess): void {
  let continued = false;
  /** The card that went into the system prompt, until the prompt's first request. */
  let added: string | undefined;

  /** Only a conversation that began earlier can have had the card, so a fresh one waits for nothing. */
  async function currentGate(): Promise<Guidance | undefined> {
    return access.gate() ?? (continued && findCgc(process.env) ? access.restored() : undefined);
  }

  pi.on(
    "session_start",
    quietHandler((_event, ctx) => {
      continued = ctx.sessionManager.getEntries().some((entry) => entry.type === "message");
    }),
  );

  pi.on(
    "before_agent_start",
    quietHandler(async (event) => {
      added = (await currentGate())?.card();
      return added === undefined ? undefined : placeInPrompt(event, added);
    }),
  );

  pi.on(
    "context",
    quietHandler(async (event, ctx) => {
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

/** Failure is silent: pi would show a handler's error in the conversation. */
function quietHandler<E, R>(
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
