/** Apart from the schema, since these are watched for before the config has been read. */
export const HISTORY_KEYS = ["ctrl+r", "alt+r", "alt+h", "ctrl+q", "f3"] as const;
