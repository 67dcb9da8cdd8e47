import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Simulator, tick } from "../../test/session/simulator.ts";

export async function openSimulator(config = {}) {
  const root = mkdtempSync(join(tmpdir(), "bench-"));
  mkdirSync(join(root, "home/.pi/suggester"), { recursive: true });
  writeFileSync(
    join(root, "home/.pi/suggester/config.json"),
    JSON.stringify({ budget: { sessionUsd: 1000, dailyUsd: 1000 }, ...config }),
  );
  const pi = new Simulator(root);
  await pi.open();
  return { pi, root };
}

/** Turns with three candidates each. One ghost in three is accepted, and the others are typed over. */
export async function playTurns(pi, from, to) {
  for (let n = from; n < to; n++) {
    pi.frame();
    pi.press(n % 3 === 0 ? "\x1b[C" : "x");
    pi.frame();
    const draft = pi.editor.getText();
    pi.editor = pi.newEditor();
    pi.prompt(
      draft.length > 1
        ? draft
        : `now look at case ${n % 200} of the parser, and keep the old behaviour for empty input`,
    );
    pi.finish(`Case ${n % 200} is handled, and the tests pass. Shall I commit?`);
    while (pi.calls.length === 0) await tick();
    pi.calls
      .pop()
      .reply("0.5 yes, commit it with a short message\n0.2 run the whole test suite first\n0.1 show me the diff");
    await tick();
    // pi's own session would grow, and is not what is being measured.
    pi.entries.delete((pi.serial - 40).toString(16).padStart(8, "0"));
    pi.entries.delete((pi.serial - 41).toString(16).padStart(8, "0"));
    if (n % 20 === 0) await Promise.all([pi.session.journal.flush(), pi.session.suggestion.flush()]);
  }
}
