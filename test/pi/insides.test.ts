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

it("takes other extensions to mask when they cannot be listed", () => {
  const ours = { handlers: new Map([["context", []]]) };
  const runners = [undefined, {}, { extensions: [ours, {}] }, { extensions: [ours, { handlers: new Map() }] }];
  expect(runners.map(insides.hasOtherMaskingHooks)).toEqual([true, true, true, false]);
});

it.each([
  ["context", true],
  ["context_with_system", true],
  ["before_provider_request", true],
  ["tool_result", true],
  ["agent_end", false],
])("knows whether another extension's %s hook may mask", (hook, mayMask) => {
  const extensions = ["before_provider_request", hook].map((name) => ({ handlers: new Map([[name, []]]) }));
  expect(insides.hasOtherMaskingHooks({ extensions })).toBe(mayMask);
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
