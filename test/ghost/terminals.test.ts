import { KeybindingsManager, setKeybindings, setKittyProtocolActive, TUI_KEYBINDINGS } from "@mariozechner/pi-tui";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { freeKeys } from "../../src/commands/screen-keys.ts";
import { DOWN, rig } from "./rig.ts";

const OFFER = ["use sqlite", "use postgres"];

describe.each([false, true])("with Kitty's protocol on: %s", (isKitty) => {
  const start = (options = {}) => {
    setKittyProtocolActive(isKitty);
    onTestFinished(() => setKittyProtocolActive(false));
    return rig(options);
  };

  it("a held Tab takes one ghost", () => {
    const pi = start({ complete: (draft) => draft && " and more" });
    pi.type("fix");
    pi.hold("\t");
    expect(pi.draft()).toBe("fix and more");
  });

  it("a held Enter takes a row and sends nothing", async () => {
    const pi = start();
    pi.offer(OFFER);
    pi.tap(DOWN);
    pi.hold("\r");
    await vi.advanceTimersByTimeAsync(2000);
    expect([pi.draft(), pi.sent]).toEqual(["use postgres", []]);
  });

  it("a held Enter on the row that asks keeps the draft", async () => {
    const pi = start();
    pi.type("fix the");
    pi.tap(DOWN);
    pi.hold("\r");
    await vi.advanceTimersByTimeAsync(2000);
    expect([pi.draft(), pi.sent, pi.asks.request.mock.calls]).toEqual(["fix the", [], [["fix the"]]]);
  });

  it("an Enter that is held since it picked a prompt of the history sends nothing", async () => {
    const pi = start();
    pi.tap("\x12");
    pi.editor.setText("wash the wombat");
    pi.every(500, ["\r"]);
    pi.every(33, Array(20).fill("\r"));
    await vi.advanceTimersByTimeAsync(2000);
    expect([pi.draft(), pi.sent]).toEqual(["wash the wombat", []]);
  });

  it("a key that follows a second tap of Enter at once does not undo the send", () => {
    const pi = start();
    pi.offer(OFFER);
    pi.tap(DOWN, "\r", "\r");
    pi.every(50, ["x"]);
    expect([pi.draft(), pi.sent]).toEqual(["x", ["use postgres"]]);
  });

  it("a second tap of Enter sends the row", async () => {
    const pi = start();
    pi.offer(OFFER);
    pi.tap(DOWN, "\r", "\r");
    await vi.advanceTimersByTimeAsync(200);
    expect(pi.sent).toEqual(["use postgres"]);
  });
});

it.each([
  ["xterm-256color", "2;3"],
  ["tmux-256color", "2;3"],
  ["screen", "2"],
  ["screen-256color", "2"],
])("under %s, a ghost's style is %s", (term, style) => {
  const pi = rig();
  vi.stubEnv("TERM", term);
  pi.offer(OFFER);
  expect(pi.layer.render(pi.editor, pi.editor.render(80), { width: 80, height: 40 })[1]).toContain(
    `[${style}mse sqlite`,
  );
});

it("the hint and the list's footer name the user's keys", () => {
  const bindings = { "tui.editor.cursorDown": "ctrl+n", "tui.select.cancel": "ctrl+g", "tui.editor.undo": "right" };
  const pi = rig({ bindings });
  expect(pi.offer(OFFER)).toContain("Ctrl+F accepts · Ctrl+N for more");
  pi.tap("\x0e");
  expect(pi.list().at(-1)).toContain("Enter or Ctrl+F puts it in the draft · Ctrl+G closes");
  pi.tap("\x07");
  expect(pi.list()).toEqual([]);
});

it.each([
  ["linux", "alt+s"],
  ["darwin", "f4"],
])("on %s, a screen's key gives way to pi's search, and becomes %s", (platform, key) => {
  const spy = vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  onTestFinished(() => spy.mockRestore());
  setKeybindings(new KeybindingsManager({ ...TUI_KEYBINDINGS, "tui.altScreen.search": { defaultKeys: "ctrl+s" } }));
  expect(freeKeys("ctrl+s", "alt+s", "f4")[0]).toBe(key);
});
