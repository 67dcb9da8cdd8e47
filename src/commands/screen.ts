import type { ExtensionContext, Theme } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  type KeyId,
  matchesKey,
  type TUI,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import { focusOf, isPromptEditor, withMembers } from "../insides.ts";
import type { Paint, View } from "../insight/view.ts";
import { plainText } from "../safety/text.ts";
import { actionOf, footerOf, freeKeys, hint, keysOf } from "./screen-keys.ts";

/** The rows that pi's editor, footer and spacing take. */
const PI_ROWS = 7;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes are the only ones let through
const COLOUR = /(\x1b\[[\d;]*m)/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the terminal's brackets around a paste
const PASTE = /^\x1b\[200~(.*)\x1b\[201~$/s;

interface PagerOptions {
  title: string;
  view: View;
  /** Extra keys, named in the footer. A handler may return the view's line to bring on screen. */
  keys?: { help: string; handlers: Partial<Record<KeyId, () => number | undefined>> };
}

/** Shows a view outside the conversation: in place when it fits the screen, otherwise in a pager. */
export async function show(ctx: ExtensionContext, title: string, view: View): Promise<void> {
  const { columns = 80, rows = 24 } = process.stdout;
  const paint = paintOf(ctx.ui.theme);
  const width = Math.max(1, columns - 2);
  const lines = view(width, paint).flatMap((line) => safeRows(line, width));
  if (lines.length + 2 > rows - PI_ROWS) return page(ctx, { title, view });
  // pi dims a notice. Each line undoes that, since this is for reading.
  ctx.ui.notify([paint.bold(plainText(title)), ...lines].map((line) => `\x1b[39m${line}`).join("\n"), "info");
}

/**
 * Shows a component between rules, in the editor's place. Every screen of ours opens here. A paste that the
 * component has no use for goes into the draft when the screen closes.
 */
export async function openScreen<T>(
  { ui }: ExtensionContext,
  title: string,
  build: (tui: TUI, theme: Theme, done: (result: T | undefined) => void) => Component & { dispose?(): void },
): Promise<T | undefined> {
  const pastes: string[] = [];
  const draft = ui.getEditorText();
  const result = await ui.custom<T | undefined>((tui, theme, _keybindings, done) => {
    const covered = focusOf(tui);
    const body = build(tui, theme, (value) => {
      // pi sets the draft anew, which moves the cursor to its end, adds an undo step and unfolds large pastes.
      if (isPromptEditor(ui, covered)) return withMembers(covered, { setText() {} }, () => done(value));
      done(value);
      // If we covered a dialog instead, pi 0.87 has put back a large paste's marker without the text behind it.
      if (ui.getEditorText() !== draft) ui.setEditorText(draft);
    });
    const takes = (paste: string): boolean => {
      const before = body.render(tui.terminal.columns).join();
      body.handleInput?.(paste);
      return body.render(tui.terminal.columns).join() !== before;
    };
    return {
      // Or pi 1.x scrolls the conversation with PageUp and PageDown.
      capturesViewportInput: true,
      render(width) {
        const rule = theme.fg("border", "─".repeat(width));
        const kept = pastes.length > 0 ? [theme.fg("muted", "Your paste is kept for the editor.")] : [];
        const rows = [rule, theme.bold(plainText(title)), ...body.render(width), ...kept, rule];
        return rows.map((row) => truncateToWidth(row, width, "…"));
      },
      handleInput(data) {
        const pasted = PASTE.exec(data)?.[1];
        if (pasted === undefined) body.handleInput?.(data);
        // Our fields hold one line.
        else if (/[\r\n]/.test(pasted.trim()) || !takes(data)) pastes.push(pasted);
      },
      invalidate: () => body.invalidate(),
      dispose: () => body.dispose?.(),
    };
  });
  for (const text of pastes) ui.pasteToEditor(text);
  return result;
}

/** pi's own question drops a paste. This one puts it into the draft once it is answered. */
export async function select({ ui }: ExtensionContext, title: string, options: string[]): Promise<string | undefined> {
  const pastes: string[] = [];
  const stop = ui.onTerminalInput((data) => {
    const pasted = PASTE.exec(data)?.[1];
    if (pasted !== undefined) pastes.push(pasted);
    return { consume: pasted !== undefined };
  });
  const answer = await ui.select(title, options).finally(stop);
  for (const text of pastes) ui.pasteToEditor(text);
  return answer;
}

export function page(ctx: ExtensionContext, { title, view, keys }: PagerOptions): Promise<void> {
  return openScreen<void>(ctx, title, (tui, theme, close) => {
    const paint = paintOf(theme);
    const height = (): number => Math.max(3, tui.terminal.rows - PI_ROWS);
    let top = 0;
    let laidOut: { width: number; rows: string[][] } | undefined;
    /** The line of the view that a key has asked to bring to the top. */
    let wanted: number | undefined;
    const moves: [action: string, own: KeyId, to: () => number][] = [
      ["down", "j", () => top + 1],
      ["up", "k", () => top - 1],
      ["pageDown", "space", () => top + height()],
      ["pageUp", "b", () => top - height()],
      ["top", "home", () => 0],
      ["bottom", "end", () => Number.MAX_SAFE_INTEGER],
    ];
    return {
      invalidate() {
        laidOut = undefined;
      },
      render(width) {
        if (laidOut?.width !== width)
          laidOut = { width, rows: view(width, paint).map((line) => safeRows(line, width)) };
        const rows = laidOut.rows.flat();
        if (wanted !== undefined) top = laidOut.rows.slice(0, wanted).flat().length;
        wanted = undefined;
        top = Math.max(0, Math.min(top, rows.length - height()));
        const shown = rows.slice(top, top + height());
        const arrows = `${hint(keysOf("up"))} ${hint(keysOf("down"))}`.trim();
        const place = rows.length > shown.length ? [`${top + 1}–${top + shown.length} of ${rows.length}`, arrows] : [];
        const closes = hint([...freeKeys("q"), ...keysOf("cancel")], "closes");
        return [...shown, paint.dim(footerOf(closes, keys?.help, ...place))];
      },
      handleInput(data) {
        const action = actionOf(data);
        const pressed = (key: string): boolean => matchesKey(data, key as KeyId);
        const handler = Object.entries(keys?.handlers ?? {}).find(([key]) => pressed(key))?.[1];
        if (handler) [wanted, laidOut] = [handler(), undefined];
        else if (action ? action === "cancel" || action === "confirm" : pressed("q")) close();
        else top = moves.find(([name, own]) => (action ? name === action : pressed(own)))?.[2]() ?? top;
      },
    };
  });
}

function paintOf(theme: Theme): Paint {
  return {
    bold: (text) => theme.bold(text),
    dim: (text) => theme.fg("muted", text),
    accent: (text) => theme.fg("accent", text),
    good: (text) => theme.fg("success", text),
    warn: (text) => theme.fg("warning", text),
    bad: (text) => theme.fg("error", text),
  };
}

function safeRows(line: string, width: number): string[] {
  const safe = line.split(COLOUR).map((part, index) => (index % 2 ? part : plainText(part).replaceAll("\t", "  ")));
  return wrapTextWithAnsi(safe.join(""), width);
}
