import { Container, ProcessTerminal } from "@mariozechner/pi-tui";
import { expect, it, onTestFinished, vi } from "vitest";
import * as insides from "../../src/insides.ts";

// What each part does on a pi that lacks it. changed-pi.test.ts has the two that stop requests, in real pi.

const bareEditor = (text, expanded = text) => ({
  getText: () => text,
  getExpandedText: () => expanded,
  setText: vi.fn(),
});

it("finds no focus, no prompt editor and no actions", () => {
  expect(insides.focusOf({})).toBeNull();
  expect(insides.isPromptEditor({ getEditorText: () => "" }, bareEditor(""))).toBe(false);
  expect(insides.actionsOf(bareEditor(""))).toBeUndefined();
});

it("amends a draft by the public call, unless that would lose a large paste", () => {
  const [plain, pasted] = [bareEditor("a"), bareEditor("[paste #1]", "long")];
  for (const editor of [plain, pasted]) insides.amend(editor, "A");
  expect([plain.setText.mock.calls, pasted.setText.mock.calls]).toEqual([[["A"]], []]);
});

it("leaves a screen of another shape alone", () => {
  const screen = new Container();
  insides.keepLastNotice(screen);
  insides.keepLastNotice({});
  expect(screen.children).toEqual([]);
});

const maskers = (runner) => insides.extensionsWith(insides.MASKING_HOOK, runner);
const hooked = (path, ...hooks) => ({ path, handlers: new Map(hooks.map((name) => [name, []])) });

it("takes other extensions to mask when they cannot be listed, but no copy of ours", () => {
  const ours = hooked("ours", "context", insides.OWN_HOOK);
  const runners = [undefined, {}, { extensions: [ours, {}] }, { extensions: [ours, ours, hooked("other")] }];
  expect(runners.map((runner) => maskers(runner).length)).toEqual([1, 1, 1, 0]);
  expect(maskers(undefined)).toEqual(["an unknown extension"]);
});

it("knows which hooks are for masking", () => {
  const hooks = ["context", "context_with_system", "before_provider_request", "tool_result"];
  const extensions = [...hooks, "agent_end", "before_provider_headers"].map((name) => hooked(name, name));
  expect(maskers({ extensions })).toEqual(hooks);
});

it("adds no method that pi lacks, and names what is missing", () => {
  const { start } = ProcessTerminal.prototype;
  onTestFinished(() => void Object.assign(ProcessTerminal.prototype, { start }));
  ProcessTerminal.prototype.start = undefined;
  insides.interceptKeys(() => {});
  expect(insides.missingInsides({ ...bareEditor(""), getCursor() {} })).toEqual([
    "ProcessTerminal.start",
    "editor.actionHandlers",
    "editor.setTextInternal",
    "editor.navigateHistory",
  ]);
});

it("puts an editor's members back when the work throws", () => {
  const editor = bareEditor("draft");
  expect(() => insides.withMembers(editor, { getText: () => "" }, () => JSON.parse(""))).toThrow();
  expect(editor.getText()).toBe("draft");
});
