import { join } from "node:path";
import {
  buildSessionContext,
  convertToLlm,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
} from "@mariozechner/pi-coding-agent";
import { plainText } from "../safety/text.ts";
import type { Host } from "../session/host.ts";
import { readStart } from "../store/state-folder.ts";
import { branchOf } from "../suggest/branch.ts";
import { suggestable } from "../suggest/commands.ts";
import { callModel } from "./call-model.ts";
import type { InstalledEditor } from "./editor/install.ts";
import { branchEntries, IS_NEW_HOST } from "./entries.ts";
import { waitOutOldHost } from "./settle.ts";

export interface Attachment {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  /** Absent outside the terminal UI. */
  editor: InstalledEditor | undefined;
  /** The prompt of the last run. pi 1.x reverts it when the run ends. */
  systemPrompt(): string;
  commandsDone(): Promise<void>;
}

export function createHost({ pi, ctx, editor, systemPrompt, commandsDone }: Attachment): Host {
  const { sessionManager, modelRegistry } = ctx;
  const branch: Host["branch"] = () => branchOf(branchEntries(ctx));
  // With no provider, pi holds a placeholder for a model.
  const model = () => (ctx.model?.provider === "unknown" ? undefined : ctx.model);
  return {
    cwd: ctx.cwd,
    sessionId: sessionManager.getSessionId(),
    sessionFile: sessionManager.getSessionFile(),
    sessionsDir: join(getAgentDir(), "sessions"),
    async parentId() {
      const file = sessionManager.getHeader()?.parentSession;
      const header = file ? await readStart(file, 4096).catch(() => "") : "";
      return /"id":"([^"]+)"/.exec(header)?.[1];
    },
    branch,
    conversation() {
      const current = model();
      const level = pi.getThinkingLevel();
      const tools = new Map(
        pi.getAllTools().map(({ name, description, parameters }) => [name, { name, description, parameters }]),
      );
      return (
        current && {
          model: current,
          thinking: level === "off" ? undefined : level,
          sessionId: sessionManager.getSessionId(),
          systemPrompt: systemPrompt(),
          tools: pi.getActiveTools().flatMap((name) => tools.get(name) ?? []),
          messages: convertToLlm(buildSessionContext(branchEntries(ctx), sessionManager.getLeafId()).messages),
        }
      );
    },
    models: () => ({
      current: model(),
      thinking: pi.getThinkingLevel(),
      available: () => modelRegistry.getAvailable(),
      all: () => modelRegistry.getAll(),
    }),
    commands: () => suggestable(pi.getCommands()),
    toolNames: () => pi.getAllTools().map(({ name }) => name),
    hasRival: () =>
      pi.getCommands().filter(({ name, source }) => source === "extension" && /^suggester(?::\d+)?$/.test(name))
        .length > 1,
    editorProblem: () => editor?.problem(),
    async settle(signal) {
      if (!IS_NEW_HOST) await waitOutOldHost(ctx, branch(), signal);
      await commandsDone();
      if (!ctx.isIdle() || ctx.hasPendingMessages()) return "busy";
      return editor?.problem() ? "editor" : undefined;
    },
    callModel: (request) => callModel(modelRegistry, request),
    notify(message, level = "info") {
      try {
        if (editor) ctx.ui.notify(plainText(message), level);
      } catch {
        // pi has moved on to another session.
      }
    },
    repaint: () => editor?.repaint(),
  };
}
