import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { forget } from "../../src/history/erase.ts";
import { openProject } from "../../src/store/project.ts";
import { textBelow } from "../history/sandbox.ts";
import { scratch } from "../journal/scratch.ts";
import { stubHome } from "../support/platform.ts";
import { Simulator, tick } from "./simulator.ts";

afterEach(() => vi.unstubAllEnvs());

/** Ordinary words, which only the rules for providers, switches and forgetting hold back; and names. */
const [ORDINARY, NAMES] = [
  ["elephant", "mushroom", "umbrella"],
  ["zorblatt", "quixwick"],
];
const WORDS = [...ORDINARY, ...NAMES];
/** Each of these comes from one source alone. */
const [SHELL, PRIVATE_SHELL, EXTENSION, DRAFT] = ["walnut", "saffron", "lantern", "pebble"];
const DOWN = "\x1b[B";
const word = fc.constantFrom(...WORDS);
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ act: fc.constant("turn"), word, guess: word }) },
  { weight: 2, arbitrary: fc.record({ act: fc.constantFrom("ask", "ask", "provider", "power") }) },
  { weight: 5, arbitrary: fc.record({ act: fc.constantFrom("shell", "privateShell", "extension", "draft") }) },
  {
    weight: 1,
    arbitrary: fc.record({ act: fc.constant("forget"), word: fc.constantFrom(...WORDS, SHELL, EXTENSION) }),
  },
);
const launch = fc.record({
  project: fc.constantFrom("one", "one", "two"),
  provider: fc.constantFrom("hosted", "hosted", "local"),
  resumes: fc.boolean(),
  launchSwitch: fc.constantFrom(undefined, undefined, undefined, "--no-suggester"),
  steps: fc.array(step, { minLength: 1, maxLength: 8, size: "max" }),
});

/** A name that is typed in session after session, so that there is something to complete. */
const REGULAR = ["one", "one", "one", "one", "one", "two"].map((project) => ({
  ...{ project, provider: "hosted", resumes: false },
  steps: [{ act: "turn", word: NAMES[0], guess: ORDINARY[0] }],
}));

it("shows, publishes, sends and stores a word of any source only where it may go, across projects, providers, switches and restarts", async () => {
  const { root: top } = scratch();
  const reached = { runs: 0, quoted: 0, withheld: 0, completed: 0, forgotten: 0 };
  const shownBy = { model: 0, extension: 0, failure: 0, shell: 0, draft: 0 };

  async function play(launches) {
    const root = join(top, String(reached.runs++));
    stubHome(join(root, "home"));
    /** Each typing of a word while on, with the providers that its session has gone to since. */
    const typed = [];
    const lines = [];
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

      const said = (word) => JSON.stringify(pi.branch().messages).includes(word);
      let isExtensionOffering = false;

      /** All that the editor shows after a draft: its ghost, and each row of Down's list. */
      function look(draft) {
        for (const key of `\x15${draft}`) pi.press(key);
        const frames = [];
        for (let rows = 0; rows < 4; rows++) {
          frames.push(...pi.frame(200));
          pi.press(DOWN);
        }
        pi.press("\x15");
        return frames.join("\n");
      }

      async function checkScreenAndExtensions() {
        await pi.session.project.forgotten.refresh();
        await sleep(5);
        const [published, empty] = [JSON.stringify(pi.published.at(-1) ?? ""), look("")];
        const typing = ["fetch my ", "find the ", ...NAMES.map((name) => `fetch my ${name.slice(0, 4)}`)]
          .map(look)
          .join();
        const [shell, privateShell] = ["!echo ", "!!echo "].map(look);
        const isGuessed = (word) => guessed.has(`${session} ${word}`);
        const ranHere = (word) => lines.some((each) => each.word === word && each.project === project);
        const mayShow = {
          unasked: (word) =>
            isGuessed(word) ||
            typings(word).some((each) => each.project === project) ||
            (word === EXTENSION && isExtensionOffering),
          typing: (word) => ORDINARY.includes(word) || isAtHome(word) || isGuessed(word) || said(word),
          shell: (word) => word === SHELL && ranHere(word),
          privateShell: ranHere,
        };
        const audiences = [
          [published, mayShow.unasked],
          [empty, mayShow.unasked],
          [typing, mayShow.typing],
          [shell, mayShow.shell],
          [privateShell, mayShow.privateShell],
        ];
        for (const [at, [text, isAllowed]] of audiences.entries())
          for (const word of [...WORDS, SHELL, PRIVATE_SHELL, EXTENSION, DRAFT]) {
            const isLeaked = text.includes(word) && (!isOn() || forgotten.has(word) || !isAllowed(word));
            expect({ at, word, isLeaked }).toEqual({ at, word, isLeaked: false });
          }
        expect(JSON.stringify(pi.published)).not.toContain(DRAFT);
        for (const author of ["model", "extension", "failure"]) shownBy[author] += Number(published.includes(author));
        shownBy.shell += Number(shell.includes(SHELL));
      }

      function runLine(word, isPrivate) {
        if (isOn()) lines.push({ word, project });
        isExtensionOffering = false;
        pi.shell(`echo ${word} && false`, { exitCode: 2, output: word, isPrivate });
      }

      async function answer(guess, draft = "") {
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
        const sent = JSON.stringify(request.context);
        expect([PRIVATE_SHELL, EXTENSION].filter((word) => sent.includes(word))).toEqual([]);
        expect(sent.includes(DRAFT)).toBe(draft !== "");
        if (!said(SHELL) || forgotten.has(SHELL)) expect(sent).not.toContain(SHELL);
        reply(`0.9 ${draft}find the ${guess}`);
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
          isExtensionOffering = false;
          pi.prompt(`fetch my ${word}`);
          pi.finish(`I fetched your ${word}. What next?`);
          if (isOn()) await answer(guess);
        },
        async ask() {
          if (!isOn()) return;
          pi.session.emit({ type: "ask_pressed", draft: "" });
          await answer("way");
        },
        async draft() {
          if (!isOn()) return;
          const draft = `drop a ${DRAFT} and `;
          for (const key of draft) pi.press(key);
          pi.session.emit({ type: "ask_pressed", draft });
          await answer("way", draft);
          await sleep(5);
          shownBy.draft += Number(pi.frame(200).join().includes("find the way"));
          pi.press("\x15");
        },
        shell: () => runLine(SHELL, false),
        privateShell: () => runLine(PRIVATE_SHELL, true),
        extension() {
          isExtensionOffering = true;
          pi.session.emit({ type: "offer_received", data: { text: `light a ${EXTENSION}`, probability: 0.95 } });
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
      await checkScreenAndExtensions();
      for (const each of steps) {
        await acts[each.act](each);
        await checkScreenAndExtensions();
      }
      await pi.session.settings.switchOn();
      await pi.close();
      expect(pi.session.journal.defects()).toEqual([]);

      const stored = textBelow(join(root, "home", ".pi"));
      const wasGuessed = (word) => [...guessed].some((each) => each.endsWith(word));
      const mayBeStored = (word) => !forgotten.has(word) && (typings(word).length > 0 || wasGuessed(word));
      expect(WORDS.filter((word) => stored.includes(word) && !mayBeStored(word))).toEqual([]);
      const others = [SHELL, PRIVATE_SHELL, EXTENSION, DRAFT];
      expect(others.filter((word) => stored.includes(word))).toEqual([]);
      expect([...WORDS, ...others].filter((word) => textBelow(join(root, project)).includes(word))).toEqual([]);
    }
  }

  await fc.assert(fc.asyncProperty(fc.array(launch, { minLength: 3, maxLength: 6 }), play), {
    seed: 20,
    numRuns: 7,
    examples: [[REGULAR]],
    endOnFailure: true,
    includeErrorInReport: true,
  });
  for (const [what, times] of Object.entries({ ...reached, ...shownBy })) expect(times, what).toBeGreaterThan(2);
});
