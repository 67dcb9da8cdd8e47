import type { ExtensionUIContext } from "@mariozechner/pi-coding-agent";
import { CURSOR_MARKER, type TUI } from "@mariozechner/pi-tui";
import { type AnyEditor, focusOf, isPromptEditor, missingInsides, replaceMembers } from "../../insides.ts";

const ADVICE = "Turn that extension off with `pi config` to see ghosts";

/** What is put between pi and an editor. */
export interface EditorLayer {
  render(editor: AnyEditor, rows: string[], size: { width: number; height: number }): string[];
  startRead(read: string): void;
  handleInput(editor: AnyEditor, data: string, passOn: (data: string) => void): void;
  lostFocus(): void;
  guarded<T>(work: () => T): T | undefined;
}

/** Undefined outside the terminal UI, where pi never builds a widget. */
export function installEditor({ ui }: { ui: ExtensionUIContext }): InstalledEditor | undefined {
  let installed: InstalledEditor | undefined;
  // A widget with no rows: pi renders it just before the editor, in every frame.
  ui.setWidget("pi-suggester", (tui) => {
    installed = new InstalledEditor(ui, tui);
    return {
      invalidate() {},
      render() {
        installed?.followFocus();
        return [];
      },
    };
  });
  return installed;
}

/**
 * Puts the ghost layer on whichever editor pi is using, its own or another extension's. We set no editor
 * ourselves, so pi's keeps its settings and history, and any extension may swap it at any time.
 */
export class InstalledEditor {
  private readonly ui: ExtensionUIContext;
  readonly tui: TUI;
  private layer: EditorLayer | undefined;
  private focused: unknown;
  private attached: { editor: AnyEditor; marksCursor?: boolean; detach(): void } | undefined;

  constructor(ui: ExtensionUIContext, tui: TUI) {
    this.ui = ui;
    this.tui = tui;
  }

  /** Until there is a layer, and after it is taken away, the editor is untouched. */
  setLayer(layer: EditorLayer | undefined): void {
    this.attached?.detach();
    [this.layer, this.attached, this.focused] = [layer, undefined, undefined];
    this.repaint();
  }

  repaint(): void {
    this.followFocus();
    this.tui.requestRender();
  }

  /** Why no ghost can be drawn, if that is so. */
  problem(): string | undefined {
    // Before there is a layer, and just after a swap, the editor is known only by its focus.
    const editor = [this.attached?.editor ?? null, focusOf(this.tui)].find((each) => isPromptEditor(this.ui, each));
    if (!editor)
      return "pi's editor was not found. Update pi-suggester, or turn off any extension that replaces the editor";
    if (editor.getCursor && (editor !== this.attached?.editor || this.attached.marksCursor !== false)) return undefined;
    return `another extension's editor does not say where its cursor is. ${ADVICE}`;
  }

  missing(): string[] {
    return missingInsides(this.attached?.editor);
  }

  /** Whether a dialog or a screen has the keys. */
  isCovered(): boolean {
    return !isPromptEditor(this.ui, focusOf(this.tui));
  }

  followFocus(): void {
    const [{ layer }, focused] = [this, focusOf(this.tui)];
    if (!layer || focused === this.focused) return;
    this.focused = focused;
    if (focused === this.attached?.editor) return;
    layer.lostFocus();
    layer.guarded(() => isPromptEditor(this.ui, focused) && this.attach(focused, layer));
  }

  private attach(editor: AnyEditor, layer: EditorLayer): void {
    this.attached?.detach();
    const [render, handleInput] = [editor.render.bind(editor), editor.handleInput.bind(editor)];
    const startRead = (read: string | Buffer): void => layer.startRead(read.toString());
    process.stdin.prependListener("data", startRead);
    // Another extension may have wrapped ours since, so that they cannot be taken off.
    const restore = replaceMembers(editor, {
      render: (width) => {
        const rows = render(width);
        if (this.attached !== attached) return rows;
        if (editor === this.focused && !editor.isShowingAutocomplete?.())
          attached.marksCursor ||= rows.some((row) => row.includes(CURSOR_MARKER));
        return layer.render(editor, rows, { width, height: this.tui.terminal.rows });
      },
      handleInput: (data) =>
        this.attached === attached ? layer.handleInput(editor, data, handleInput) : handleInput(data),
    });
    const attached: NonNullable<InstalledEditor["attached"]> = {
      editor,
      detach() {
        process.stdin.off("data", startRead);
        restore();
      },
    };
    this.attached = attached;
  }
}
