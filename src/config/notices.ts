/** One line for the user, outside the conversation. Made plain text on the way; never throws. */
export type Notify = (message: string, level?: "info" | "warning") => void;
