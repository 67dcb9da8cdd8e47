import { unescape as decode } from "node:querystring";

/** Hugging Face, or a mirror of it. */
export interface Hub {
  /** Without a login, so that it can be shown. */
  url: string;
  authorization: string | undefined;
}

/** By the variables that Hugging Face's own tools read. */
export function hubOf({ HF_ENDPOINT, HF_TOKEN }: NodeJS.ProcessEnv): Hub {
  const url = URL.parse(HF_ENDPOINT || "https://huggingface.co");
  // Not quoted, since it may hold a password. With a `/` in that, the rest of it would be taken for the path.
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname.includes("@"))
    throw new Error("HF_ENDPOINT is not an http or https address. In a password, write / as %2F.");
  const login = url.username && Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64");
  const token = HF_TOKEN?.trim();
  return {
    url: `${url.origin}${url.pathname}`.replace(/\/+$/, ""),
    authorization: login ? `Basic ${login}` : token ? `Bearer ${token}` : undefined,
  };
}
