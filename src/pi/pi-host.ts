import { join } from "node:path";
import { isContextOverflow } from "@mariozechner/pi-ai";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { keyName } from "../commands/key-names.ts";
import { launchSwitch } from "../config/launch-switch.ts";
import { branchOf } from "../conversation/digest.ts";
import { WITHHELD_FILE, withheldBy } from "../conversation/messages.ts";
import { readSessionHeader } from "../history/session-file.ts";
import type { Host } from "../host.ts";
import { extensionsWith, keepLastNotice, MASKING_HOOK, REWRITING_HOOK, runnerOf } from "../insides.ts";
import { quietly } from "../safety/quietly.ts";
import { oneLine, plainText } from "../safety/text.ts";
import { callModel } from "./call-model.ts";
import { conversationReader } from "./conversation.ts";
import type { InstalledEditor } from "./editor/install.ts";
import { branchEntries, HAS_AGENT_SETTLED } from "./entries.ts";
import { HAS_OFF_FLAG } from "./off-flag.ts";
import { marker } from "./prompts.ts";
import { SUGGESTIONS_CHANNEL } from "./rpc.ts";
import type { RequestWatch } from "./sent-request.ts";
import { waitOutOldHost } from "./settle.ts";

export interface Attachment {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  /** Absent outside the terminal UI. */
  editor: InstalledEditor | undefined;
  requests: RequestWatch;
  isSuggesting: boolean;
  /** The prompt of the last run. pi 1.x reverts it when the run ends. */
  systemPrompt(): string;
  commandsDone(): Promise<void>;
}

export function createHost({ pi, ctx, editor, requests, isSuggesting, systemPrompt, commandsDone }: Attachment): Host {
  const { sessionManager, modelRegistry } = ctx;
  const branch: Host["branch"] = () => branchOf(branchEntries(ctx));
  // With no provider, pi holds a placeholder for a model.
  const model = () => (ctx.model?.provider === "unknown" ? undefined : ctx.model);
  const readConversation = conversationReader(pi, ctx);
  const runner = runnerOf(ctx);
  return {
    cwd: ctx.cwd,
    sessionId: sessionManager.getSessionId(),
    sessionFile: sessionManager.getSessionFile(),
    withheldInSession: sessionManager.getEntries().flatMap((entry) => withheldBy(entry) ?? []),
    markMasked: (timestamp) => marker(pi, ctx, timestamp)(WITHHELD_FILE, "masked"),
    sessionsDir: join(getAgentDir(), "sessions"),
    launch: { argv: process.argv, env: process.env },
    launchSwitch: launchSwitch(HAS_OFF_FLAG, process.env),
    async parentId() {
      const file = sessionManager.getHeader()?.parentSession;
      return file ? (await readSessionHeader(file).catch(() => undefined))?.id : undefined;
    },
    hasEntry: (id) => sessionManager.getEntry(id) !== undefined,
    branch,
    conversation() {
      const current = model();
      return current && readConversation(current, systemPrompt());
    },
    models: () => ({
      current: model(),
      thinking: pi.getThinkingLevel(),
      available: () => modelRegistry.getAvailable(),
      all: () => modelRegistry.getAll(),
    }),
    provider() {
      // A virtual model passes each request on, and its replies name the provider that answered.
      if (model()?.api !== "pi-virtual") return model()?.provider;
      return branch().messages.findLast((message) => message.role === "assistant")?.provider;
    },
    commands: () => pi.getCommands(),
    toolNames: () => pi.getAllTools().map(({ name }) => name),
    hasActiveTools: () => pi.getActiveTools().length > 0,
    hasOtherSuggester: () =>
      pi.getCommands().filter(({ name, source }) => source === "extension" && /^suggester(?::\d+)?$/.test(name))
        .length > 1,
    hasEditor: editor !== undefined,
    listKey: () => keyName("tui.editor.cursorDown"),
    editorProblem: () => editor?.problem(),
    missingInsides: () => editor?.missing() ?? [],
    watchProblem: () => requests.problem(),
    possibleMaskers: () => extensionsWith(MASKING_HOOK, runner),
    possibleRewriters: () => extensionsWith(REWRITING_HOOK, runner),
    async settle(signal) {
      if (!HAS_AGENT_SETTLED) await waitOutOldHost(ctx, branch(), signal);
      await commandsDone();
      return !ctx.isIdle() || ctx.hasPendingMessages() ? "busy" : undefined;
    },
    isOverflow: isContextOverflow,
    callModel: (request) => callModel(modelRegistry, request),
    notify(message, level = "info") {
      quietly(() => {
        if (editor) keepLastNotice(editor.tui);
        if (isSuggesting) ctx.ui.notify(plainText(message), level);
      });
    },
    setStatus: (text) => ctx.ui.setStatus("suggester", text && oneLine(text)),
    publish(offer) {
      quietly(() => {
        if (!editor) ctx.ui.setStatus(SUGGESTIONS_CHANNEL, JSON.stringify(offer));
        pi.events.emit(SUGGESTIONS_CHANNEL, offer);
      });
    },
    repaint: () => editor?.repaint(),
  };
}
