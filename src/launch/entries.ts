// What the bundle offers. Each loads only what it needs, and only the extension has pi's packages.
export { mapStacks } from "../store/stacks.ts";
export const extension = (): Promise<typeof import("../index.ts")> => import("../index.ts");
export const program = (): Promise<typeof import("../cli/main.ts")> => import("../cli/main.ts");
export const report = (): Promise<typeof import("../insight/report/report.ts")> =>
  import("../insight/report/report.ts");
