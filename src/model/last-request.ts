import type { Api, AssistantMessage, Model } from "@mariozechner/pi-ai";
import type { RequestHeaders, SessionEvent } from "../events.ts";
import { isWarmUp, type Payload, readPayload } from "./payload.ts";

/** A request of pi's own, as other extensions' hooks left it. */
interface SentRequest {
  payload?: Payload;
  headers?: RequestHeaders;
}

/** Keeps pi's last request with its reply, so that a side request can have the same prefix and headers. */
export class LastRequest {
  private pending: SentRequest = {};
  private answered: (SentRequest & { reply: AssistantMessage }) | undefined;

  /** Takes constant time, and changes nothing. */
  on(event: SessionEvent): void {
    if (event.type === "body_sent" && !isWarmUp(event.sent)) this.pending.payload = readPayload(event.sent);
    if (event.type === "headers_sent") this.pending.headers = event.headers;
    if (event.type === "agent_replied") [this.answered, this.pending] = [{ ...this.pending, reply: event.message }, {}];
    if (this.answered && endsPrefix(event)) this.answered.payload = undefined;
  }

  /** If this model answered it. */
  to({ provider, id }: Model<Api>): (SentRequest & { reply: AssistantMessage }) | undefined {
    const reply = this.answered?.reply;
    return reply?.provider === provider && reply.model === id ? this.answered : undefined;
  }
}

/** Whether pi's next request will not extend its last one, whose cache is then of no use. */
export function endsPrefix({ type }: SessionEvent): boolean {
  return type === "compacted" || type === "branch_changed" || type === "model_changed";
}
