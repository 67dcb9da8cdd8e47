import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mapText } from "../../src/conversation/messages.ts";
import { openProject } from "../../src/store/project.ts";
import { conversation, round } from "./measure.ts";

const TURNS = 600;

/** The processor time that one turn spends on taking forgotten text out of a long conversation. */
export async function run() {
  const rows = [];
  for (const count of [1, 10, 100, 1000]) {
    const root = mkdtempSync(join(tmpdir(), "forgetting-"));
    const { forgotten } = openProject(root, { home: root, onError: console.error });
    // Each of 40 lengths is another pass over a new text.
    const texts = Array.from({ length: count }, (_, n) => `client ${n} ${"z".repeat(n % 40)}`);
    await forgotten.add(texts.map((text) => ({ kind: "text", text })));
    const messages = conversation(TURNS * 500).flatMap((pair) => pair.map((content) => ({ role: "user", content })));
    const turnMs = () => {
      const before = process.cpuUsage();
      for (const message of messages) mapText(message, (text) => forgotten.mask(text));
      const { user, system } = process.cpuUsage(before);
      return round((user + system) / 1000);
    };
    rows.push({ "forgotten texts": count, "first turn, ms": turnMs(), "next turn, ms": turnMs() });
    rmSync(root, { recursive: true });
  }
  console.log(`A session of ${TURNS} turns`);
  console.table(rows);
}
