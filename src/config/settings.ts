import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Project } from "../store/project.ts";
import { removeKeys, removeVariantKeys, setKey, setVariantKey } from "./edits.ts";
import { editFile, filesOf, type Scope, type SettingsFile } from "./files.ts";
import { type Key, keyNamed, modelKey, type Value } from "./keys.ts";
import type { Layer } from "./layers.ts";
import { confirmation, MEMORY_FILE, type Memory, remember } from "./memory.ts";
import type { Role } from "./model-call.ts";
import type { Notify } from "./notices.ts";
import { Announcer, describeHeld, problemsOf } from "./notices.ts";
import { type Entry, type Held, isGuarded, type Resolved, resolve } from "./resolve.ts";
import type { Config } from "./schema.ts";
import { emptySnapshot, type Snapshot, takeSnapshot } from "./snapshot.ts";

// Polling, unlike fs.watch, follows a file whose folder does not exist yet, an editor's rename and a link.
const POLL_MS = 200;

export interface Settings {
  /** Defaults, user, project, active variant. The same object until something changes. */
  current(): Config;
  variantName(): string;
  withVariant(name: string): Config | undefined;
  variantNames(): string[];
  /** Whether the user, not merely a cloned file, chose this role's model. */
  modelChosen(role: Role): boolean;
  /** Faults and held-back values, each with its remedy. Holds no instruction text. */
  problems(): string[];
  stop(): void;

  readonly files: Record<Scope, SettingsFile>;
  /** A key's present value, and where it comes from. */
  entry(key: Key): Entry;
  /** What one file says, applied or not. `variant` defaults to the active one. */
  layer(scope: Scope, variant?: string): Layer;
  /** What the project's config and any of its variants may do only once confirmed. */
  unconfirmed(): Held[];

  /* The changes below apply before they resolve, and reject with a message for the user. */
  confirm(values: Pick<Held, "key" | "value">[]): Promise<void>;
  /** A value that the user sets counts as confirmed. */
  set(scope: Scope, key: Key, value: Value): Promise<void>;
  /** Removes the keys whose dotted names match. False when there were none. */
  unset(scope: Scope, matches: (name: string) => boolean): Promise<boolean>;
  editVariants(change: (text: string) => string): Promise<void>;
  /** Holds this session off, whatever the files say: for when the off switch is not saved yet, or cannot be. */
  forceOff(isOff: boolean): void;
}

export interface SettingsDeps {
  project: Project;
  notify: Notify;
  /** Must not throw. Not called when only the session's provider has changed. */
  onChange(): void;
  /** On in the terminal UI. Off, files are read once, and no notice is recorded as seen. */
  watch: boolean;
  sessionProvider(): string | undefined;
}

/** Never rejects, and creates no file in the project. */
export async function openSettings(deps: SettingsDeps): Promise<Settings> {
  const settings = new LiveSettings(deps);
  await settings.open();
  return settings;
}

class LiveSettings implements Settings {
  readonly files: Record<Scope, SettingsFile>;
  private readonly deps: SettingsDeps;
  private snapshot: Snapshot = emptySnapshot();
  private provider: string | undefined;
  private isForcedOff = false;
  private resolved: Resolved;
  private phase: "opening" | "open" | "stopped" = "opening";
  private readonly announcer: Announcer;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(deps: SettingsDeps) {
    this.deps = deps;
    this.files = filesOf(deps.project);
    this.announcer = new Announcer(deps.notify);
    this.resolved = this.resolveWith(this.variantName());
  }

  async open(): Promise<void> {
    for (const path of this.watchedPaths())
      watchFile(path, { interval: POLL_MS, persistent: false }, this.onFileChange);
    await this.inTurn(async () => {});
    this.phase = "open";
  }

  stop(): void {
    this.phase = "stopped";
    for (const path of this.watchedPaths()) unwatchFile(path, this.onFileChange);
  }

  current(): Config {
    return this.fresh().config;
  }

  variantName(): string {
    return this.snapshot.variants.active;
  }

  variantNames(): string[] {
    return [...this.snapshot.variants.layers.keys()];
  }

  withVariant(name: string): Config | undefined {
    this.fresh();
    return this.snapshot.variants.layers.has(name) ? this.resolveWith(name).config : undefined;
  }

  modelChosen(role: Role): boolean {
    return this.entry(modelKey(role)).isUsersOwn;
  }

  problems(): string[] {
    const { held } = this.fresh();
    return problemsOf(this.snapshot, held);
  }

  entry(key: Key): Entry {
    return this.fresh().entries.find((entry) => entry.key === key) as Entry;
  }

  layer(scope: Scope, variant = this.variantName()): Layer {
    if (scope === "variant") return this.snapshot.variants.layers.get(variant) ?? new Map();
    return this.snapshot[this.deps.project.isHome ? "user" : scope].layer;
  }

  unconfirmed(): Held[] {
    this.fresh();
    const held = this.variantNames().flatMap((name) => this.resolveWith(name).held);
    return [
      ...new Map(held.filter((each) => each.reason !== "off").map((each) => [describeHeld(each), each])).values(),
    ];
  }

  confirm(values: Pick<Held, "key" | "value">[]): Promise<void> {
    const confirmed = values.map(({ key, value }) => confirmation(key, value));
    return this.inTurn(() => remember(this.deps.project, { confirmed }));
  }

  set(scope: Scope, key: Key, value: Value): Promise<void> {
    return this.inTurn(async () => {
      const change = (text: string): string =>
        scope === "variant" ? setVariantKey(text, this.variantName(), key, value) : setKey(text, key, value);
      // Confirmed first, so that another running pi never sees the value unconfirmed.
      if (scope !== "user" && isGuarded(key)) await this.tryToRemember({ confirmed: [confirmation(key, value)] });
      await editFile(this.files[scope], change);
    });
  }

  unset(scope: Scope, matches: (name: string) => boolean): Promise<boolean> {
    const change = (text: string): string =>
      scope === "variant" ? removeVariantKeys(text, this.variantName(), matches) : removeKeys(text, matches);
    return this.inTurn(() => editFile(this.files[scope], change));
  }

  async editVariants(change: (text: string) => string): Promise<void> {
    await this.inTurn(() => editFile(this.files.variant, change));
  }

  forceOff(isOff: boolean): void {
    this.isForcedOff = isOff;
    this.apply(this.snapshot);
  }

  private readonly onFileChange = (): void => {
    this.inTurn(async () => {}).catch((error: unknown) => this.deps.project.folder.report(error));
  };

  private watchedPaths(): Set<string> {
    const paths = Object.values(this.files).map((file) => file.folder.path(file.name));
    return new Set(this.deps.watch ? [...paths, this.deps.project.userFolder.path(MEMORY_FILE)] : []);
  }

  /** Runs `work`, then reads the files again. One at a time, so that an older reading never replaces a newer one. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.queue.then(work).finally(async () => {
      this.apply(await takeSnapshot(this.deps.project, this.snapshot));
      const told = this.phase === "stopped" ? [] : this.announcer.remarks(this.snapshot);
      if (told.length > 0 && this.deps.watch) await this.tryToRemember({ told });
    });
    this.queue = turn.catch(() => {});
    return turn;
  }

  private apply(snapshot: Snapshot): void {
    if (this.phase === "stopped") return;
    const outward = (): unknown[] => [
      this.variantName(),
      ...this.resolved.entries.map((each) => [each.value, each.isUsersOwn]),
    ];
    const before = outward();
    this.snapshot = snapshot;
    this.update();
    if (this.phase === "open" && !isDeepStrictEqual(before, outward())) this.deps.onChange();
  }

  /** What is held back depends on the session's provider, which changes without a word to us. */
  private fresh(): Resolved {
    if (this.phase === "open" && this.askProvider() !== this.provider) this.update();
    return this.resolved;
  }

  private askProvider(): string | undefined {
    try {
      return this.deps.sessionProvider();
    } catch {
      // pi's context throws once it has moved on to another session.
      return this.provider;
    }
  }

  private update(): void {
    this.provider = this.askProvider();
    const next = this.resolveWith(this.variantName());
    const { config } = isDeepStrictEqual(next.config, this.resolved.config) ? this.resolved : next;
    this.resolved = { ...next, config };
    // With no provider yet, every model would look foreign.
    const held = next.held.filter(({ reason }) => reason !== "provider" || this.provider !== undefined);
    this.announcer.problems(this.snapshot, held);
  }

  private resolveWith(variant: string): Resolved {
    const { user, project, memory } = this.snapshot;
    return resolve({
      user: this.isForcedOff ? new Map([...user.layer, [keyNamed("enabled"), false]]) : user.layer,
      project: project.layer,
      variant: this.layer("variant", variant),
      sessionProvider: this.provider,
      isConfirmed: (key, value) => this.deps.project.isHome || memory.confirmed.includes(confirmation(key, value)),
    });
  }

  private tryToRemember(more: Partial<Memory>): Promise<void> {
    const { project } = this.deps;
    return remember(project, more).catch((error: unknown) => project.userFolder.report(error));
  }
}
