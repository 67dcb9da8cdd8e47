export { turnContextOf } from "../suggest/digest.ts";
export type { TurnContext } from "./sources.ts";
