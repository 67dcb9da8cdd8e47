import type { FeatureContext } from "../feature.ts";
import type { Ghost } from "../proposal.ts";
import type { Timer } from "../store/scheduler.ts";

/** Tells other extensions, and an RPC client, what an empty editor offers. */
export class Publisher {
  private readonly context: FeatureContext;
  private readonly timer: Timer;
  private published = "[]";

  constructor(context: FeatureContext, offered: () => Ghost[]) {
    this.context = context;
    this.timer = context.tasks.timer(() => this.publish(offered()));
    this.publishSoon();
  }

  publishSoon(): void {
    this.timer.start(0);
  }

  withdraw(): void {
    this.publish([]);
  }

  private publish(ghosts: Ghost[]): void {
    const { host, emit } = this.context;
    const candidates = ghosts.map(({ text, p, risk, author }) => ({
      text,
      probability: p ?? null,
      risk,
      source: author,
    }));
    if (JSON.stringify(candidates) === this.published) return;
    this.published = JSON.stringify(candidates);
    host.publish({ version: 1, candidates });
    // An RPC client is taken to show what it is sent, so that unused suggestions slow the requests there too.
    if (!host.hasEditor) emit({ type: "frame_painted", ghost: ghosts[0] });
  }
}
