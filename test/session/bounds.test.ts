import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { forget } from "../../src/history/erase.ts";
import { openProject } from "../../src/store/project.ts";
import { textBelow } from "../history/sandbox.ts";
import { scratch } from "../journal/scratch.ts";
import { Simulator, tick } from "./simulator.ts";

afterEach(() => vi.unstubAllEnvs());

/** Ordinary words, which only the rules for providers, switches and forgetting hold back; and names. */
const [ORDINARY, NAMES] = [
  ["elephant", "mushroom", "umbrella"],
  ["zorblatt", "quixwick"],
];
const WORDS = [...ORDINARY, ...NAMES];
const word = fc.constantFrom(...WORDS);
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ act: fc.constant("turn"), word, guess: word }) },
  { weight: 2, arbitrary: fc.record({ act: fc.constantFrom("ask", "ask", "provider", "power") }) },
  { weight: 1, arbitrary: fc.record({ act: fc.constant("forget"), word }) },
);
const launch = fc.record({
  project: fc.constantFrom("one", "one", "two"),
  provider: fc.constantFrom("hosted", "hosted", "local"),
  resumes: fc.boolean(),
  launchSwitch: fc.constantFrom(undefined, undefined, undefined, "--no-suggester"),
  steps: fc.array(step, { minLength: 1, maxLength: 6 }),
});

it("sends, stores and completes a word only where it may go, across projects, providers, switches and restarts", async () => {
  const { root: top } = scratch();
  const reached = { runs: 0, quoted: 0, withheld: 0, completed: 0, forgotten: 0 };

  async function play(launches) {
    const root = join(top, String(reached.runs++));
    vi.stubEnv("HOME", join(root, "home"));
    /** Each typing of a word while on, with the providers that its session has gone to since. */
    const typed = [];
    const [forgotten, guessed, sessions] = [new Set(), new Set(), {}];

    for (const [n, { project, provider, resumes, launchSwitch, steps }] of launches.entries()) {
      sessions[project] = (resumes && sessions[project]) || `s${n}`;
      const session = sessions[project];
      const pi = new Simulator(root, { project, session, launchSwitch });
      pi.model = { ...pi.model, provider };
      await pi.open();
      const isOn = () => pi.session.settings.current().enabled;
      const typings = (word) => (forgotten.has(word) ? [] : typed.filter((each) => each.word === word));
      const isAtHome = (word) => {
        const here = new Set(typings(word).flatMap((each) => (each.project === project ? each.session : [])));
        return here.has(session) || here.size > 1;
      };

      async function answer(guess) {
        await vi.waitFor(() => expect(pi.calls).toHaveLength(1), { interval: 1, timeout: 20_000 });
        const { request, reply } = pi.calls.pop();
        for (const word of WORDS) {
          const seen = typings(word).filter(
            (each) => each.project === project && each.providers.has(request.model.provider),
          );
          const isAllowed =
            (seen.length > 0 && (ORDINARY.includes(word) || isAtHome(word))) ||
            (guessed.has(`${session} ${word}`) && !forgotten.has(word));
          const isSent = JSON.stringify(request.context).includes(word);
          expect({ word, isLeaked: isSent && !isAllowed }).toEqual({ word, isLeaked: false });
          if (isSent && !seen.some((each) => each.session === session)) reached.quoted++;
          if (!isAllowed && typed.some((each) => each.word === word)) reached.withheld++;
        }
        reply(`0.9 find the ${guess}`);
        await tick();
        if (forgotten.has(guess)) expect(pi.frame().join("")).not.toContain(guess);
        guessed.add(`${session} ${guess}`);
        pi.frame();
      }

      const acts = {
        async turn({ word, guess }) {
          if (isOn()) typed.push({ word, project, session, providers: new Set() });
          for (const each of typed) if (each.session === session) each.providers.add(pi.model.provider);
          pi.session.emit({ type: "retry_requested" });
          pi.prompt(`fetch my ${word}`);
          pi.finish(`I fetched your ${word}. What next?`);
          if (isOn()) await answer(guess);
        },
        async ask() {
          if (!isOn()) return;
          pi.session.emit({ type: "ask_pressed", draft: "" });
          await answer("way");
        },
        provider() {
          pi.model = { ...pi.model, provider: pi.model.provider === "local" ? "hosted" : "local" };
          pi.session.emit({ type: "model_changed" });
        },
        power: () => (isOn() ? pi.session.settings.switchOff() : pi.session.settings.switchOn()),
        // As the program does it, with no word to the running pi.
        async forget({ word }) {
          await forget(openProject(root, { home: join(root, "home") }), "text", word, []);
          forgotten.add(word);
          reached.forgotten++;
        },
      };

      await pi.session.history.load();
      await pi.session.completion.learning;
      for (const word of isOn() ? NAMES : []) {
        const isCompleted = (pi.session.ghosts.after(`fetch my ${word.slice(0, 4)}`)?.text ?? "").startsWith(
          word.slice(4),
        );
        expect({ word, isLeaked: isCompleted && !isAtHome(word) }).toEqual({ word, isLeaked: false });
        reached.completed += Number(isCompleted);
      }
      for (const each of steps) await acts[each.act](each);
      await pi.session.settings.switchOn();
      await pi.close();
      expect(pi.session.journal.defects()).toEqual([]);

      const stored = textBelow(join(root, "home", ".pi"));
      const wasGuessed = (word) => [...guessed].some((each) => each.endsWith(word));
      const mayBeStored = (word) => !forgotten.has(word) && (typings(word).length > 0 || wasGuessed(word));
      expect(WORDS.filter((word) => stored.includes(word) && !mayBeStored(word))).toEqual([]);
      expect(WORDS.filter((word) => textBelow(join(root, project)).includes(word))).toEqual([]);
    }
  }

  await fc.assert(fc.asyncProperty(fc.array(launch, { minLength: 3, maxLength: 6 }), play), {
    seed: 20,
    numRuns: 12,
    includeErrorInReport: true,
  });
  for (const [what, times] of Object.entries(reached)) expect(times, what).toBeGreaterThan(2);
});
