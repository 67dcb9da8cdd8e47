export { readLines } from "../history/lines.ts";
export { isObject, parseObject as objectIn } from "./ndjson.ts";
