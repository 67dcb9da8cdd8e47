import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { COMMON_PHRASES } from "../../src/completion/predictor/prior-phrases.ts";
import { round } from "./measure.ts";

const HEAP_MB = 60;
const JITI = fileURLToPath(new URL("../../node_modules/jiti/lib/jiti-cli.mjs", import.meta.url));
const START = fileURLToPath(new URL("./history-start.ts", import.meta.url));
const PHRASES = COMMON_PHRASES.trim().split(/[|\n]/);

let state = 5;
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}
const letters = (number) =>
  Math.floor(number)
    .toString(26)
    .replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
const times = (count, make, separator) => Array.from({ length: count }, make).join(separator);
/** Everyday phrases, with a long tail of made-up names. */
const prose = (clauses) =>
  times(
    clauses,
    () =>
      `${PHRASES[Math.floor(random() * PHRASES.length)]} ${letters(Math.floor(60_000 ** random()) * 7919 + 20_000)}`,
    ", ",
  );

/** `exchange` gives a prompt, a reply, and the size of a tool result between them. */
const CASES = {
  "20,000 sessions in 2,000 folders": {
    sessions: 20_000,
    folders: 2000,
    turns: 4,
    exchange: (turn) => [prose(1 + turn), prose(50), 0],
  },
  "1 GB of tool output": {
    sessions: 600,
    folders: 6,
    turns: 50,
    exchange: (turn) => [prose(1 + (turn % 5)), prose(30), random() < 2e-4 ? 20e6 : 30_000],
  },
  "one session of 100 KB replies": {
    sessions: 1,
    folders: 1,
    turns: 5000,
    exchange: () => [prose(2), prose(40).repeat(110), 0],
  },
  "no word twice": {
    sessions: 100,
    folders: 2,
    turns: 200,
    exchange: () => [
      times(22, () => times(6, () => `Q${letters(random() * 2e8)}`, ""), " "),
      times(300, () => letters(random() * 4e5), " "),
      0,
    ],
  },
  "long Chinese prompts": {
    sessions: 100,
    folders: 2,
    turns: 200,
    exchange: () => [900, 1500].map((length) => times(length, () => String.fromCharCode(0x4e00 + random() * 6000), "")),
  },
};

function writeSessions(home, { sessions, folders, turns, exchange }) {
  let [time, path] = [1e12, ""];
  const line = (role, text) =>
    `${JSON.stringify({ type: "message", timestamp: new Date(++time).toISOString(), message: { role, content: [{ type: "text", text }] } })}\n`;
  for (let n = 0; n < sessions; n++) {
    path = join(home, "sessions", `p${n % folders}`, `${n}.jsonl`);
    mkdirSync(dirname(path), { recursive: true });
    let text = `${JSON.stringify({ type: "session", version: 3, id: `${n}`, cwd: join(home, `p${n % folders}`) })}\n`;
    for (let turn = 0; turn < turns; turn++) {
      const [prompt, reply, output = 0] = exchange(turn);
      text += line("user", prompt) + line("toolResult", "x".repeat(output)) + line("assistant", reply);
      if (text.length < 1e7 && turn < turns - 1) continue;
      appendFileSync(path, text);
      text = "";
    }
    time += 60_000;
    utimesSync(path, time / 1000, time / 1000);
  }
  return () => appendFileSync(path, line("user", prose(2)));
}

/** Node ends the process if the heap outgrows the cap at any moment. */
function start(home, capMb) {
  const args = ["--expose-gc", `--max-old-space-size=${Math.round(capMb)}`, JITI, START, home];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

function inHome(work) {
  const home = mkdtempSync(join(tmpdir(), "bench-history-"));
  try {
    return work(home);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

export async function run(only = process.env.BENCH_CASE ?? "") {
  // The first start compiles the source.
  const { baseMb } = inHome((home) => start(home, 1000) && start(home, 1000));
  const rows = {};
  for (const [name, shape] of Object.entries(CASES).filter(([name]) => name.includes(only))) {
    rows[name] = inHome((home) => {
      const addPrompt = writeSessions(home, shape);
      const first = start(home, baseMb + HEAP_MB);
      addPrompt();
      const later = start(home, baseMb + HEAP_MB);
      const folder = join(home, ".pi", "suggester", "completion");
      return {
        prompts: later.prompts,
        "first, CPU s": round(first.cpuSeconds),
        "later, CPU s": round(later.cpuSeconds),
        "stall ms": Math.round(Math.max(first.stallMs, later.stallMs)),
        "heap MB": round(Math.max(first.heapMb, later.heapMb)),
        "index MB": round(readdirSync(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) / 1e6),
      };
    });
  }
  console.log(
    `History, with the heap capped at ${HEAP_MB} MB above an idle process. Targets: 2 CPU s later, a 30 MB index.`,
  );
  console.table(rows);
}
