export { candidatesFrom, resumeCandidates } from "./reply.ts";
