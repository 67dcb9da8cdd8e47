import { visit } from "jsonc-parser";
import type { CheckedText } from "../safety/checked.ts";

/**
 * Says what each string of a record is. A `text` was written by a person or a model, and stays out of the project's
 * folder. A `label` is an id, a path or words of ours. A list is described as one of its items.
 * A `former label` is a text now, but earlier releases took it for a label, so their records still hold it.
 */
export interface TextFields {
  readonly [field: string]: TextKind | "label" | TextFields;
}

export type TextKind = "text" | "former label";
/** A stored row has its texts in this order, so that the shorter rows of earlier releases still fit their records. */
export const KINDS: TextKind[] = ["text", "former label"];

/** The paths of the strings in `T` that `Fields` says nothing of. One of a fixed set of words needs no entry. */
type Unlisted<T, Fields, Path extends string = ""> = unknown extends T
  ? Path
  : T extends CheckedText
    ? Exclude<Path, Fields extends "text" ? Path : never>
    : T extends string
      ? Exclude<string extends T ? Path : never, Fields extends string ? Path : never>
      : T extends readonly (infer Item)[]
        ? Unlisted<Item, Fields, Path>
        : T extends object
          ? {
              [Key in keyof T & string]: Unlisted<
                T[Key],
                Key extends keyof Fields ? Fields[Key] : null,
                `${Path}.${Key}`
              >;
            }[keyof T & string]
          : never;

/** Fails the type check, naming the field, unless `Fields` describes every string in `T`. */
export type Described<T, Fields> = [Unlisted<T, Fields>] extends [never] ? unknown : { unlisted: Unlisted<T, Fields> };

/** Takes the schema of a type's strings only if it is complete. */
export function fieldsOf<T>() {
  return <const Fields extends TextFields>(fields: Fields & Described<T, NoInfer<Fields>>): Fields => fields;
}

/** A text, and where its quoted form is in a line. */
export interface FoundText {
  text: string;
  kind: TextKind;
  offset: number;
  length: number;
}

/** The texts in a line of JSON, kind by kind and then in order. A torn or damaged line gives those that can be read. */
export function textsIn(line: string, fields: TextFields, kinds: TextKind[] = ["text"]): FoundText[] {
  const found: FoundText[] = [];
  try {
    visit(line, {
      onLiteralValue(text: unknown, offset, length, _line, _column, pathOf) {
        if (typeof text !== "string") return;
        let field: TextFields[string] | undefined = fields;
        for (const key of pathOf()) if (typeof key === "string") field = fieldAt(field, key);
        const kind = kinds.find((each) => each === field);
        if (kind) found.push({ text, kind, offset, length });
      },
    });
  } catch {
    // The line is nested too deeply to be a record.
  }
  return kinds.flatMap((wanted) => found.filter(({ kind }) => kind === wanted));
}

export function fieldAt(fields: TextFields[string] | undefined, key: string): TextFields[string] | undefined {
  return typeof fields === "object" ? fields[key] : undefined;
}
