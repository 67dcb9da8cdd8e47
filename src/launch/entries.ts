// What the bundle offers. Each loads only what it needs, and only the extension has pi's packages.
export { mapStacks } from "../store/stacks.ts";
export const extension = (): Promise<typeof import("../index.ts")> => import("../index.ts");
export const program = (): Promise<typeof import("../cli/main.ts")> => import("../cli/main.ts");
export const workers = {
  seed: (): Promise<object> => import("../seed/worker-tasks.ts"),
  report: (): Promise<object> => import("../insight/report/report.ts"),
};
