import { stripVTControlCharacters } from "node:util";
import { keepCompiled, loadBundle } from "./bundle.mjs";

/**
 * An extension that throws stops pi from starting, so a failure becomes a notice.
 * @param {import("@mariozechner/pi-coding-agent").ExtensionAPI} pi @param {Record<string, unknown>} piPackages
 */
export async function start(pi, piPackages) {
  try {
    const { default: suggester } = await (await loadBundle(piPackages)).extension();
    await suggester(pi);
    // In a terminal, most of it has been run by now.
    if (process.stdin.isTTY) keepCompiled();
  } catch (error) {
    const why = stripVTControlCharacters(String(error)).split("\n", 2).join(" ");
    const message = `suggester could not start: ${why}`;
    pi.on("session_start", (_event, { ui }) => ui.notify(message, "warning"));
    pi.registerCommand("suggester", { handler: async (_args, { ui }) => ui.notify(message, "warning") });
  }
}
