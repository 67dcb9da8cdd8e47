import type { Api, Model } from "@mariozechner/pi-ai";
import { type ExtensionContext, getSelectListTheme, type Theme } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  fuzzyFilter,
  getKeybindings,
  Input,
  type SelectItem,
  SelectList,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import { isModelKey, type Key } from "../config/keys.ts";
import { SESSION_DEFAULT } from "../config/schema.ts";
import { modelName } from "../model/call.ts";
import { oneLine } from "../safety/text.ts";
import { actionOf, footerOf, hint, keysOf } from "./screen-keys.ts";

/** A list that narrows as the user types. */
export function picker(
  items: SelectItem[],
  current: string,
  theme: Theme,
  done: (value: string | undefined) => void,
): Component {
  const search = inputWith("");
  const listOf = (shown: SelectItem[]): SelectList => {
    const listTheme = { ...getSelectListTheme(), noMatch: () => theme.fg("muted", "  Nothing matches") };
    const made = new SelectList(shown, 8, listTheme, { minPrimaryColumnWidth: 18, maxPrimaryColumnWidth: 56 });
    made.onSelect = (item) => done(item.value);
    made.onCancel = () => done(undefined);
    return made;
  };
  let list = listOf(items);
  list.setSelectedIndex(items.findIndex((item) => item.value === current));
  return {
    render(width) {
      // A narrow list drops its second column, so the chosen row's is repeated here.
      const detail = list.getSelectedItem()?.description;
      const keys = footerOf("Type to search", hint(keysOf("confirm"), "picks"), hint(keysOf("cancel"), "cancels"));
      const notes = [...(detail ? [detail] : []), keys];
      const foot = notes.flatMap((note) => wrapTextWithAnsi(theme.fg("dim", note), width));
      return [...search.render(width), ...list.render(width), "", ...foot];
    },
    invalidate: () => list.invalidate(),
    handleInput(data) {
      if (actionOf(data)) return list.handleInput(data);
      search.handleInput(data);
      list = listOf(fuzzyFilter(items, search.getValue(), (item) => item.label));
    },
  };
}

/** A line to type a value in. */
export function field(current: string, theme: Theme, done: (value?: string) => void): Component {
  const input = inputWith(current);
  input.onSubmit = (value) => done(value.trim());
  input.onEscape = () => done();
  const saves = hint(getKeybindings().getKeys("tui.input.submit"), "saves");
  const footer = footerOf(saves, "empty unsets", hint(keysOf("cancel"), "cancels"));
  return {
    render: (width) => [...input.render(width), theme.fg("dim", footer)],
    invalidate: () => input.invalidate(),
    handleInput: (data) => input.handleInput(data),
  };
}

export function inputWith(text: string): Input {
  const input = new Input();
  input.focused = true;
  // The text is typed rather than set, which would leave the cursor at the start.
  if (text) input.handleInput(text);
  return input;
}

/** A key's choices. For a model: those that pi can call, the session's provider first, then the cheapest. */
export function choicesFor(key: Key, ctx: ExtensionContext): SelectItem[] {
  if (!isModelKey(key)) return key.choices.map((value) => ({ value, label: value }));
  const isForeign = (model: Model<Api>): number => Number(model.provider !== ctx.model?.provider);
  const models = ctx.modelRegistry
    .getAvailable()
    .toSorted((a, b) => isForeign(a) - isForeign(b) || a.cost.input - b.cost.input);
  return [modelChoice(SESSION_DEFAULT, ctx.model), ...models.map((model) => modelChoice(modelName(model), model))];
}

export function modelChoice(value: string, model: Model<Api> | undefined): SelectItem {
  return { value, label: oneLine(value), description: model && priceOf(model) };
}

export function priceOf({ cost }: Model<Api>): string {
  const dollars = (price: number): string => `$${Number(price.toPrecision(3))}`;
  if (cost.input <= 0 && cost.output <= 0) return "no price listed";
  return `${dollars(cost.input)} in, ${dollars(cost.output)} out per 1M tokens`;
}
