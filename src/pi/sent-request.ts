import { type ExtensionContext, ExtensionRunner } from "@mariozechner/pi-coding-agent";
import type { BranchMessage } from "../conversation/messages.ts";
import { stringsIn } from "../conversation/messages.ts";
import { override } from "./editor/install.ts";

interface RequestListener {
  /** The conversation before and after every extension's `context` hook. */
  onContext(given: BranchMessage[], sent: BranchMessage[]): void;
  /** The strings of the body that pi built, and the body after every extension's `before_provider_request` hook. */
  onPayload(given: string[], sent: unknown): void;
}

/**
 * Tells what pi really sends. No hook can, since each extension sees only the work of those loaded before it, so this
 * wraps the two methods that run them all. It changes nothing. Returns the function that ends it.
 */
export function watchRequests({ sessionManager }: ExtensionContext, listener: RequestListener): () => void {
  const { prototype } = ExtensionRunner;
  const { emitContext, emitBeforeProviderRequest } = prototype;
  // Another extension may run sessions of its own in this process.
  const isOurs = (runner: ExtensionRunner): boolean => runner.createContext().sessionManager === sessionManager;
  const restores = [
    override(prototype, "emitContext", async function (this: ExtensionRunner, messages, ...rest) {
      const sent = await emitContext.call(this, messages, ...rest);
      quietly(() => isOurs(this) && listener.onContext([...messages], sent));
      return sent;
    }),
    override(prototype, "emitBeforeProviderRequest", async function (this: ExtensionRunner, payload, ...rest) {
      const given = quietly(() => isOurs(this) && stringsIn(payload));
      const sent = await emitBeforeProviderRequest.call(this, payload, ...rest);
      quietly(() => given && listener.onPayload(given, sent));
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
