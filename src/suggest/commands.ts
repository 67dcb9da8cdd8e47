export { commandName, describeCommands, type SlashCommand, suggestable } from "./request-blocks.ts";
