import { abCommand } from "./ab.ts";
import type { Command } from "./command.ts";
import { configCommand } from "./config.ts";
import { doctorCommand } from "./doctor.ts";
import { evalCommand } from "./eval.ts";
import { guidance } from "./guidance.ts";
import { instructionCommand } from "./instruction.ts";
import { modelCommand, thinkingCommand } from "./model.ts";
import { offCommand, onCommand } from "./power.ts";
import { reportCommand } from "./report.ts";
import { reseedCommand, seedCommand } from "./seed.ts";
import { settingsCommand } from "./settings.ts";
import { statusCommand } from "./status.ts";
import { seedTraceCommand, traceCommand } from "./trace.ts";
import { trustCommand } from "./trust.ts";
import { variantCommand } from "./variant.ts";

/** In the order that help lists them. */
export const COMMANDS: readonly Command[] = [
  statusCommand,
  {
    ...onCommand,
    async run(call) {
      await onCommand.run(call);
      call.session.retryRequested();
    },
  },
  offCommand,
  settingsCommand,
  configCommand,
  modelCommand,
  thinkingCommand,
  instructionCommand,
  trustCommand,
  seedCommand,
  reseedCommand,
  seedTraceCommand,
  traceCommand,
  guidance,
  variantCommand,
  abCommand,
  reportCommand,
  evalCommand,
  doctorCommand,
];
