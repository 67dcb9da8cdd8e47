import type { BranchMessage } from "../history/messages.ts";
import type { Digest } from "./digest.ts";
import { buildRequest, type RequestInput as Input } from "./request.ts";

export { SEED_CHARS } from "./request-blocks.ts";

export type RequestInput = Omit<Input, "branch"> & { digest: Digest; checkCourse: boolean };

function branchFor(messages: readonly BranchMessage[]): Input["branch"] {
  return { messages: [...messages], leaf: undefined, promptIds: [], compactedSinceLeaf: false };
}

export function compactRequest(input: RequestInput): { system: string; user: string } {
  const { system, user } = buildRequest({ ...input, branch: branchFor(input.digest.messages) });
  return { system, user };
}

export function transcriptSuffix(input: RequestInput): string {
  return buildRequest({ ...input, branch: branchFor(input.digest.messages), strategy: "transcript" }).user;
}
