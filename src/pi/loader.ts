import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { launchSwitch } from "../config/launch-switch.ts";
import type { Emit } from "../events.ts";
import { findCgc } from "../guidance/find-cgc.ts";
import { messageOf } from "../safety/text.ts";
import type { SessionCore } from "../session/core.ts";
import type { Session } from "../session/session.ts";
import { waitAtMost } from "../store/async.ts";
import type { Tint } from "./editor/choices.ts";
import { type InstalledEditor, installEditor } from "./editor/install.ts";
import { HeldKeys } from "./held-keys.ts";
import { clientChoice, takeClientChoice } from "./rpc.ts";
import { RequestWatch } from "./sent-request.ts";

/** pi paints its first frame before we load anything heavy. */
const AFTER_FIRST_FRAME_MS = 60;
/** How long loading pauses for a prompt that is on its way to the provider. */
const PAUSE_FOR_PROMPT_MS = 1000;
const COMMAND_GRACE_MS = 1500;
/** Our folders may be on a mount that has stalled. */
const STOP_WAIT_MS = 10_000;

/** The little that exists from the start: the editor, and a queue for events until the session has loaded. */
export class Loader {
  /** In the terminal UI, and in RPC mode with suggestions switched on, it is the whole session. */
  core: SessionCore | undefined;
  session: Session | undefined;
  private editor: InstalledEditor | undefined;
  systemPrompt = "";
  /** Why the session could not start. */
  private failure: unknown;
  private readonly pi: ExtensionAPI;
  private loading: Promise<void> | undefined;
  private dispatch: ReturnType<Loader["commands"]> | undefined;
  private hasCommands = false;
  private running = Promise.resolve();
  private pendingCommands = 0;
  private queue: ((core: SessionCore) => void)[] = [];
  private readonly requests: RequestWatch;
  private isClosed = false;
  private readonly preloaded = new Set<string>();
  private pausedUntil = 0;
  private isWaitedFor = false;
  private readonly heldKeys = new HeldKeys();

  constructor(pi: ExtensionAPI) {
    this.pi = pi;
    this.requests = new RequestWatch(pi);
    // Only at launch. Later, this may be a session that another extension runs, which is never opened.
    if (process.stdin.isTTY && !process.stdin.isRaw) this.watchKeys();
  }

  open(ctx: ExtensionContext): void {
    if (this.loading) return;
    this.editor = installEditor(ctx);
    if (this.editor) this.watchKeys();
    else this.heldKeys.loaded();
    // In print and JSON modes only the readiness gate runs, and it has nothing to do without cgc.
    if (ctx.hasUI || findCgc(process.env)) this.startLoading(ctx);
  }

  private startLoading(ctx: ExtensionContext, after?: Promise<void>): void {
    // Until the config has been read, an RPC session may yet turn out to want suggestions.
    if (ctx.hasUI) this.requests.start(ctx, this.emit);
    this.loading = Promise.resolve(after)
      .then(() => this.load(ctx))
      .catch((error: unknown) => {
        this.failure = error;
        this.queue = [];
        this.heldKeys.loaded();
        if (this.editor && !this.isClosed)
          ctx.ui.notify(`suggester could not start: ${String(error).split("\n")[0]}`, "warning");
      })
      .catch(() => undefined);
  }

  async loaded(): Promise<SessionCore | undefined> {
    this.isWaitedFor = true;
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
    if (config) return this.pendingCommands > 0 ? undefined : config.enabled;
    if (launchSwitch(this.pi.getFlag("no-suggester") === true, process.env)) return false;
    return this.editor ? undefined : true;
  }

  promptLeaving(): void {
    this.pausedUntil = Date.now() + PAUSE_FOR_PROMPT_MS;
  }

  promptAnswered(): void {
    this.pausedUntil = 0;
  }

  /**
   * Runs commands in order, without holding pi's handler: pi 0.73 drops a prompt that is sent while one is open.
   */
  runCommand(args: string, ctx: ExtensionCommandContext): Promise<void> {
    if (this.editor && /^\s*history\b/i.test(args) && this.session?.settings.current().completion.enabled !== false) {
      const opening = this.running.then(() => this.commands()).catch(() => undefined);
      this.heldKeys.hold(this.editor.tui, opening, { isSearch: true });
    }
    this.pendingCommands++;
    this.running = this.running
      .then(() => (this.isClosed ? undefined : this.dispatchCommand(args, ctx)))
      .catch((error: unknown) => this.core?.journal.defect(error))
      .finally(() => this.pendingCommands--);
    return this.editor ? Promise.resolve() : this.running;
  }

  async completeCommand(typed: string): Promise<AutocompleteItem[] | null> {
    // pi leaves its last popup open while it waits for us. Enter would take that, and send the garbled draft as a prompt.
    if (!this.hasCommands) this.editor?.closePopup();
    const { completeCommand } = await this.commands();
    this.hasCommands = true;
    return completeCommand(typed, this.session);
  }

  /** After the session's own modules: pi's loader hands out half-made modules to two imports at once. */
  private commands(): Promise<typeof import("../commands/dispatch.ts")> {
    this.dispatch ??= this.loaded()
      .then(() => this.preload("../commands/dispatch.ts"))
      .then(() => import("../commands/dispatch.ts"));
    return this.dispatch;
  }

  private async dispatchCommand(args: string, ctx: ExtensionCommandContext): Promise<void> {
    if (!this.editor && ctx.hasUI && takeClientChoice(args)) return this.reopen(ctx);
    const { runCommand } = await this.commands();
    if (this.session && this.editor) return runCommand(args, ctx, this.session);
    const why = this.failure
      ? `could not start: ${messageOf(this.failure)}`
      : "works in pi's terminal UI only. In RPC mode, /suggester rpc on switches suggestions on";
    ctx.ui.notify(`/suggester ${why}`, "warning");
  }

  /** With or without suggestions, as the RPC client now wants. */
  private async reopen(ctx: ExtensionContext): Promise<void> {
    await this.loaded();
    if (this.isClosed || this.failure || clientChoice() === (this.session !== undefined)) return;
    const stopping = this.core?.stop();
    [this.core, this.session] = [undefined, undefined];
    this.startLoading(ctx, stopping);
    await this.loading;
  }

  /** Lets a command that was already typed, such as `off`, take effect. One that holds a screen open is not waited out. */
  private async commandsDone(): Promise<void> {
    if (this.pendingCommands === 0) return;
    await this.dispatch?.catch(() => undefined);
    await waitAtMost(COMMAND_GRACE_MS, this.running);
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
    if (this.pendingCommands === 0) this.whenLoaded(act);
    else void this.running.then(() => this.whenLoaded(act));
  }

  private whenLoaded(act: (core: SessionCore) => void): void {
    if (!this.loading || this.isClosed || this.failure) return;
    if (this.core) act(this.core);
    else this.queue.push(act);
  }

  async close(): Promise<void> {
    // `/suggester off` followed at once by `/quit` must still be saved.
    await waitAtMost(COMMAND_GRACE_MS, this.running);
    this.isClosed = true;
    this.heldKeys.loaded();
    this.requests.stop();
    this.editor?.setLayer(undefined);
    // pi 1.x shares our modules with the next session, whose imports must not overlap these.
    const stopping = Promise.allSettled([this.loading, this.dispatch]).then(() => this.core?.stop());
    await waitAtMost(STOP_WAIT_MS, stopping).catch(() => undefined);
  }

  private watchKeys(): void {
    this.heldKeys.watch(() => this.isOn() === false);
  }

  private async load(ctx: ExtensionContext): Promise<void> {
    const { pi, editor, requests } = this;
    if (ctx.hasUI) {
      await sleep(AFTER_FIRST_FRAME_MS);
      await this.preload("./pi-host.ts");
    }
    if (editor) for (const file of ["./editor/ghost-layer.ts", "../session/session.ts"]) await this.preload(file);
    const { createHost } = await import("./pi-host.ts");
    const isSuggesting = editor !== undefined || (ctx.hasUI && (clientChoice() ?? (await this.isRpcConfigured())));
    if (this.isClosed) return;
    const systemPrompt = (): string => this.systemPrompt;
    const host = createHost({
      pi,
      ctx,
      editor,
      requests,
      isSuggesting,
      systemPrompt,
      commandsDone: () => this.commandsDone(),
    });
    if (!isSuggesting) this.requests.stop();
    const session = isSuggesting ? await (await import("../session/session.ts")).openSession(host) : undefined;
    const core = session ?? (await (await import("../session/core.ts")).openCore(host, { watch: false }));
    const layer = editor && (await import("./editor/ghost-layer.ts"));
    if (this.isClosed) return core.stop();
    [this.core, this.session] = [core, session];
    this.heldKeys.loaded();
    if (layer && session) {
      // Our commands use nothing that only a command's context has.
      const openHistory = (): void => void this.runCommand("history", ctx as ExtensionCommandContext);
      const tint: Tint = (colour, text) => ctx.ui.theme.fg(colour, text);
      editor.setLayer(new layer.GhostLayer({ ...session, openHistory, tint }));
    }
    for (const act of this.queue.splice(0)) act(core);
  }

  private async isRpcConfigured(): Promise<boolean> {
    await this.preload("../config/settings.ts");
    const { readConfig } = await import("../config/settings.ts");
    return (await readConfig()).suggestion.rpc;
  }

  private async preload(file: string): Promise<void> {
    await this.pause();
    const { preload } = await import("./preload.ts");
    await preload(new URL(file, import.meta.url), () => this.pause(), this.preloaded);
  }

  private async pause(): Promise<void> {
    await nextTurn();
    while (Date.now() < this.pausedUntil && !this.isWaitedFor && !this.isClosed) await sleep(10);
    if (this.isClosed) throw new Error("the session has ended");
  }
}
