import type { Finding } from "../../machines/readiness.ts";
import { messageOf } from "../safety/text.ts";
import { isMangledInTable, parseList, parseStats, parseVersion, problemIn } from "./cgc-output.ts";
import { findDatabase } from "./database.ts";
import { findCgc } from "./find-cgc.ts";
import { type CgcRun, openScratch, runCgc, type Scratch } from "./run-cgc.ts";
import { isWorkspace, type Workspace } from "./workspace.ts";

type Cgc = (...args: string[]) => Promise<CgcRun>;
type IndexFinding = Pick<Finding, "index" | "problem">;

const ABSENT: IndexFinding = { index: "absent", problem: "" };
/** Wide enough that no path is cut, and no colour. */
const PLAIN_OUTPUT = { COLUMNS: "8192", NO_COLOR: "1", TERM: "dumb", PYTHONIOENCODING: "utf-8" };

/** Asks cgc for its version and whether it has indexed this workspace. Never rejects. */
export async function probe(workspace: Workspace, timeoutMs: number, signal: AbortSignal): Promise<Finding> {
  const program = findCgc(workspace.env);
  if (!program) return { cgc: "missing", index: "unknown", version: "", problem: "" };
  let scratch: Scratch | undefined;
  try {
    scratch = openScratch();
    // pi may exit straight after the abort, before `finally` has its turn.
    signal.addEventListener("abort", scratch.remove);
    const database = await findDatabase(workspace, scratch.folder);
    const env = { ...workspace.env, ...PLAIN_OUTPUT, CGC_IGNORE_PROJECT_ENV: "1", ...database?.variables };
    const handOver = database?.hasOwnServer ? scratch.removeAfter : undefined;
    if (handOver) signal.removeEventListener("abort", scratch.remove);
    const options = { cwd: scratch.folder, env, timeoutMs, signal, handOver };
    const cgc: Cgc = (...args) => runCgc(program, args, options);
    const run = await cgc("--version");
    if ("problem" in run) return broken(run.problem);
    if (!run.succeeded) return broken(`cgc --version failed: ${problemIn(run.output)}`);
    const version = parseVersion(run.output);
    if (!version) return broken("the cgc on PATH does not call itself CodeGraphContext");
    return { cgc: "available", version, ...(database ? await findIndex(cgc, workspace) : ABSENT) };
  } catch (error) {
    return broken(messageOf(error));
  } finally {
    scratch?.remove();
  }
}

async function findIndex(cgc: Cgc, workspace: Workspace): Promise<IndexFinding> {
  const run = await cgc("list");
  if ("problem" in run) return unknown(run.problem);
  const listing = run.succeeded ? parseList(run.output) : { problem: problemIn(run.output) };
  if ("problem" in listing) return unknown(listing.problem);
  if (listing.paths.some((path) => isWorkspace(workspace, path))) return { index: "exists", problem: "" };
  for (const folder of listing.paths.length > 0 ? workspace.folders.filter(isMangledInTable) : []) {
    const stats = await cgc("stats", folder);
    if ("problem" in stats) return unknown(stats.problem);
    const known = parseStats(stats.output);
    if (known === undefined) return unknown(problemIn(stats.output));
    if (known) return { index: "exists", problem: "" };
  }
  return ABSENT;
}

function broken(problem: string): Finding {
  return { cgc: "broken", index: "unknown", version: "", problem };
}

function unknown(problem: string): IndexFinding {
  return { index: "unknown", problem };
}
