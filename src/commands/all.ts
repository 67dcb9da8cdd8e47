import { abCommand } from "./ab.ts";
import type { Command } from "./command.ts";
import { configCommand, trustCommand } from "./config.ts";
import { doctorCommand } from "./doctor.ts";
import { evalCommand } from "./eval.ts";
import { forgetCommand } from "./forget.ts";
import { guidance } from "./guidance.ts";
import { historyCommand } from "./history.ts";
import { reportCommand, whyCommand } from "./inspect.ts";
import { instructionCommand } from "./instruction.ts";
import { localModelCommand } from "./local-model.ts";
import { modelCommand, thinkingCommand } from "./model.ts";
import { offCommand, onCommand } from "./power.ts";
import { reseedCommand, seedCommand } from "./seed.ts";
import { settingsCommand } from "./settings.ts";
import { setupCommand } from "./setup.ts";
import { statusCommand } from "./status.ts";
import { seedTraceCommand, traceCommand } from "./trace.ts";
import { variantCommand } from "./variant.ts";

/** Help lists these first, and the rest apart. */
export const EVERYDAY_COMMANDS: readonly Command[] = [
  statusCommand,
  setupCommand,
  whyCommand,
  historyCommand,
  forgetCommand,
  settingsCommand,
  onCommand,
  offCommand,
  doctorCommand,
];

export const OTHER_COMMANDS: readonly Command[] = [
  reportCommand,
  configCommand,
  modelCommand,
  thinkingCommand,
  localModelCommand,
  instructionCommand,
  trustCommand,
  seedCommand,
  reseedCommand,
  seedTraceCommand,
  traceCommand,
  guidance,
  variantCommand,
  abCommand,
  evalCommand,
];
