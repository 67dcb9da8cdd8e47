import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, type Host } from "../support/hosts.ts";
import { Workspace } from "../support/workspace.ts";

const ACCOUNT = { "https://api.openai.com/auth": { chatgpt_account_id: "made-up" } };
const CODEX_TOKEN = `a.${btoa(JSON.stringify(ACCOUNT))}.c`;
const SIGN_IN_ONLY = ["openai-codex", "google-ai-ultra"];
const ENV = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_BEARER_TOKEN_BEDROCK: "dummy",
  CLOUDFLARE_ACCOUNT_ID: "account",
  CLOUDFLARE_GATEWAY_ID: "gateway",
};

/** [provider, id] of the model that this pi picks for each provider. */
export function defaultModels(host: Host) {
  const source = readFileSync(host.cli.replace(/(?:bundle.)?cli\.js$/, join("core", "model-resolver.js")), "utf8");
  const [, table] = /defaultModelPerProvider = \{([^}]*)\}/.exec(source);
  return [...table.matchAll(/^\s*"?([\w-]+)"?: "(.+)",$/gm)].map(([, provider, id]) => [provider, id]);
}

/** The side requests for each [provider, id, the session's thinking level], from one run of real pi. */
export async function sweep(host: Host, cases, command = "/sweep") {
  const ws = await Workspace.open(host);
  try {
    const signedIn = { type: "oauth", access: CODEX_TOKEN, refresh: "dummy", expires: Date.now() + 86_400_000 };
    const credential = (provider) => (SIGN_IN_ONLY.includes(provider) ? signedIn : { type: "api_key", key: "dummy" });
    ws.writeHome(".pi/agent/auth.json", Object.fromEntries(cases.map(([name]) => [name, credential(name)])));
    ws.write("sweep-input.json", cases);
    const extensions = [join(CHECKOUT, "test", "e2e", "sweep-extension.ts")];
    const { stderr } = await ws.run({ args: ["-p", command], extensions, env: ENV });
    if (/error/i.test(stderr)) throw new Error(stderr);
    return JSON.parse(ws.read("sweep-output.json"));
  } finally {
    await ws.close();
  }
}
