export { CORRECTION_LABEL, COURSE_CHECK, REQUEST_MARK } from "./request.ts";
