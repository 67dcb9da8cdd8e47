import { CustomEditor, type ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { EditorOptions, TUI } from "@mariozechner/pi-tui";
import { branchEntries, IS_NEW_HOST } from "../entries.ts";
import type { AnyEditor, GhostLayer } from "./ghost-layer.ts";

const HISTORY = Symbol.for("pi-suggester.history");
const MAX_HISTORY = 100;

export interface InstalledEditor {
  /** Until there is a layer, and after it is taken away, the editor is as it would be without us. */
  setLayer(layer: GhostLayer | undefined): void;
  repaint(): void;
  keepLastNotice(): void;
  /** Why no ghost can be drawn, if that is so. */
  problem(): string | undefined;
  /** Starts afresh the watch for a later extension having replaced our editor. */
  expectFrames(): void;
}

/** Wraps whichever editor pi would use. Undefined outside the terminal UI, where pi never builds one. */
export function installEditor(ctx: ExtensionContext, startReason = "startup"): InstalledEditor | undefined {
  const previous = ctx.ui.getEditorComponent?.();
  let built: { editor: AnyEditor; tui: TUI } | undefined;
  let layer: GhostLayer | undefined;
  let wasRendered = true;

  const factory: NonNullable<typeof previous> = (tui, theme, keybindings) => {
    const options = { embedWorkingStatus: true } as EditorOptions;
    const editor: AnyEditor = previous?.(tui, theme, keybindings) ?? new CustomEditor(tui, theme, keybindings, options);
    if (!previous) carryHistory(editor, tui, ctx, startReason);
    const [render, handleInput] = [editor.render.bind(editor), editor.handleInput.bind(editor)];
    editor.render = (width) => {
      wasRendered = true;
      const rows = render(width);
      return layer ? layer.render(editor, rows, width) : rows;
    };
    editor.handleInput = (data) =>
      layer ? layer.handleInput(editor, data, () => handleInput(data)) : handleInput(data);
    built = { editor, tui };
    return editor;
  };

  const draft = ctx.ui.getEditorText();
  ctx.ui.setEditorComponent(factory);
  if (!built) return undefined;
  // pi 0.73 copies a large paste's marker into the new editor, without its text.
  if (ctx.ui.getEditorText() !== draft) ctx.ui.setEditorText(draft);
  return {
    setLayer(next) {
      layer = next;
      built?.tui.requestRender();
    },
    repaint: () => built?.tui.requestRender(),
    keepLastNotice() {},
    problem() {
      if (!built?.editor.getCursor) return "another extension's editor does not say where its cursor is";
      const isReplaced = !wasRendered && ctx.ui.getEditorComponent() !== factory;
      return isReplaced ? "another extension replaced the editor; load it before pi-suggester" : undefined;
    },
    expectFrames() {
      wasRendered = false;
    },
  };
}

/** pi's own editor keeps its Up-arrow history for the whole process. Ours is rebuilt, so the terminal object holds it. */
function carryHistory(
  editor: AnyEditor,
  tui: TUI & { [HISTORY]?: string[] },
  ctx: ExtensionContext,
  reason: string,
): void {
  const piFilledItsOwn = reason === "reload" ? !tui[HISTORY] : IS_NEW_HOST && reason !== "startup";
  tui[HISTORY] ??= [];
  const history = tui[HISTORY];
  const add = editor.addToHistory?.bind(editor);
  for (const text of history) add?.(text);
  editor.addToHistory = (text) => {
    if (history.at(-1) !== text && history.push(text) > MAX_HISTORY) history.shift();
    add?.(text);
  };
  if (!piFilledItsOwn) return;
  for (const entry of branchEntries(ctx)) {
    if (entry.type !== "message" || entry.message.role !== "user") continue;
    const { content } = entry.message;
    editor.addToHistory(
      typeof content === "string" ? content : content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    );
  }
}
