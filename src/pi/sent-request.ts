import { type ExtensionContext, ExtensionRunner } from "@mariozechner/pi-coding-agent";
import { stringsIn } from "../conversation/messages.ts";
import type { Emit } from "../events.ts";
import { override } from "./override.ts";

/**
 * Tells what pi really sends. No hook can, since each extension sees only the work of those loaded before it, so this
 * wraps the two methods that run them all. It changes nothing. Returns the function that ends it.
 */
export function watchRequests({ sessionManager }: ExtensionContext, emit: Emit): () => void {
  const { prototype } = ExtensionRunner;
  const { emitContext, emitBeforeProviderRequest } = prototype;
  // Another extension may run sessions of its own in this process.
  const isOurs = (runner: ExtensionRunner): boolean => runner.createContext().sessionManager === sessionManager;
  const restores = [
    override(prototype, "emitContext", async function (this: ExtensionRunner, messages, ...rest) {
      const sent = await emitContext.call(this, messages, ...rest);
      quietly(() => isOurs(this) && emit({ type: "context_sent", given: [...messages], sent }));
      return sent;
    }),
    override(prototype, "emitBeforeProviderRequest", async function (this: ExtensionRunner, payload, ...rest) {
      const given = quietly(() => isOurs(this) && stringsIn(payload));
      const sent = await emitBeforeProviderRequest.call(this, payload, ...rest);
      quietly(() => given && emit({ type: "body_sent", given, sent }));
      return sent;
    }),
  ];
  return () => {
    for (const restore of restores) restore();
  };
}

/** Our failure must never reach the agent's request. */
function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
