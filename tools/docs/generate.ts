import { writeFileSync } from "node:fs";
import { generatedDocs } from "./generated.ts";

for (const { path, url, content } of generatedDocs()) {
  writeFileSync(url, content);
  console.log(`Wrote ${path}`);
}
