import type { Api, Message, Model } from "@mariozechner/pi-ai";
import {
  buildSessionContext,
  convertToLlm,
  type ExtensionAPI,
  type ExtensionContext,
  SettingsManager,
} from "@mariozechner/pi-coding-agent";
import type { Conversation } from "../host.ts";
import { BLOCKED_IMAGE } from "../suggestion/transcript.ts";
import { branchEntries } from "./entries.ts";

/** Returns a function that gives the conversation as pi's own loop would send it to `model`. */
export function conversationReader(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
): (model: Model<Api>, systemPrompt: string) => Conversation {
  const blocksImages = imageSetting(pi, ctx.cwd);
  return (model, systemPrompt) => {
    const { sessionManager } = ctx;
    const level = pi.getThinkingLevel();
    const tools = new Map(
      pi.getAllTools().map(({ name, description, parameters }) => [name, { name, description, parameters }]),
    );
    const messages = convertToLlm(buildSessionContext(branchEntries(ctx), sessionManager.getLeafId()).messages);
    const hasBlockedImages = messages.some(hasImage) && blocksImages();
    return {
      model,
      thinking: level === "off" ? undefined : level,
      sessionId: sessionManager.getSessionId(),
      systemPrompt,
      tools: pi.getActiveTools().flatMap((name) => tools.get(name) ?? []),
      messages: hasBlockedImages ? messages.map(withoutImages) : messages,
      hasBlockedImages,
    };
  };
}

/** Returns a function that reads `images.blockImages`. */
function imageSetting(pi: ExtensionAPI, cwd: string): () => boolean {
  const { getSettings } = pi as { getSettings?(): { images?: { blockImages?: boolean } } };
  if (getSettings) return () => Boolean(getSettings().images?.blockImages);
  // pi 0.73 shows extensions only the files, and does not read them again when they change. So once they have blocked
  // images, or could not be read, images stay blocked for the session.
  const readFiles = (): boolean => {
    const settings = SettingsManager.create(cwd);
    return settings.getBlockImages() || settings.drainErrors().length > 0;
  };
  let blocked = readFiles();
  return () => {
    blocked ||= readFiles();
    return blocked;
  };
}

function hasImage({ content }: Message): boolean {
  return Array.isArray(content) && content.some(({ type }) => type === "image");
}

/** As in pi, neighbouring images become one notice, so that the request keeps the conversation's cached prefix. */
function withoutImages(message: Message): Message {
  if (message.role === "assistant" || typeof message.content === "string" || !hasImage(message)) return message;
  const content = message.content
    .filter((block, index, blocks) => block.type !== "image" || blocks[index - 1]?.type !== "image")
    .map((block) => (block.type === "image" ? { type: "text" as const, text: BLOCKED_IMAGE } : block));
  return { ...message, content };
}
