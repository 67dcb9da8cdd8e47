// pi compiles this file, and names the extension after its folder. All the rest comes from the bundle.
import * as ai from "@mariozechner/pi-ai";
import * as agent from "@mariozechner/pi-coding-agent";
import * as tui from "@mariozechner/pi-tui";

export default async function suggester(pi: agent.ExtensionAPI): Promise<void> {
  const { start } = await import("../../src/launch/extension.mjs");
  await start(pi, { "@mariozechner/pi-ai": ai, "@mariozechner/pi-coding-agent": agent, "@mariozechner/pi-tui": tui });
}
