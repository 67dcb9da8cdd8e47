// `npm run docs`: writes what is generated from the config's schema.
import { writeFileSync } from "node:fs";
import { configDocs } from "./config.ts";

for (const { path, url, content } of configDocs()) {
  writeFileSync(url, content);
  console.log(`Wrote ${path}`);
}
