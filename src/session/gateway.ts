import type { CallModel, ModelAccess, Purpose, Role } from "../config/model-call.ts";
import type { Config } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Journal } from "../journal/journal.ts";
import type { Host } from "./host.ts";
import { modelAccess } from "./model-access.ts";

/** The one way to a model. */
export class Gateway {
  private readonly host: Host;
  private readonly settings: Settings;
  private readonly journal: Journal;

  constructor(host: Host, settings: Settings, journal: Journal) {
    this.host = host;
    this.settings = settings;
    this.journal = journal;
  }

  /** The model that a role may call now, or what stops it. `config` is a variant's, for an A/B test. */
  access(role: Role, config: Config = this.settings.current()): ModelAccess {
    const { spend } = this.journal.ledger();
    return modelAccess(role, {
      config,
      models: this.host.models(),
      hasRival: this.host.hasRival(),
      isChosen:
        this.settings.modelChosen(role) &&
        config.inference[`${role}Model`] === this.settings.current().inference[`${role}Model`],
      spentUsd: spend.suggester.cost + spend.seeder.cost,
      unpricedTokens: spend.unpricedTokens,
    });
  }

  /** Calls a model and books the usage, also when the call fails or its reply is never used. */
  callFor(purpose: Purpose, _config?: Config): CallModel {
    return async (request) => {
      const result = await this.host.callModel(request);
      this.journal.note(purpose === "seeder" ? "reseed" : "suggestion", "usage", { ...result.usage });
      return result;
    };
  }
}
