import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { midHost, modulesOf } from "../support/hosts.ts";
import { adapterHosts, CHECKOUT, casesFor, workspace } from "../support/index.ts";
import { installHost } from "../support/install-new-host.ts";

const config = { completion: { enabled: false } };
const exampleOf = (host, name) =>
  join(dirname(host.cli), host.name === "old" ? ".." : "../..", "examples", "extensions", name);

/** Leaves insert mode and enters it again, and then takes the ghost. */
async function acceptAfterEscape(pi) {
  await pi.turn("hello");
  await pi.waitForGhost("run the tests");
  await pi.press("escape");
  await pi.waitFor("NORMAL");
  pi.type("irun t");
  await pi.until(() => pi.editor().typed === "run t" && pi.editor().ghost === "he tests");
  await pi.press("right");
  await pi.waitForTyped("run the tests");
}

describe.each(adapterHosts)("beside other editors on the $name host", (host) => {
  test("the ghost follows editors that are set late, swapped and taken away, and their keys stay theirs", async () => {
    const ws = await workspace(host, { config });
    const theirs = ws.extension(`
      import { CustomEditor } from "@mariozechner/pi-coding-agent";
      class Replacing extends CustomEditor {
        handleInput(data) { super.handleInput({ q: "Q", "\\x12": "R" }[data] ?? data); }
      }
      export default (pi) => {
        pi.on("session_start", (_, ctx) => {
          setTimeout(() => ctx.ui.setEditorComponent((...args) => new Replacing(...args)), 300);
        });
        pi.registerShortcut("ctrl+f", { handler: (ctx) => ctx.ui.notify("their shortcut") });
        const command = (name, factoryOf) => pi.registerCommand(name, {
          handler(_, { ui }) { ui.setEditorComponent(factoryOf(ui.getEditorComponent())); ui.notify("did " + name); },
        });
        command("wrap", (previous) => (...args) => previous(...args));
        command("stock", () => undefined);
        command("blind", () => (...args) => Object.assign(new CustomEditor(...args), { getCursor: undefined }));
      };
    `);
    const pi = await ws.start({ extensions: [CHECKOUT, theirs], rows: 60, cols: 160 });
    await pi.turn("hello");
    for (const [command, typed] of [
      ["wrap", "QR"],
      ["wrap", "QR"],
      ["stock", "q"],
    ]) {
      await pi.submit(`/${command}`);
      await pi.waitFor(`did ${command}`);
      await pi.waitForGhost("run the tests");
      await pi.press("ctrl+f");
      await pi.waitFor("their shortcut");
      expect(pi.editor()).toMatchObject({ typed: "", ghost: "run the tests" });
      await pi.press("right");
      pi.type(command === "stock" ? "q" : "q\x12");
      await pi.waitForTyped(`run the tests${typed}`);
      await pi.press("ctrl+u");
    }
    await pi.submit("/blind");
    await pi.waitFor("did blind");
    await pi.submit("/suggester status");
    await pi.waitFor(/does not say where its cursor is\.\s+Turn\s+that\s+extension\s+off/);
  });

  test.each(casesFor(host, ["before", "after"]))(
    "pi's modal editor, loaded %s us, keeps the ghost over its own Esc",
    async (order) => {
      const ws = await workspace(host, { config });
      const extensions = [exampleOf(host, "modal-editor.ts"), CHECKOUT];
      const pi = await ws.start({ extensions: order === "before" ? extensions : extensions.reverse() });
      await acceptAfterEscape(pi);
      await pi.press("ctrl+u");
      await pi.waitForGhost("run the tests");
      // In normal mode `l` reaches pi's editor as Right, and Esc reaches pi.
      await pi.press("escape");
      pi.type("l");
      await pi.press("escape");
      await pi.waitForGhost("");
      expect(pi.editor().typed).toBe("");
    },
  );
});

test.runIf(midHost)("pi 0.87 suggests once a turn, keeps its history, and works with pi-vimmode", async () => {
  installHost("mid");
  const ws = await workspace(midHost, { config });
  const pi = await ws.start();
  await pi.turn("remember me");
  await pi.waitForGhost("run the tests");
  await pi.press("right");
  await pi.waitForTyped("run the tests");
  await pi.press("ctrl+u");
  await pi.during("resources_discover", () => pi.submit("/new"));
  await pi.waitFor("New session");
  await pi.press("up");
  await pi.waitForTyped("remember me");
  expect(ws.provider.requests("suggestion")).toHaveLength(1);

  // This host's dialogs drop the text behind a large paste's marker.
  await pi.press("ctrl+e", "ctrl+u");
  await pi.submit("/suggester config set completion.enabled true");
  await pi.waitFor("completion.enabled");
  await pi.paste("pasted line\n".repeat(20));
  await pi.press("ctrl+r");
  await pi.waitFor("Prompt history");
  await pi.press("escape");
  await pi.until(() => !pi.text().includes("Prompt history"));
  await pi.during("agent_end", () => pi.press("enter"));
  expect(ws.provider.requests("agent").at(-1).prompt).toBe("pasted line\n".repeat(20).trim());
  await pi.kill();

  await acceptAfterEscape(await ws.start({ extensions: [CHECKOUT, join(modulesOf("mid"), "pi-vimmode")] }));
});
