import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { adapterHosts, CHECKOUT, workspace } from "../support/index.ts";

const F12 = "\x1b[24~";
/** In Kitty's encoding. A busy pi reads a bare Esc together with the next key, and takes the rest of that for text. */
const ESCAPE = "\x1b[27u";
/** On F12, writes down the draft, so that it is exact and every earlier key is known to have been handled. */
const RECORDER = `
  import { appendFileSync } from "node:fs";
  export default (pi) => pi.on("session_start", (_, { ui }) => {
    ui.onTerminalInput((data) => {
      if (data !== ${JSON.stringify(F12)}) return undefined;
      appendFileSync(process.env.DRAFTS, JSON.stringify(ui.getEditorText()) + "\\n");
      return { consume: true };
    });
  });
`;

const text = fc.constantFrom(
  "run the ",
  "can you expl",
  "fix the login",
  " and then",
  ". ",
  ", ",
  " 请运行",
  "é",
  "\\",
);
/** Up and Down do more than in plain pi: they bring back cleared drafts, and open the list. */
const editing = fc.constantFrom(
  ...["left", "home", "alt+left", "backspace", "delete", "undo", "escape", "shift+enter", "shift+tab"],
  ...["ctrl+w", "ctrl+k", "ctrl+u", "ctrl+y", "ctrl+b"],
);
const forward = fc.constantFrom("right", "end", "alt+right", "ctrl+e", "ctrl+f");
const step = fc.oneof(
  { weight: 6, arbitrary: text.map((type) => ({ type })) },
  { weight: 6, arbitrary: editing.map((press) => ({ press })) },
  { weight: 3, arbitrary: forward.map((press) => ({ press, couldAccept: true })) },
  { weight: 1, arbitrary: fc.constantFrom("two\nlines", "a line\n".repeat(15)).map((paste) => ({ paste })) },
  { weight: 1, arbitrary: fc.integer({ min: 30, max: 90 }).map((cols) => ({ cols })) },
  { weight: 2, arbitrary: fc.constantFrom({ send: true }, { popup: true }) },
);
const scenario = fc.record({
  settings: fc.record({
    editorPaddingX: fc.integer({ min: 0, max: 3 }),
    autocompleteMaxVisible: fc.constantFrom(3, 7, 10),
    tuiMode: fc.constantFrom("regular", "fullscreen"),
    showHardwareCursor: fc.boolean(),
  }),
  keybindings: fc.constantFrom(
    {},
    { "tui.editor.deleteWordBackward": ["ctrl+w", "ctrl+f"], "tui.editor.cursorRight": "right" },
  ),
  before: fc.array(step, { minLength: 25, maxLength: 25 }),
  restart: fc.constantFrom("/reload", "/new"),
  after: fc.array(step, { minLength: 15, maxLength: 15 }),
});

/** The screen without the ghost, which is faint, and without blank rows, which a wrapped ghost moves. */
function withoutGhost(pi) {
  const rows = pi.screen.rowsWithoutFaint();
  return rows.filter((row) => row !== "").join("\n");
}

async function play(pi, { type, press, couldAccept, paste, cols, send, popup, restart }, files) {
  // Off the end of the draft there is no ghost to accept, and no list to open.
  if (couldAccept) pi.type("x\x1b[D");
  if (type) pi.type(type);
  if (press === "escape") pi.type(ESCAPE);
  else if (press) await pi.press(press);
  if (paste) pi.paste(paste);
  if (cols) pi.resize(cols);
  if (send) await pi.turn(" go");
  if (popup || restart) await pi.press("ctrl+c");
  if (restart) await pi.during("resources_discover", () => pi.submit(restart));
  if (popup) {
    await pi.waitForTyped("");
    // Off the end too, or Tab would take a ghost.
    pi.type("src/;\x1b[D");
    await pi.waitForTyped("src/;");
    await pi.press("tab");
    await pi.waitFor(files[0]);
  }
}

describe.each(adapterHosts)("on the $name host", (host) => {
  const runs = Number(process.env.PLAIN_PI_RUNS ?? 2);
  test("the same keys and settings give plain pi's draft and screen, apart from the ghost", {
    timeout: runs * 240_000,
  }, async () => {
    let ghostsSeen = 0;
    const property = fc.asyncProperty(scenario, async ({ settings, keybindings, before, restart, after }) => {
      const files = [..."abcdefghijkl"].map((name) => `${name}${name}.ts`);
      const ws = await workspace(host, {
        files: Object.fromEntries(files.map((name) => [`src/${name}`, ""])),
        settings: { ...settings, doubleEscapeAction: "none" },
      });
      ws.writeHome(".pi/agent/keybindings.json", keybindings);
      ws.provider.always("suggestion", "0.6 run the tests, and then fix the login bug that they show in the parser");
      const recorder = ws.extension(RECORDER);
      const logs = ["plain", "ours"].map((name) => ws.write(join(ws.root, name), ""));
      const plain = await ws.start({ extensions: [recorder], env: { DRAFTS: logs[0] }, rows: 100 });
      const ours = await ws.start({ extensions: [recorder, CHECKOUT], env: { DRAFTS: logs[1] }, rows: 100 });
      const draftsOf = (log) => readFileSync(log, "utf8").split("\n").slice(0, -1);
      expect(ours.text()).toBe(plain.text());

      let played = 0;
      for (const each of [{ send: true }, { restart }, { press: "up" }, ...before, { restart }, ...after]) {
        await Promise.all([plain, ours].map((pi) => play(pi, each, files)));
        for (const pi of [plain, ours]) pi.type(F12);
        played++;
        await ours.until(() => logs.every((log) => draftsOf(log).length === played), "the drafts");
        expect(draftsOf(logs[1]).at(-1), JSON.stringify(each)).toBe(draftsOf(logs[0]).at(-1));
        // One Ctrl+C soon after another would quit.
        await plain.settle(each.popup || each.restart ? 600 : 30);
        await ours.until(() => withoutGhost(ours) === withoutGhost(plain)).catch(() => undefined);
        expect(withoutGhost(ours), JSON.stringify(each)).toBe(withoutGhost(plain));
        if (ours.editor().ghost) ghostsSeen++;
        if (each.popup) for (const pi of [plain, ours]) pi.type(ESCAPE);
      }
      await Promise.all([plain.kill(), ours.kill()]);
    });
    await fc.assert(property, { seed: 14, includeErrorInReport: true, numRuns: runs, endOnFailure: true });
    expect(ghostsSeen).toBeGreaterThan(0);
  });
});
