// Run as a process of its own: sets every other key, starting when its twin is ready too.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { KEYS } from "../../src/config/keys.ts";
import { openSettings } from "../../src/config/settings.ts";
import { openProject } from "../../src/store/project.ts";

const [root, home, half] = process.argv.slice(2);
const project = openProject(root, { home });
const settings = await openSettings({
  project,
  notify() {},
  onChange() {},
  watch: false,
});
writeFileSync(join(home, half), "");
while (!existsSync(join(home, String(1 - Number(half))))) await setTimeout(5);
for (const key of KEYS.filter((_, index) => index % 2 === Number(half))) await settings.set("user", key, key.initial);
