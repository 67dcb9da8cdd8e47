import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { launchSwitch } from "../config/launch-switch.ts";
import { canBeFinished } from "../conversation/commands.ts";
import { type Emit, handle } from "../events.ts";
import { findCgc } from "../guidance/find-cgc.ts";
import { messageOf } from "../safety/text.ts";
import type { SessionCore } from "../session/core.ts";
import type { Session } from "../session/session.ts";
import { waitAtMost } from "../store/async.ts";
import { CommandQueue, takeUnsaid } from "./command-queue.ts";
import type { Tint } from "./editor/choices.ts";
import { type InstalledEditor, installEditor } from "./editor/install.ts";
import { delaySearchAtStart, holdSearch } from "./held-keys.ts";
import { HAS_OFF_FLAG } from "./off-flag.ts";
import { client, takeClientChoice } from "./rpc.ts";
import { RequestWatch } from "./sent-request.ts";

/** Our folders may be on a mount that has stalled. */
const CLOSE_WAIT_MS = 10_000;

/** Opens the session, and keeps the events and commands that come while it reads its files. */
export class Loader {
  /** In the terminal UI, and in RPC mode with suggestions switched on, it is the whole session. */
  core: SessionCore | undefined;
  session: Session | undefined;
  systemPrompt = "";
  /** pi keeps what is sent during a compaction, and tells its hooks only afterwards. It holds until that turn ends. */
  hasQueuedWhileOff = false;
  private readonly pi: ExtensionAPI;
  private readonly requests: RequestWatch;
  private readonly commands = new CommandQueue();
  private editor: InstalledEditor | undefined;
  private loading: Promise<void> | undefined;
  /** Why the session could not start. */
  private failure: string | undefined;
  private queue: ((core: SessionCore) => void)[] = [];
  private releaseKeys: (() => void) | undefined;
  private isClosed = false;
  private isCompacting = false;

  constructor(pi: ExtensionAPI) {
    this.pi = pi;
    this.requests = new RequestWatch(pi);
    // Only at launch. Later, this may be a session that another extension runs, which is never opened.
    if (process.stdin.isTTY && !process.stdin.isRaw) this.releaseKeys = delaySearchAtStart();
  }

  open(ctx: ExtensionContext): void {
    if (this.loading) return;
    this.editor = installEditor(ctx);
    if (this.editor) this.releaseKeys ??= delaySearchAtStart();
    else this.releaseKeys?.();
    // In print and JSON modes only the readiness gate runs, and it has nothing to do without cgc.
    if (ctx.hasUI || findCgc(process.env)) this.loading = this.load(ctx);
  }

  async loaded(): Promise<SessionCore | undefined> {
    await this.loading;
    return this.core;
  }

  isTerminal(): boolean {
    return this.editor !== undefined;
  }

  isSuggesting(): boolean {
    return this.isTerminal() || this.session !== undefined;
  }

  /** Undefined until the config has been read. Outside the terminal UI nothing is typed, so only the launch counts. */
  isOn(): boolean | undefined {
    const config = this.session?.settings.current();
    if (config) return this.commands.isBusy ? undefined : config.enabled;
    if (launchSwitch(HAS_OFF_FLAG, process.env)) return false;
    return this.editor ? undefined : true;
  }

  runCommand(args: string, ctx: ExtensionCommandContext): Promise<void> {
    const { editor, commands } = this;
    if (editor && /^\s*history\b/i.test(args) && this.session?.settings.current().completion.enabled !== false)
      holdSearch(editor.tui, Promise.all([commands.done, this.loading]));
    commands.add(args, () =>
      this.dispatch(args, ctx).catch((error: unknown) => {
        this.core?.journal.defect(error);
        return false;
      }),
    );
    return editor ? Promise.resolve() : commands.done;
  }

  /** It does not wait for the session: pi would leave its last popup open meanwhile, and Enter would take that. */
  async completeCommand(typed: string): Promise<AutocompleteItem[] | null> {
    return (await import("../commands/dispatch.ts")).completeCommand(typed, this.session);
  }

  /** Gives the session an event, now or once it has loaded. Never throws, and never waits. */
  readonly emit: Emit = (event) => this.whenLoaded((core) => core.emit(event));

  /** Another extension's, which may come in `session_start`, before we are opened. */
  offer(data: unknown): void {
    if (this.loading) this.emit({ type: "offer_received", data });
    else this.queue = [(core) => core.emit({ type: "offer_received", data })];
  }

  /** After the commands that have been typed, since one may be `off`, and before any later one. */
  whenSettled(act: (core: SessionCore) => void): void {
    if (this.commands.isBusy) void this.commands.done.then(() => this.whenLoaded(act));
    else this.whenLoaded(act);
  }

  async close(): Promise<void> {
    await this.commands.end(this.isAskingUser);
    this.isClosed = true;
    this.releaseKeys?.();
    this.requests.stop();
    this.editor?.setLayer(undefined);
    const stopping = this.loading?.then(() => this.core?.stop());
    await waitAtMost(CLOSE_WAIT_MS, stopping).catch(() => undefined);
  }

  private readonly isAskingUser = (): boolean => this.editor?.isCovered() === true;

  private whenLoaded(act: (core: SessionCore) => void): void {
    if (!this.loading || this.isClosed || this.failure) return;
    if (this.core) act(this.core);
    else this.queue.push(act);
  }

  private async dispatch(args: string, ctx: ExtensionCommandContext): Promise<boolean> {
    await this.loading;
    if (!this.editor && ctx.hasUI && takeClientChoice(args)) return this.reopen(ctx);
    const { runCommand } = await import("../commands/dispatch.ts");
    if (this.session && this.editor) return runCommand(args, ctx, this.session, () => this.commands.isEnding);
    const why =
      this.failure ?? "works in pi's terminal UI only. In RPC mode, /suggester rpc on switches suggestions on";
    ctx.ui.notify(`/suggester ${why}`, "warning");
    return false;
  }

  /** With or without suggestions, as the RPC client now wants. */
  private async reopen(ctx: ExtensionContext): Promise<true> {
    if (this.isClosed || this.failure || client.wantsSuggestions === (this.session !== undefined)) return true;
    const stopping = this.core?.stop();
    [this.core, this.session] = [undefined, undefined];
    this.loading = this.load(ctx, stopping);
    await this.loading;
    return true;
  }

  /** Never rejects. */
  private async load(ctx: ExtensionContext, after?: Promise<void>): Promise<void> {
    const { pi, editor, requests } = this;
    try {
      // Until the config has been read, an RPC session may yet turn out to want suggestions.
      if (ctx.hasUI) requests.start(ctx, this.emit);
      await after;
      const { open, GhostLayer } = await import("./open-session.ts");
      const systemPrompt = (): string => this.systemPrompt;
      const commandsDone = (): Promise<void> => this.commands.settle(this.isAskingUser);
      const { core, session } = await open({ pi, ctx, editor, requests, systemPrompt, commandsDone });
      [this.core, this.session] = [core, session];
      if (editor && session && !this.isClosed) {
        // Our commands use nothing that only a command's context has.
        const runCommand = (args: string): void => void this.runCommand(args, ctx as ExtensionCommandContext);
        const openHistory = (): void => runCommand("history");
        const tint: Tint = (colour, text) => ctx.ui.theme.fg(colour, text);
        editor.setLayer(new GhostLayer({ ...session, openHistory, runCommand, tint }));
        const on = handle({
          // pi stops reading keys well before it tells us that it is quitting.
          command_sent: ({ text }) => (this.commands.isEnding ||= text.trim() === "/quit"),
          compacting: () => (this.isCompacting = true),
          compacted: () => (this.isCompacting = false),
          draft_sent: ({ draft }) => {
            if (this.isCompacting && canBeFinished(draft))
              this.whenSettled(({ settings }) => (this.hasQueuedWhileOff ||= !settings.current().enabled));
          },
          turn_ended: () => (this.isCompacting = this.hasQueuedWhileOff = false),
        });
        core.add({ on, stop() {} });
        for (const message of takeUnsaid()) session.host.notify(message, "warning");
      }
      for (const act of this.queue.splice(0)) act(core);
    } catch (error) {
      this.failure = `could not start: ${messageOf(error)}`;
      this.queue = [];
      if (editor && !this.isClosed) ctx.ui.notify(`suggester ${this.failure}`, "warning");
    }
    this.releaseKeys?.();
  }
}
