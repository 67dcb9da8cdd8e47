import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { createQueue } from "../store/async.ts";
import { processWide } from "../store/process-wide.ts";
import { openProject, type Project } from "../store/project.ts";
import { watchFiles } from "../store/watch.ts";
import { DailySpend } from "./daily-spend.ts";
import { removeKeys, setKey } from "./edits.ts";
import { editFile, possiblePaths, type Scope, type SettingsFile } from "./files.ts";
import { ENABLED, type Key, modelKey, refusalOf, type Value } from "./keys.ts";
import { DEFAULT_VARIANT, type Layer } from "./layers.ts";
import { type LoadedFiles, loadFiles, nothingLoaded } from "./load.ts";
import { Remembered } from "./remembered.ts";
import { type Resolved, type ResolvedValue, resolve, type UntrustedValue, untrustedMessages } from "./resolve.ts";
import type { Config, Role } from "./schema.ts";

/** The user folders whose off switch is not saved. */
const unsavedOff = processWide("unsaved-off", () => new Set<string>());

/** One line for the user, outside the conversation. Made plain text on the way; never throws. */
export type Notify = (message: string, level?: "info" | "warning") => void;

interface SettingsDeps {
  project: Project;
  notify: Notify;
  /** Must not throw. */
  onChange(): void;
  /** True in the terminal UI. Otherwise the files are read once. */
  watch: boolean;
  /** What `launchSwitch` returned. */
  launchSwitch?: string;
}

/** Never rejects, and creates no file in the project. */
export function openSettings(deps: SettingsDeps): Promise<Settings> {
  return new Settings(deps).open();
}

/** The config as it stands, for a caller that does not follow changes. In the home folder, no project has a say. */
export async function readConfig(project = openProject(homedir()), notify: Notify = () => {}): Promise<Config> {
  const settings = await openSettings({ project, notify, watch: false, onChange() {} });
  await settings.stop();
  return settings.current();
}

/** The config as it applies now. Its changes apply before they resolve, and reject with a message for the user. */
export class Settings {
  readonly remembered: Remembered;
  readonly dailySpend: DailySpend;
  private readonly deps: SettingsDeps;
  /** The problems that the user has been told of, each for as long as it lasts. */
  private told: string[] = [];
  private readonly enqueue = createQueue();
  private loaded: LoadedFiles;
  private launchSwitch: string | undefined;
  private resolved: Resolved;
  private stopWatching: (() => void) | undefined;
  private phase: "opening" | "open" | "stopped" = "opening";

  constructor(deps: SettingsDeps) {
    this.deps = deps;
    this.remembered = new Remembered(deps.project);
    this.dailySpend = new DailySpend(deps.project.userFolder);
    this.loaded = nothingLoaded(deps.project);
    this.launchSwitch = deps.launchSwitch;
    this.resolved = this.resolveWith(this.variantName());
  }

  async open(): Promise<this> {
    const { project, watch } = this.deps;
    const reload = (): Promise<void> => this.reloadAfter(async () => {});
    const onChange = (): void => void reload().catch(project.userFolder.report);
    if (watch) this.stopWatching = watchFiles([...possiblePaths(project), this.remembered.path], onChange);
    await Promise.all([reload(), this.dailySpend.refresh()]);
    this.phase = "open";
    return this;
  }

  /** Never rejects. */
  async stop(): Promise<void> {
    this.phase = "stopped";
    this.stopWatching?.();
    await Promise.all([this.remembered.flush(), this.dailySpend.flush()]);
  }

  get files(): Record<Scope, SettingsFile> {
    return this.loaded.files;
  }

  /** Defaults, user, project, active variant. The same object until something changes. */
  current(): Config {
    return this.resolved.config;
  }

  variantName(): string {
    return this.loaded.variant.active;
  }

  variantNames(): string[] {
    return [...this.loaded.variant.layers.keys()];
  }

  withVariant(name: string): Config | undefined {
    return this.loaded.variant.layers.has(name) ? this.resolveWith(name).config : undefined;
  }

  /** Whether the user, not merely a cloned file, chose this role's model. */
  modelChosen(role: Role): boolean {
    return this.entry(modelKey(role)).isUsersOwn;
  }

  /** Problems in the files and untrusted values, each with its remedy. Quotes no instruction. */
  problems(): string[] {
    const { user, project, variant } = this.loaded;
    return [...user.problems, ...project.problems, ...variant.problems, ...untrustedMessages(this.resolved.untrusted)];
  }

  /** A key's present value, and where it comes from. */
  entry(key: Key): ResolvedValue {
    return this.resolved.entries.find((entry) => entry.key === key) as ResolvedValue;
  }

  /** What one file says, applied or not. */
  layer(scope: Scope, variant = this.variantName()): Layer {
    const { layers } = this.loaded[this.deps.project.isHome && scope === "project" ? "user" : scope];
    return layers.get(scope === "variant" ? variant : DEFAULT_VARIANT) ?? new Map();
  }

  /** What the project's config and these variants may do only once trusted. */
  untrusted(variants = this.variantNames()): UntrustedValue[] {
    const trustable = variants.flatMap((name) => this.resolveWith(name).untrusted).filter(({ key }) => key !== ENABLED);
    return [...new Map(trustable.map((each) => [`${each.key.name}=${each.value}`, each])).values()];
  }

  trust(values: UntrustedValue[]): Promise<void> {
    return this.reloadAfter(() => this.remembered.trust(values));
  }

  /** A value that the user sets counts as trusted. */
  set(scope: Scope, key: Key, value: Value): Promise<void> {
    return this.reloadAfter(async () => {
      const refusal = refusalOf(key, scope);
      if (refusal) throw new Error(refusal);
      // Trusted first, so that another running pi never sees the value untrusted.
      if (scope !== "user") await this.remembered.trust([{ key, value }]).catch(this.deps.project.userFolder.report);
      await editFile(this.files[scope], (text) => setKey(text, key, value, this.variantIn(scope)));
    });
  }

  /** Removes the keys whose dotted names match. False when there were none. */
  unset(scope: Scope, matches: (name: string) => boolean): Promise<boolean> {
    return this.reloadAfter(() =>
      editFile(this.files[scope], (text) => removeKeys(text, matches, this.variantIn(scope))),
    );
  }

  async editVariants(change: (text: string) => string): Promise<void> {
    await this.reloadAfter(() => editFile(this.files.variant, change));
  }

  /** What keeps this session off whatever its config says, if anything does. */
  forcedOffBy(): string | undefined {
    const { offSwitchPath } = this.loaded;
    if (unsavedOff.has(this.files.user.folder.path())) return "/suggester off, which could not be saved";
    return this.launchSwitch ?? (offSwitchPath && `"enabled": false in ${offSwitchPath}`);
  }

  /** Takes effect before the disk is touched, and lasts until pi ends even when it cannot be saved. */
  async switchOff(): Promise<void> {
    const folder = this.files.user.folder.path();
    unsavedOff.add(folder);
    this.apply(this.loaded);
    await this.set("user", ENABLED, false);
    unsavedOff.delete(folder);
    this.apply(this.loaded);
  }

  /** Ends the user's own off switches. A project's is left as it is. */
  async switchOn(): Promise<void> {
    unsavedOff.delete(this.files.user.folder.path());
    this.launchSwitch = undefined;
    this.apply(this.loaded);
    if (this.layer("user").get(ENABLED) === false) await this.set("user", ENABLED, true);
  }

  /** One at a time, so that an older reading never replaces a newer one. */
  private reloadAfter<T>(work: () => Promise<T>): Promise<T> {
    const reload = async (): Promise<void> => {
      const [loaded] = await Promise.all([loadFiles(this.deps.project, this.loaded), this.remembered.load()]);
      this.apply(loaded);
    };
    return this.enqueue(() => work().finally(reload));
  }

  private apply(loaded: LoadedFiles): void {
    if (this.phase === "stopped") return;
    const observable = (): unknown[] => [
      this.variantName(),
      ...this.resolved.entries.map((each) => [each.value, each.isUsersOwn]),
    ];
    const before = observable();
    this.loaded = loaded;
    const next = this.resolveWith(this.variantName());
    const { config } = isDeepStrictEqual(next.config, this.resolved.config) ? this.resolved : next;
    this.resolved = { ...next, config };
    // A problem that has only moved to another line is not new.
    const idOf = (problem: string): string => problem.replace(/, line \d+/, "");
    const problems = this.problems();
    for (const problem of problems) if (!this.told.includes(idOf(problem))) this.deps.notify(problem, "warning");
    this.told = problems.map(idOf);
    if (this.phase === "open" && !isDeepStrictEqual(before, observable())) this.deps.onChange();
  }

  private variantIn(scope: Scope): string | undefined {
    return scope === "variant" ? this.variantName() : undefined;
  }

  private resolveWith(variant: string): Resolved {
    return resolve({
      user: this.layer("user"),
      project: this.deps.project.isHome ? new Map() : this.layer("project"),
      variant: this.layer("variant", variant),
      isForcedOff: this.forcedOffBy() !== undefined,
      isTrusted: (key, value) => this.deps.project.isHome || this.remembered.isTrusted(key, value),
    });
  }
}
