// `tsc` is the test: it fails on any of these lines that it does not refuse. Nothing runs this file.
import type { Message } from "@mariozechner/pi-ai";
import type { Branch } from "../../src/conversation/digest.ts";
import type { IndexedFile } from "../../src/history/index-file.ts";
import type { Recorder } from "../../src/journal/runner.ts";
import type { CallModel, ModelRequest } from "../../src/model/call.ts";
import type { CheckedText } from "../../src/safety/checked.ts";
import { fieldsOf } from "../../src/store/text-fields.ts";
import { buildRequest, type RequestInput } from "../../src/suggestion/request.ts";

declare const plain: string;
declare const checked: CheckedText;
declare const call: CallModel;
declare const request: ModelRequest;
declare const message: Message;
declare const file: IndexedFile;
declare const recorder: Recorder;
declare const input: RequestInput;
declare const branch: Branch;

call({ ...request, context: { systemPrompt: checked, messages: [{ role: "user", content: checked, timestamp: 0 }] } });
// @ts-expect-error The gateway takes no plain string as a message,
call({ ...request, context: { messages: [{ role: "user", content: plain, timestamp: 0 }] } });
// @ts-expect-error or as instructions,
call({ ...request, context: { systemPrompt: plain, messages: [] } });
// @ts-expect-error and no message of pi's that the provider is not known to have seen.
call({ ...request, context: { messages: [message] } });

buildRequest(input);
// @ts-expect-error A request quotes no conversation that was not checked for its audience,
buildRequest({ ...input, branch });
// @ts-expect-error no such habit,
buildRequest({ ...input, habits: { repeated: [checked], afterSimilar: [] } });
// @ts-expect-error no such session,
buildRequest({ ...input, lastSession: { prompt: checked, reply: checked } });
// @ts-expect-error and no such miss.
buildRequest({ ...input, steering: [{ typed: checked }] });

file.prompts.push({ time: 0, text: checked, reply: checked });
// @ts-expect-error The index takes no plain string.
file.prompts.push({ time: 0, text: plain, reply: checked });
// @ts-expect-error Nor does it take what is joined to a checked text.
file.prompts.push({ time: 0, text: checked, reply: checked + plain });

recorder.note("suggestion", "steering", { typed: plain });
// @ts-expect-error A note holds no string that its schema does not describe.
recorder.note("suggestion", "steering", { draft: plain });

fieldsOf<{ offers: { id: string; text: string }[] }>()({ offers: { id: "label", text: "text" } });
// @ts-expect-error A schema leaves no string out.
fieldsOf<{ offers: { id: string; text: string }[] }>()({ offers: { id: "label" } });
// @ts-expect-error Checked text is no label.
fieldsOf<{ ghost: CheckedText }>()({ ghost: "label" });
