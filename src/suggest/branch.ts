export { type Branch, branchOf } from "./digest.ts";
