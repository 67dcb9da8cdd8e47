import type { Finding } from "../../machines/readiness.ts";
import { messageOf } from "../safety/text.ts";
import { parseList, parseVersion } from "./cgc-output.ts";
import { findDatabase } from "./database.ts";
import { findCgc } from "./find-cgc.ts";
import { openScratch, runCgc, type Scratch } from "./run-cgc.ts";
import { isWorkspace, type Workspace } from "./workspace.ts";

/** These make cgc's table so wide that no path is cut, and take its colour away. */
const PLAIN_OUTPUT = { COLUMNS: "8192", NO_COLOR: "1", TERM: "dumb", PYTHONIOENCODING: "utf-8" };

/** cgc reads `[name]` and `:name:` in a path as markup, so its list does not show such a path as it is. */
const MARKUP = /\[.*\]|:\S*:/;

/** Asks cgc for its version and whether it has indexed this workspace. Never rejects. */
export async function probe(workspace: Workspace, timeoutMs: number, signal: AbortSignal): Promise<Finding> {
  const program = findCgc(workspace.env);
  if (!program) return { cgc: "missing", index: "unknown", version: "", problem: "" };
  let scratch: Scratch | undefined;
  let version = "";
  try {
    scratch = openScratch();
    // pi may exit straight after the abort, before `finally` has its turn.
    signal.addEventListener("abort", scratch.remove);
    const database = await findDatabase(workspace, scratch.folder);
    const env = { ...workspace.env, ...PLAIN_OUTPUT, CGC_IGNORE_PROJECT_ENV: "1", ...database?.variables };
    const handOver = database?.hasOwnServer ? scratch.removeAfter : undefined;
    if (handOver) signal.removeEventListener("abort", scratch.remove);
    const options = { cwd: scratch.folder, env, timeoutMs, signal, handOver };
    version = parseVersion(await runCgc(program, "--version", options)) ?? "";
    if (!version) throw new Error("the cgc on PATH does not call itself CodeGraphContext");
    const listing = database ? parseList(await runCgc(program, "list", options)) : { paths: [] };
    if ("problem" in listing) throw new Error(listing.problem);
    let index: Finding["index"] = listing.paths.some((path) => isWorkspace(workspace, path)) ? "exists" : "absent";
    for (const folder of index === "absent" && listing.paths.length > 0 ? workspace.folders : []) {
      const stats = MARKUP.test(folder) ? await runCgc(program, "stats", options, folder).catch(() => "") : "";
      if (/^[│|] Files /m.test(stats)) index = "exists";
    }
    return { cgc: "available", index, version, problem: "" };
  } catch (error) {
    return { cgc: version ? "available" : "broken", index: "unknown", version, problem: messageOf(error) };
  } finally {
    scratch?.remove();
  }
}
