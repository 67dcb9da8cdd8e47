import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { OWN_HOOK } from "../insides.ts";
import { packageFile } from "../store/package.ts";

/** Every release has described its command so, which tells a copy of ours from another suggester. */
export const DESCRIPTION = "Prompt suggestions: status, settings, help";

/**
 * Of several copies, the one that has the command runs. It is taken when the session starts, since only then can the
 * others' commands be read. Returns a `pi` whose hooks do nothing in a copy that has stood down.
 */
export function unlessSecondCopy(pi: ExtensionAPI, then: { run(): void; standDown(): void }): ExtensionAPI {
  let isFirst: boolean | undefined;
  pi.on(OWN_HOOK as "agent_start", () => {});
  pi.on("session_start", (_event, { ui }) => {
    if (isFirst !== undefined) return;
    isFirst = !pi.getCommands().some(({ description }) => description === DESCRIPTION);
    if (isFirst) return then.run();
    then.standDown();
    ui.notify(`suggester: another copy is running, so the one in ${packageFile("")} is not used.`, "warning");
  });
  const on = (name: "input", hook: (...args: unknown[]) => undefined): void =>
    pi.on(name, (...args) => (isFirst === false ? undefined : hook(...args)));
  return { ...pi, on: on as ExtensionAPI["on"] };
}
