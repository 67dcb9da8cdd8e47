export { withoutDestructive } from "./dangers.ts";
