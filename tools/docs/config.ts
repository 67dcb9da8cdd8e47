import { readFileSync } from "node:fs";
import { z } from "zod";
import { KEYS } from "../../src/config/keys.ts";
import { configSchema } from "../../src/config/schema.ts";
import { FORMER_STRATEGIES, RETIRED_KEYS } from "../../src/migrations/index.ts";

const PAGE = "docs/configuration.md";
const MARK = "<!-- Below: written by `npm run docs` from src/config/schema.ts -->";

const urlOf = (path: string): URL => new URL(`../../${path}`, import.meta.url);

/** Each generated file, as it should be now. */
export function configDocs() {
  const [prose] = readFileSync(urlOf(PAGE), "utf8").split(MARK);
  return [
    { path: PAGE, content: `${prose}${MARK}\n\n${reference()}\n` },
    { path: "docs/config.schema.json", content: `${JSON.stringify(jsonSchema(), null, 2)}\n` },
  ].map((doc) => ({ ...doc, url: urlOf(doc.path) }));
}

function reference() {
  const rows = KEYS.map((key) => {
    const name = `\`${key.name}\`${key.inVariants ? " †" : ""}`;
    const choices = key.kind === "choice" || key.kind === "list" ? ` Takes ${key.allowed}.` : "";
    return `| ${name} | \`${JSON.stringify(key.initial)}\` | ${key.help}${choices} |`;
  });
  return ["| Key | Default | Meaning |", "|---|---|---|", ...rows].join("\n");
}

/** The schema as an editor should see it: with what the reader also accepts from pi-prompt-suggester's files. */
function jsonSchema() {
  const { $schema, properties } = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
  for (const section of Object.values(properties)) if (section.properties) section.additionalProperties = false;
  const suggestion = properties.suggestion.properties;
  suggestion.strategy.enum.push(...FORMER_STRATEGIES.keys());
  for (const name of RETIRED_KEYS) suggestion[name.split(".")[1]] = { deprecated: true, description: "Has no effect." };
  return {
    $schema,
    title: "pi-suggester config",
    type: "object",
    allowComments: true,
    allowTrailingCommas: true,
    additionalProperties: false,
    properties: { $schema: { type: "string" }, schemaVersion: { type: "integer" }, ...properties },
  };
}
