import { chartDocs } from "./charts.ts";
import { configDocs } from "./config.ts";

/** Each generated file, as it should be now. */
export function generatedDocs() {
  return [...chartDocs(), ...configDocs()].map((doc) => ({
    ...doc,
    url: new URL(`../../${doc.path}`, import.meta.url),
  }));
}
