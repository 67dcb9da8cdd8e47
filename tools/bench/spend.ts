import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { call, README, submit } from "../../test/seed/samples.ts";
import { CHECKOUT, hosts } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";

const SESSIONS = 8;
const TURNS = 25;
const TURN_MS = (8 * 60 * 60 * 1000) / (SESSIONS * TURNS);
/** The workspace's model, in dollars a million. Nothing is cached, which is the worst case for the seeder. */
const PRICE = { input: 3, output: 15 };

/** Each prompt moves pi's clock on, so that the turns fill eight hours. */
const CLOCK = `export default (pi) => {
  const now = Date.now;
  let turns = Number(process.env.TURNS_SO_FAR);
  Date.now = () => now() + turns * ${TURN_MS};
  pi.on("input", () => void turns++);
};`;

/** Words that no earlier step has, so that each step is a real change to the plan. */
const planStep = (n) =>
  `\n## Step ${n}\n\nExport the ${Array.from({ length: 24 }, (_, i) => `harbour${n}x${i}`).join(" ")} tables.\n`;
const answer = (n) =>
  `Step ${n} is done. ${`The exporter in src/export${n}.ts handles it, and its tests pass. `.repeat(8)}`;

/** A working day in real pi: what the suggester booked against what the provider counted. */
export async function run() {
  const host = hosts.at(-1);
  const ws = await Workspace.open(host, { seeding: true, files: { "README.md": README, "PLAN.md": "# Plan\n" } });
  try {
    const counted = script(ws.provider);
    for (let session = 0; session < SESSIONS; session++) await playSession(ws, session * TURNS);
    report(ws, counted, host);
  } finally {
    await ws.close();
  }
}

/** The provider counts a token for every four bytes of a body. It never answers every fifth suggestion. */
function script(provider) {
  const counted = [];
  let seeds = 0;
  const count = (request, row, reply) => {
    const output = reply.fault ? 0 : Math.ceil(JSON.stringify(reply.text ?? reply.toolCalls).length / 4);
    const usage = { input: Math.ceil(request.raw.length / 4), output };
    counted.push({ row, ...usage });
    return { ...reply, usage };
  };
  provider.always("suggestion", (request) => {
    const nth = provider.requests("suggestion").length;
    const text = `0.6 go on with step ${nth}\n0.2 run the whole test suite first\n0.1 show me the diff`;
    return nth % 5 === 0 ? count(request, "cancelled", { fault: "hang" }) : count(request, "answered", { text });
  });
  provider.always("seeder", (request) => {
    const row = seeds === 0 ? "first seed" : "reseeding";
    const hasRead = request.body.messages.some(({ role }) => role === "tool");
    const keyFiles = ["README.md", "PLAN.md"].map((path) => ({ path, whyImportant: "The goals.", category: "vision" }));
    if (hasRead) seeds++;
    const toolCalls = hasRead ? [submit({ keyFiles })] : keyFiles.map(({ path }) => call("read", { path }));
    return count(request, row, { toolCalls });
  });
  return counted;
}

async function playSession(ws, turnsSoFar) {
  const pi = await ws.start({ extensions: [ws.extension(CLOCK), CHECKOUT], env: { TURNS_SO_FAR: `${turnsSoFar}` } });
  for (let n = turnsSoFar + 1; n <= turnsSoFar + TURNS; n++) {
    appendFileSync(join(ws.project, "PLAN.md"), planStep(n));
    ws.provider.next("agent", answer(n));
    // Accepting some ghosts keeps the suggester from asking less often.
    if (n % 3 === 0 && pi.editor().ghost) await pi.during("agent_end", () => pi.press("right", "enter"));
    else await pi.turn(`now do step ${n} of the plan, and keep the old behaviour for empty input`);
    await ws.provider.waitFor("suggestion", n);
    if (n % 5 !== 0) await pi.waitForGhost(`go on with step ${n}`);
    // Time for the check of the seed, and for a run that it starts.
    await pi.settle(300);
  }
  await pi.quit();
}

function report(ws, counted, host) {
  const sum = (rows, amountOf) => rows.reduce((total, row) => total + amountOf(row), 0);
  const tokens = ({ input, output }) => input + output;
  const usd = ({ input, output }) => (input * PRICE.input + output * PRICE.output) / 1e6;
  const rowsOf = (...names) => counted.filter(({ row }) => names.includes(row));
  const summary = (rows) => ({ requests: rows.length, tokens: sum(rows, tokens), usd: +sum(rows, usd).toFixed(3) });
  const booked = ws.journal().flatMap(({ topic, data }) => (topic === "usage" ? [data] : []));
  const estimated = booked.filter((usage) => usage.estimated);
  const names = ["answered", "cancelled", "first seed", "reseeding"];
  console.log(`${SESSIONS} sessions of ${TURNS} turns over eight hours, on the ${host.name} host.`);
  console.table({
    ...Object.fromEntries(names.map((name) => [`provider: ${name}`, summary(rowsOf(name))])),
    "provider: all": summary(counted),
    "booked: all": summary(booked),
    "booked: by estimate": summary(estimated),
  });
  const bookedShare = sum(booked, tokens) / sum(counted, tokens);
  const seedingShare = sum(rowsOf("reseeding"), usd) / sum(rowsOf("answered", "cancelled"), usd);
  console.log(`Booked tokens / the provider's: ${bookedShare.toFixed(3)}. Target: 0.85 to 1.15.`);
  console.log(`Cost of reseeding / cost of suggestions: ${seedingShare.toFixed(2)}. Target: below 1.`);
}
