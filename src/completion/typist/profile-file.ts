import { type JsonFile, jsonFile } from "../../store/json-file.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { DEFAULT_PROFILE, profileSchema, type TypingProfile } from "./profile.ts";

const fileIn = (folder: StateFolder): JsonFile<TypingProfile> => jsonFile(folder, "typing.json", profileSchema);

/** It is the default where none can be read. Never rejects. */
export async function readProfile(folder: StateFolder): Promise<TypingProfile> {
  const stored = await fileIn(folder)
    .read()
    .catch(() => undefined);
  return stored ?? DEFAULT_PROFILE;
}

/**
 * Changes what is stored now, so that windows add to each other's learning. It takes no lock, since one person does not
 * send two prompts at once. A damaged file is replaced: a few prompts teach it all again.
 */
export async function updateProfile(
  folder: StateFolder,
  update: (profile: TypingProfile) => TypingProfile,
): Promise<TypingProfile> {
  const profile = update((await fileIn(folder).read()) ?? DEFAULT_PROFILE);
  await fileIn(folder).write(profile);
  return profile;
}
