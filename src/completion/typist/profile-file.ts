import { isNewer, parseObject } from "../../store/ndjson.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { profileSchema, STRANGER, type TypingProfile } from "./profile.ts";

const FILE = "typing.json";
const VERSION = 1;
const MAX_BYTES = 4096;

/** A stranger's, where none can be read. Never rejects. */
export function readProfile(folder: StateFolder): Promise<TypingProfile> {
  return read(folder).then(
    (stored) => stored ?? STRANGER,
    () => STRANGER,
  );
}

/**
 * Changes what is stored now, so that windows add to each other's learning. It takes no lock, since one person does not
 * send two prompts at once. A damaged file is replaced: a few prompts teach it all again.
 */
export async function updateProfile(
  folder: StateFolder,
  update: (profile: TypingProfile) => TypingProfile,
): Promise<TypingProfile> {
  const profile = update((await read(folder)) ?? STRANGER);
  await folder.write(FILE, `${JSON.stringify({ v: VERSION, ...profile })}\n`);
  return profile;
}

async function read(folder: StateFolder): Promise<TypingProfile | undefined> {
  const stored = parseObject(await folder.start(FILE, MAX_BYTES));
  if (isNewer(stored, VERSION)) throw new Error(`${folder.path(FILE)} is from a newer release; update pi-suggester`);
  return profileSchema.safeParse(stored).data;
}
