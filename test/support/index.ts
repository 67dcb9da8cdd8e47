import { onTestFinished } from "vitest";
import type { Host } from "./hosts.ts";
import { Workspace, type WorkspaceOptions } from "./workspace.ts";

export { adapterHosts, CHECKOUT, casesFor, mainHost, oldHost } from "./hosts.ts";
export { until } from "./wait.ts";

/** A workspace that goes, with all that runs in it, when the test ends. */
export async function workspace(host: Host, options?: WorkspaceOptions) {
  const opened = await Workspace.open(host, options);
  onTestFinished(() => opened.close());
  return opened;
}
