// All that reads or wraps something of pi's that its manual does not promise. Each part does less where pi lacks it.

import {
  type ExtensionContext,
  ExtensionRunner,
  type ExtensionUIContext,
  SessionManager,
} from "@mariozechner/pi-coding-agent";
import {
  type Component,
  Container,
  Editor,
  type EditorComponent,
  ProcessTerminal,
  Spacer,
  Text,
  type TUI,
} from "@mariozechner/pi-tui";
import { quietly } from "./safety/quietly.ts";

/** pi's editor has these members. Another extension's may not. */
export type AnyEditor = EditorComponent & {
  focused?: boolean;
  actionHandlers?: Map<string, unknown>;
  onExtensionShortcut?: (data: string) => boolean | undefined;
  getCursor?(): { line: number; col: number };
  getPaddingX?(): number;
  isShowingAutocomplete?(): boolean;
  setTextInternal?(text: string): void;
  /** What Up goes through, the newest first. */
  history?: string[];
  navigateHistory?(direction: number): void;
};

type Restore = () => void;

export const RUNNER_METHODS = ["emitContext", "emitBeforeProviderRequest", "emitInput", "emitMessageEnd"] as const;

/** The members that this pi, or the editor that has the focus, turns out not to have. Doctor names them. */
export function missingInsides(editor: AnyEditor | undefined): string[] {
  const owners: [name: string, owner: object | undefined, members: readonly string[]][] = [
    ["ExtensionRunner", ExtensionRunner?.prototype, [...RUNNER_METHODS, "assertActive"]],
    ["ProcessTerminal", ProcessTerminal?.prototype, ["start"]],
    ["SessionManager", SessionManager?.prototype, ["buildSessionContext"]],
    ["editor", editor, ["getCursor", "actionHandlers", "setTextInternal", "navigateHistory"]],
  ];
  return owners.flatMap(([name, owner = {}, members]) =>
    members.filter((member) => !Reflect.get(owner, member)).map((member) => `${name}.${member}`),
  );
}

/** Wraps a method of one object. The function returned puts it back, unless someone else has replaced it since. */
function override<T extends object, K extends keyof T>(target: T, key: K, value: T[K]): Restore {
  const [wasOwn, before] = [Object.hasOwn(target, key), target[key]];
  target[key] = value;
  return () => {
    if (target[key] !== value) return;
    // A setter or a proxy has passed the value on, and must pass the old one on too.
    if (wasOwn || !Object.hasOwn(target, key)) target[key] = before;
    else delete target[key];
  };
}

/** Puts our members in place of an editor's, or of those of the class that runs every extension's hooks. */
export function replaceMembers<T extends AnyEditor | ExtensionRunner>(target: T, members: Partial<T>): Restore {
  const restores = (Object.keys(members) as (keyof T)[]).map((key) =>
    override(target, key, members[key] as T[keyof T]),
  );
  return () => {
    for (const restore of restores) restore();
  };
}

/** Does some work with members of an editor replaced. */
export function withMembers<T>(editor: AnyEditor, members: Partial<AnyEditor>, work: () => T): T {
  const restore = replaceMembers(editor, members);
  try {
    return work();
  } finally {
    restore();
  }
}

/** pi has had a getter for this since 1.10. Null also where pi has neither. */
export function focusOf(tui: TUI): Component | null {
  const members = tui as unknown as { getFocusedComponent?(): Component | null; focusedComponent?: Component | null };
  return members.getFocusedComponent?.() ?? members.focusedComponent ?? null;
}

/** A dialog can be an editor too. The prompt's is the one that pi reads the draft from. */
export function isPromptEditor(
  ui: ExtensionUIContext,
  component: Component | null | undefined,
): component is AnyEditor {
  if (!component || !("getText" in component)) return false;
  let wasRead = false;
  const getExpandedText = (): string => {
    wasRead = true;
    return "";
  };
  // It throws once pi has moved on to another session.
  quietly(() => withMembers(component as AnyEditor, { getExpandedText }, () => ui.getEditorText()));
  return wasRead;
}

/** The draft with its large pastes. */
export function wholeDraft(editor: AnyEditor): string {
  return editor.getExpandedText?.() ?? editor.getText();
}

/** Changes the draft within the last undo step, and leaves the cursor at its end. */
export function amend(editor: AnyEditor, text: string): void {
  if (editor.setTextInternal) editor.setTextInternal(text);
  // `setText` forgets the text behind a large paste's marker.
  else if (wholeDraft(editor) === editor.getText()) editor.setText(text);
}

/** Members with which pi's editor browses what `change` makes of its history. `moved` is called after each step. */
export function longerHistory(
  editor: AnyEditor,
  change: (history: string[]) => string[],
  moved: () => void,
): Partial<AnyEditor> {
  const { history, navigateHistory } = editor;
  if (!Array.isArray(history) || !navigateHistory) return {};
  return {
    navigateHistory(...given) {
      withMembers(editor, { history: change(history) }, () => navigateHistory.apply(editor, given));
      moved();
    },
  };
}

/** Adds to the history of pi's editor. Another extension's own `addToHistory` might write the text to a file. */
export function keepInMemory(editor: AnyEditor, text: string): void {
  if (Array.isArray(editor.history)) Editor.prototype.addToHistory.call(editor, text);
}

/** The actions that pi has bound to keys of this editor. Undefined for an editor that is not built on pi's. */
export function actionsOf(editor: AnyEditor): string[] | undefined {
  return editor.actionHandlers && [...editor.actionHandlers.keys()];
}

/** pi writes an info notice over the one before if nothing has come between them. This puts an empty component between. */
export function keepLastNotice(parent: Container, depth = 2): void {
  const [spacer, text] = parent.children?.slice(-2) ?? [];
  if (spacer instanceof Spacer && text instanceof Text) parent.addChild(new Container());
  else if (depth > 0)
    for (const child of parent.children ?? []) if (child instanceof Container) keepLastNotice(child, depth - 1);
}

/** Sees each key of a terminal that starts after this call, which is before any extension has a UI. */
export function interceptKeys(take: (key: string, give: (key: string) => void) => void): void {
  const start = ProcessTerminal?.prototype.start;
  if (!start) return;
  override(ProcessTerminal.prototype, "start", function (this: ProcessTerminal, give, ...rest) {
    start.call(this, (key) => take(key, give), ...rest);
  });
}

/** Takes over when pi first reads the session that it was launched with, which is before any hook. */
export function whenSessionIsRead(takeOver: (file: string | undefined) => never): void {
  override(SessionManager.prototype, "buildSessionContext", function (this: SessionManager) {
    return takeOver(this.getSessionFile());
  });
}

/** What runs every extension's hooks in one session. */
interface Runner {
  assertActive?(): void;
  extensions?: { path?: string; handlers?: Map<string, unknown> }[];
}

/** A context checks with its runner before it answers, which gives the runner away. */
export function runnerOf(ctx: ExtensionContext): Runner | undefined {
  let runner: Runner | undefined;
  const restore = override(
    (ExtensionRunner?.prototype ?? {}) as unknown as Runner,
    "assertActive",
    function (this: Runner) {
      runner = this;
    },
  );
  quietly(() => ctx.cwd);
  restore();
  return runner;
}

/** pi never calls this hook. It marks every copy of ours, also one that has stood down. */
export const OWN_HOOK = "suggester";
/** The hooks that are for editing what the agent is sent. pi 1.x has `context_with_system` beside `context`. */
export const MASKING_HOOK = /^(?:context|before_provider_request|tool_result)/;
/** These can edit it too, but most extensions only listen to them. */
export const REWRITING_HOOK = /^(?:input|message_end)$/;

/** The paths of the other extensions that have such a hook. One whose hooks pi does not show counts. */
export function extensionsWith(hook: RegExp, runner: Runner | undefined): string[] {
  return (runner?.extensions ?? [{}])
    .filter(
      ({ handlers }) => !handlers || (!handlers.has(OWN_HOOK) && [...handlers.keys()].some((name) => hook.test(name))),
    )
    .map(({ path = "an unknown extension" }) => path);
}
