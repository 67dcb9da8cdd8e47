import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { openSettings } from "../../src/config/settings.ts";
import { openProject } from "../../src/store/project.ts";

export const golden = (name) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url), "utf8");

export const sessionWith = (settings) => ({ settings, emit: vi.fn() });

/** A home and a repository. `user`, `project`, `variants` and `remembered` name their files. */
export function place(files = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "suggester-config-")));
  onTestFinished(() => rm(base, { recursive: true, force: true, maxRetries: 5 }));
  const home = join(base, "home");
  const root = join(base, "repo");
  mkdirSync(home);
  mkdirSync(join(root, ".git"), { recursive: true });
  const paths = {
    user: join(home, ".pi/suggester/config.json"),
    remembered: join(home, ".pi/suggester/remembered.json"),
    project: join(root, ".pi/suggester/config.json"),
    variants: join(root, ".pi/suggester/variants.json"),
  };
  const write = (name, content) => {
    const path = paths[name] ?? join(base, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const open = async ({ cwd = root, watch = false, launchSwitch } = {}) => {
    const seen = { notices: [], storageErrors: [], changes: 0 };
    const settings = await openSettings({
      project: openProject(cwd, { home, onError: (error) => seen.storageErrors.push(error) }),
      notify: (message) => seen.notices.push(message),
      onChange: () => seen.changes++,
      watch,
      launchSwitch,
    });
    onTestFinished(() => settings.stop());
    return Object.assign(seen, { settings });
  };
  const read = (name) => (existsSync(paths[name]) ? readFileSync(paths[name], "utf8") : undefined);
  return { base, home, root, paths, write, read, open };
}
