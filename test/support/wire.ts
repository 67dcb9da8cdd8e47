// What a streamed reply looks like on the wire, for each of the three APIs.

export type Api = "openai-completions" | "anthropic-messages" | "openai-responses";

export interface Usage {
  /** Without the cached tokens, as pi counts it. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Content {
  /** Makes ids unique. */
  serial: number;
  model: string;
  thinking?: string;
  text?: string;
  toolCalls: { name: string; arguments: unknown }[];
  usage: Usage;
  truncated: boolean;
}

/** In pieces, so that a stream can stall, break off or go on for ever in the middle of its text. */
export interface Stream {
  head: string;
  delta(text: string): string;
  tail: string;
}

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type, fields = {}) => `event: ${type}\n${data({ type, ...fields })}`;
/** A string is sent as it is, so that a test can send broken JSON. */
const argumentsOf = (call) => (typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments));

function chatCompletions({ serial, model, thinking, toolCalls, usage, truncated }: Content): Stream {
  const common = { id: `chatcmpl-${serial}`, object: "chat.completion.chunk", model };
  const chunk = (delta, finish_reason = null) => data({ ...common, choices: [{ index: 0, delta, finish_reason }] });
  const calls = toolCalls.map((call, index) => ({
    index,
    id: `call_${serial}_${index}`,
    type: "function",
    function: { name: call.name, arguments: argumentsOf(call) },
  }));
  const prompt_tokens = usage.input + usage.cacheRead;
  const counts = {
    prompt_tokens,
    completion_tokens: usage.output,
    total_tokens: prompt_tokens + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead },
  };
  return {
    head: chunk({ role: "assistant" }) + (thinking ? chunk({ reasoning_content: thinking }) : ""),
    delta: (content) => chunk({ content }),
    tail: [
      ...calls.map((call) => chunk({ tool_calls: [call] })),
      chunk({}, truncated ? "length" : calls.length ? "tool_calls" : "stop"),
      data({ ...common, choices: [], usage: counts }),
      "data: [DONE]\n\n",
    ].join(""),
  };
}

function anthropicMessages({ serial, model, thinking, text, toolCalls, usage, truncated }: Content): Stream {
  const start = (index, content_block) => event("content_block_start", { index, content_block });
  const delta = (index, delta) => event("content_block_delta", { index, delta });
  const stop = (index) => event("content_block_stop", { index });
  const textIndex = thinking ? 1 : 0;
  const firstCall = text === undefined ? textIndex : textIndex + 1;
  const counts = {
    input_tokens: usage.input,
    output_tokens: 0,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
  };
  const message = { id: `msg_${serial}`, type: "message", role: "assistant", model, content: [], usage: counts };
  const thought = [
    start(0, { type: "thinking", thinking: "" }),
    delta(0, { type: "thinking_delta", thinking }),
    delta(0, { type: "signature_delta", signature: `signature-${serial}` }),
    stop(0),
  ];
  const calls = toolCalls.flatMap((call, n) => [
    start(firstCall + n, { type: "tool_use", id: `toolu_${serial}_${n}`, name: call.name, input: {} }),
    delta(firstCall + n, { type: "input_json_delta", partial_json: argumentsOf(call) }),
    stop(firstCall + n),
  ]);
  const stop_reason = truncated ? "max_tokens" : calls.length ? "tool_use" : "end_turn";
  return {
    head: [
      event("message_start", { message }),
      ...(thinking ? thought : []),
      text === undefined ? "" : start(textIndex, { type: "text", text: "" }),
    ].join(""),
    delta: (text) => delta(textIndex, { type: "text_delta", text }),
    tail: [
      text === undefined ? "" : stop(textIndex),
      ...calls,
      event("message_delta", { delta: { stop_reason }, usage: { ...counts, output_tokens: usage.output } }),
      event("message_stop"),
    ].join(""),
  };
}

function responses({ serial, model, thinking, text, toolCalls, usage, truncated }: Content): Stream {
  const added = (output_index, item) => event("response.output_item.added", { output_index, item });
  const done = (output_index, item) => event("response.output_item.done", { output_index, item });
  const reasoning = {
    type: "reasoning",
    id: `rs_${serial}`,
    summary: [{ type: "summary_text", text: thinking }],
    encrypted_content: `encrypted-${serial}`,
  };
  const part = { type: "output_text", text, annotations: [] };
  const message = { type: "message", id: `msg_${serial}`, role: "assistant", status: "completed", content: [part] };
  const calls = toolCalls.map((call, n) => ({
    type: "function_call",
    id: `fc_${serial}_${n}`,
    call_id: `call_${serial}_${n}`,
    name: call.name,
    arguments: argumentsOf(call),
  }));
  const output = [...(thinking ? [reasoning] : []), ...(text === undefined ? [] : [message]), ...calls];
  const place = { item_id: message.id, output_index: output.indexOf(message), content_index: 0 };
  const input_tokens = usage.input + usage.cacheRead;
  const response = {
    id: `resp_${serial}`,
    model,
    output,
    status: truncated ? "incomplete" : "completed",
    incomplete_details: truncated ? { reason: "max_output_tokens" } : null,
    usage: {
      input_tokens,
      output_tokens: usage.output,
      total_tokens: input_tokens + usage.output,
      input_tokens_details: { cached_tokens: usage.cacheRead },
    },
  };
  const opening = [
    added(place.output_index, { ...message, status: "in_progress", content: [] }),
    event("response.content_part.added", { ...place, part: { ...part, text: "" } }),
  ];
  return {
    head: [
      event("response.created", { response: { id: response.id, model, status: "in_progress", output: [] } }),
      thinking ? added(0, { ...reasoning, summary: [] }) + done(0, reasoning) : "",
      ...(text === undefined ? [] : opening),
    ].join(""),
    delta: (delta) => event("response.output_text.delta", { ...place, delta }),
    tail: [
      text === undefined ? "" : done(place.output_index, message),
      ...calls.flatMap((call) => [
        added(output.indexOf(call), { ...call, arguments: "" }),
        event("response.function_call_arguments.delta", {
          item_id: call.id,
          output_index: output.indexOf(call),
          delta: call.arguments,
        }),
        done(output.indexOf(call), call),
      ]),
      event(truncated ? "response.incomplete" : "response.completed", { response }),
    ].join(""),
  };
}

export const streams: Record<Api, (content: Content) => Stream> = {
  "openai-completions": chatCompletions,
  "anthropic-messages": anthropicMessages,
  "openai-responses": responses,
};
