/** The flag or variable that switches this launch of pi off, if one does. */
export function launchSwitch(hasFlag: boolean, env: NodeJS.ProcessEnv): string | undefined {
  if (hasFlag) return "--no-suggester";
  return /^(off|false|no|0)$/i.test(env.PI_SUGGESTER?.trim() ?? "") ? "PI_SUGGESTER=off" : undefined;
}
