// Drives real pi, on each host, against a real llama.cpp server.
//   pip install gguf huggingface_hub numpy safetensors
//   python tools/real-model/make-gguf.py smollm2.gguf
//   npx jiti tools/real-model/run.ts smollm2.gguf path/to/llama-server [--ghost-only]
// It accepts a ghost, and then reads the server's own cache counts. That checks the wire, not quality.
import { parseArgs } from "node:util";
import { CHECKOUT, type Host, hosts } from "../../test/support/hosts.ts";
import installNewHost from "../../test/support/install-new-host.ts";
import type { Pi } from "../../test/support/terminal.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { CONTEXT_TOKENS, type Served, startServer } from "./server.ts";

const { values, positionals } = parseArgs({ options: { "ghost-only": { type: "boolean" } }, allowPositionals: true });
const [model, program = process.env.LLAMA_SERVER ?? "llama-server"] = positionals;
if (!model) {
  console.error("Usage: npx jiti tools/real-model/run.ts <model.gguf> [path of llama-server] [--ghost-only]");
  process.exit(2);
}

const PROMPTS = [
  "What is a unit test? Answer in one sentence.",
  "Name one test runner for JavaScript.",
  "My discount test fails with 1799.1 instead of 1799. What should I do?",
];
const SCENARIOS = [
  { name: "no suggestions", cacheRam: 0, strategy: undefined },
  { name: "transcript", cacheRam: 0, strategy: "transcript-cache" },
  { name: "compact", cacheRam: 0, strategy: "compact" },
  { name: "compact", cacheRam: 1024, strategy: "compact" },
];

async function converse(
  host: Host,
  { cacheRam, strategy },
  talk: (pi: Pi, ws: Workspace, served: Served[]) => unknown,
) {
  const server = await startServer(program, model, cacheRam);
  const compat = { supportsDeveloperRole: false, maxTokensField: "max_tokens" };
  const models = [{ id: "m", contextWindow: CONTEXT_TOKENS, maxTokens: 40, compat }];
  const ws = await Workspace.open(host, {
    config: { suggestion: { strategy } },
    settings: { compaction: { enabled: false } },
    providers: () => ({ local: { api: "openai-completions", baseUrl: `${server.url}/v1`, apiKey: "none", models } }),
  });
  try {
    await talk(await ws.start({ extensions: strategy ? [CHECKOUT] : [] }), ws, server.served);
    return server.served;
  } finally {
    await ws.close();
    await server.stop();
  }
}

/** Sends a prompt, and waits for the side request too when one is due. */
async function turn(pi: Pi, served: Served[], prompt: string, suggests: boolean) {
  await pi.turn(prompt);
  if (suggests) await pi.until(() => served.at(-1).side, "the side request");
  await pi.settle(300);
}

function mean(requests: Served[], field: "cached" | "evaluated") {
  if (requests.length === 0) return null;
  return Math.round(requests.reduce((sum, request) => sum + request[field], 0) / requests.length);
}

async function measureCache(host: Host) {
  const rows = [];
  for (const scenario of SCENARIOS) {
    const served = await converse(host, scenario, async (pi, ws, served) => {
      for (const prompt of PROMPTS) {
        await turn(pi, served, prompt, scenario.strategy !== undefined);
        if (scenario.name !== "transcript" || served.at(-1).withTools) continue;
        const steps = ws.journal().filter(({ machine, to }) => machine === "suggestion" && to === "generating.compact");
        throw new Error(`The transcript request fell back to compact: ${JSON.stringify(steps.at(-1)?.event)}`);
      }
    });
    const sides = served.filter(({ side }) => side);
    const following = served.filter(({ side }) => !side).slice(1);
    rows.push({
      strategy: scenario.name,
      "--cache-ram": scenario.cacheRam,
      "side: cached": mean(sides, "cached"),
      "side: evaluated": mean(sides, "evaluated"),
      "next turn: cached": mean(following, "cached"),
      "next turn: evaluated": mean(following, "evaluated"),
    });
  }
  console.log(`\nMean prompt tokens of a request, ${host.name} host:`);
  console.table(rows);
}

/** A model this small often says what no user would type, and the filter drops it: go on until a ghost shows. */
function acceptGhost(host: Host) {
  return converse(host, { cacheRam: 1024, strategy: "compact" }, async (pi, _, served) => {
    for (const prompt of [...PROMPTS, ...PROMPTS, ...PROMPTS]) {
      await turn(pi, served, prompt, true);
      const { ghost } = pi.editor();
      if (served.length === 2) console.log(`\nThe first side request was ${served[1].body}`);
      console.log(`\nThe model said ${JSON.stringify(served.at(-1).reply)}\nThe ghost is ${JSON.stringify(ghost)}`);
      // A slash command would not go to the model.
      if (!ghost || ghost.startsWith("/")) continue;
      await pi.press("right");
      await pi.until(() => pi.editor().typed, "the ghost to be accepted");
      await pi.during("agent_end", () => pi.press("enter"));
      const sent = served.findLast(({ side }) => !side).prompt;
      const unspaced = (text) => text.replace(/\s/g, "");
      if (!unspaced(ghost).startsWith(unspaced(sent))) throw new Error(`pi sent another text: ${sent}`);
      return console.log(`Accepted and sent on the ${host.name} host: ${JSON.stringify(sent)}`);
    }
    throw new Error("No reply passed the filter.");
  });
}

installNewHost();
for (const host of hosts) {
  await acceptGhost(host);
  if (!values["ghost-only"]) await measureCache(host);
}
