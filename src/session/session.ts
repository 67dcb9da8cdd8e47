import { Completion } from "../completion/index.ts";
import type { FeatureContext } from "../feature.ts";
import { Ghosts } from "../ghost/index.ts";
import { startHistory } from "../history/index.ts";
import type { Host } from "../host.ts";
import { Savings } from "../insight/savings/index.ts";
import { Gateway } from "../model/index.ts";
import { Seeding } from "../seed/index.ts";
import { Suggestion } from "../suggestion/index.ts";
import { openCore, type SessionCore } from "./core.ts";
import { welcome } from "./welcome.ts";

export type Session = SessionCore & Awaited<ReturnType<typeof startFeatures>>;

/** One pi session that makes suggestions. */
export async function openSession(host: Host): Promise<Session> {
  const core = await openCore(host, { watch: true });
  try {
    const features = await startFeatures(core);
    core.add(...Object.values(features));
    return { ...core, ...features };
  } catch (error) {
    await core.stop();
    throw error;
  }
}

/** The list of features, in the order that they get an event. Each may read those that it is given. */
async function startFeatures(context: FeatureContext) {
  const history = await startHistory(context);
  const { masking } = history;
  const gateway = new Gateway(context, () => masking.hiddenWords());
  const seed = new Seeding(context, { gateway, masking });
  const completion = new Completion(context, history);
  const suggestion = new Suggestion(context, { gateway, history, seed, completion });
  const ghosts = new Ghosts(context, { suggestion, completion });
  const savings = new Savings(context);
  welcome(context);
  return { history, masking, gateway, seed, completion, suggestion, ghosts, savings };
}
