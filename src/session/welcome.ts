import type { FeatureContext } from "../feature.ts";

/** Names the setup command, in the first session that is on, and never again. */
export function welcome({ host, settings, tasks }: FeatureContext): void {
  tasks.soon(async () => {
    if (!host.hasEditor || !settings.current().enabled || !settings.remembered.firstTime("setup")) return;
    host.notify("suggester: /suggester setup offers better completion, and shows what it costs.");
    await settings.remembered.flush();
  });
}
