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
import { statusCommand } from "./status.ts";
import { seedTraceCommand, traceCommand } from "./trace.ts";
import { variantCommand } from "./variant.ts";

/** In the order that help lists them. */
export const COMMANDS: readonly Command[] = [
  statusCommand,
  whyCommand,
  onCommand,
  offCommand,
  historyCommand,
  forgetCommand,
  settingsCommand,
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
  reportCommand,
  evalCommand,
  doctorCommand,
];
