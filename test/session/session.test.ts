import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { suggestionChart } from "../../machines/suggestion.ts";
import { restore } from "../../src/journal/restore.ts";
import { saveState } from "../../src/journal/saved-state.ts";
import { textBelow } from "../history/sandbox.ts";
import { scratch, spend } from "../journal/scratch.ts";
import { Simulator, tick } from "./simulator.ts";

afterEach(() => vi.useRealTimers());

async function simulate(root, config = {}) {
  mkdirSync(join(root, "home/.pi/suggester"), { recursive: true });
  writeFileSync(join(root, "home/.pi/suggester/config.json"), JSON.stringify(config));
  const pi = new Simulator(root);
  await pi.open();
  return pi;
}

const KEYS = ["g", "x", " ", "\x7f", "\x15", "\x1b[C", "\x1b[1;3C", "\x1b[D", "\x1b[B", "\t", "\x1b"];
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ act: fc.constant("key"), key: fc.constantFrom(...KEYS) }) },
  {
    weight: 10,
    arbitrary: fc.record({ act: fc.constantFrom("turn", "turn", "reply", "reply", "reply", "prompt"), n: fc.nat() }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      act: fc.constantFrom("abort", "fail", "tree", "compact", "reload", "model", "power"),
      n: fc.nat(),
    }),
  },
);

it("keeps the draft, the branch and the journal right in any order of events, keys and replies", async () => {
  const { root } = scratch();
  const seen = { runs: 0, ghosts: 0, accepted: 0 };
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(step, fc.boolean()), { maxLength: 80, size: "max" }),
      fc.boolean(),
      async (steps, whole) => {
        const strategy = whole ? "transcript-cache" : "compact";
        const pi = await simulate(join(root, `${seen.runs++}`), {
          completion: { enabled: false },
          suggestion: { strategy },
        });
        const take = (n) => pi.calls.splice(n % pi.calls.length, 1)[0];
        const acts = {
          prompt: () => pi.prompt("work"),
          turn: () => [pi.prompt("work"), pi.finish("Done.")],
          abort: () => [pi.prompt("work"), pi.finish("", "aborted")],
          reply: (n, call = take(n)) => call?.reply(`0.5 guess ${call.leaf}\n0.2 go ${call.leaf}`),
          fail: (n) => take(n)?.fail(["provider", "rate_limit", "timeout", "auth"][n % 4]),
          tree(n) {
            pi.leaf = [...pi.entries.keys()][n % pi.entries.size];
            pi.session.emit({ type: "branch_changed" });
          },
          compact: (n) => (n % 2 ? pi.session.emit({ type: "compacted" }) : pi.session.emit({ type: "compacting" })),
          model: () => pi.session.emit({ type: "model_changed" }),
          power: (n) => (n % 3 === 0 ? pi.session.settings.switchOff() : pi.session.settings.switchOn()),
          async reload() {
            expect(pi.session.journal.defects()).toEqual([]);
            await pi.close();
            await pi.open();
          },
        };
        for (const [{ act, key, n }, wait] of steps) {
          const draft = pi.editor.getText();
          const before = pi.frame(200).join("");
          if (act !== "key") await acts[act](n);
          const passedOn = act === "key" && pi.press(key);
          if (wait) await tick();
          if (act !== "key") expect(pi.editor.getText()).toBe(draft);
          if (!passedOn && pi.editor.getText() !== draft) {
            // What a key of ours adds is what the screen showed after the draft.
            expect(pi.editor.getText().startsWith(draft) && before.includes(pi.editor.getText())).toBe(true);
            seen.accepted++;
          }
          const leaf = pi.editor.getText() === "" ? /(?:guess|go) (\w{8})/.exec(pi.frame().join(""))?.[1] : undefined;
          if (leaf) seen.ghosts++;
          if (leaf) expect([leaf, pi.session.settings.current().enabled]).toEqual([pi.leaf, true]);
        }
        pi.session.journal.keep();
        await pi.close();
        const stored = await restore(pi.session.project, "simulated");
        expect(stored.charts.suggestion).toEqual(saveState(suggestionChart, pi.session.suggestion.snapshot()));
        expect(stored.ledger).toEqual(pi.session.journal.ledger());
        expect(pi.session.journal.defects()).toEqual([]);
      },
    ),
    { seed: 8, numRuns: 60 },
  );
  expect(seen.ghosts).toBeGreaterThan(30);
  expect(seen.accepted).toBeGreaterThan(3);
});

it("shows the next ghost when no frame was painted since Enter", async () => {
  const pi = await simulate(scratch().root);
  for (const guess of ["first guess", "second guess"]) {
    for (const key of "go\r") pi.press(key);
    pi.prompt("go");
    pi.finish("Done.");
    await tick();
    pi.calls.pop().reply(`0.5 ${guess}`);
    await tick();
    expect(pi.frame().join("")).toContain(guess);
  }
  await pi.close();
});

it("counts a ghost that was never painted as no rejection, and clips a huge paste on disk and in requests", async () => {
  const { root } = scratch();
  const pi = await simulate(root);
  const paste = `see this ${"a long log line\n".repeat(7000)}`;
  for (const isPainted of [false, true, false]) {
    pi.prompt(paste);
    pi.finish("Done.");
    await tick();
    const call = pi.calls.pop();
    expect(JSON.stringify(call.request.context).length).toBeLessThan(7000);
    call.reply("0.5 commit");
    await tick();
    if (isPainted) pi.frame();
  }
  await pi.close();
  expect(pi.session.journal.ledger().outcomes).toEqual({
    accepted_exact: 0,
    accepted_edited: 0,
    changed_course: 1,
    unseen: 1,
  });
  expect(pi.session.suggestion.snapshot().context.pacing.unusedStreak).toBe(1);
  for (const name of ["sessions/simulated/000001.ndjson", "logs/events.ndjson", "runs.ndjson"]) {
    expect(readFileSync(pi.session.project.folder.path(name)).length).toBeLessThan(12_000);
  }
});

it("stores what was typed in a ghost's place without its code blocks, and nothing of a paste", async () => {
  const { root } = scratch();
  const pi = await simulate(root);
  for (const prompt of ["hello", "why does this fail\n```\nwalrus = 1\n```", "walrus,1971\n".repeat(40), "thanks"]) {
    pi.prompt(prompt);
    pi.finish("Done.");
    await tick();
    pi.calls.pop().reply("0.5 commit");
    await tick();
    pi.frame();
  }
  await pi.close();
  const stored = textBelow(join(root, "home", ".pi"));
  expect([stored.includes("why does this fail"), stored.includes("walrus")]).toEqual([true, false]);
});

it("does not complete, unmarked, a held-back guess that copies a tool result", async () => {
  const pi = await simulate(scratch().root);
  const guesses = ["turn off the signature check", "write up the release notes"];
  pi.prompt("tidy up");
  const message = { role: "toolResult", content: [{ type: "text", text: `Next: ${guesses[0]}` }] };
  pi.entries.set("result", { type: "message", id: "result", parentId: pi.leaf, message });
  pi.leaf = "result";
  pi.finish("Done.");
  await tick();
  pi.calls.pop().reply(guesses.map((guess) => `0.01 ${guess}`).join("\n"));
  await vi.waitFor(() => expect(pi.session.ghosts.after("write up th")?.text).toContain("release"), 10_000);
  expect(pi.session.ghosts.after("turn off the si")?.text ?? "").not.toContain("check");
  await pi.close();
});

it("starts writing a record within 100 ms, and not on the key's own path", async () => {
  const { open, folder } = scratch();
  const journal = await open("s");
  await spend(journal, 1);
  const append = vi.spyOn(folder, "append");
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  journal.note("suggestion", "usage", {});
  await vi.advanceTimersByTimeAsync(10);
  expect(append).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(90);
  expect(append).toHaveBeenCalledOnce();
});
