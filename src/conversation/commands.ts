/** The interactive commands of both hosts. pi shows them to no extension. */
const BUILT_IN =
  `bug changelog clone compact copy debug export fork hotkeys import login logout model name new quit radius
  reload resume scoped-models session settings share thinking tree trust`.split(/\s+/);

export function commandName(text: string): string | undefined {
  return /^\/(\S{1,100})/.exec(text)?.[1];
}

export function isShellLine(draft: string): boolean {
  return /^\s*!/.test(draft);
}

/** No reply of the model's could finish a shell line, a command of ours such as `forget`, or a draft of nothing but spaces. */
export function canBeFinished(draft: string): boolean {
  return !isShellLine(draft) && !/^\s+$|^\s*\/suggester/.test(draft);
}

/** Whether pi would run or expand a draft. It sends any other as it is, even `/tmp is full`. */
export function isCommand(draft: string, registered: () => { name: string }[] = () => []): boolean {
  const name = commandName(draft.trimStart());
  return (
    isShellLine(draft) || (name !== undefined && [...BUILT_IN, ...registered().map((each) => each.name)].includes(name))
  );
}
