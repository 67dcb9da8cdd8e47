// `tsc` is the test: it fails on any of these lines that it does not refuse. Nothing runs this file.
import type { IndexedFile } from "../../src/history/index-file.ts";
import type { Recorder } from "../../src/journal/runner.ts";
import type { CheckedText } from "../../src/safety/checked.ts";
import { fieldsOf } from "../../src/store/text-fields.ts";

declare const plain: string;
declare const checked: CheckedText;
declare const file: IndexedFile;
declare const recorder: Recorder;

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
