import { plainText } from "./text.ts";

const oneOfWords = (names: string): string => `(?:${names.trim().split(/\s+/).join("|")})`;

const STATE = /(?:^|\/)\.(?:git|hg|svn|jj|pi\/(?:suggester|agent))(?:\/|$)/i;
const SECRET_NAMES = oneOfWords(String.raw`
  \.env(?:rc)?(?:[._-][^/]*)? \.dev\.vars[^/]* \.flaskenv \.npmrc \.yarnrc(?:\.yml)? \.pypirc [._]netrc \.pgpass \.my\.cnf
  \.htpasswd \.git-credentials \.dockercfg \.s3cfg \.boto \.vault[-_](?:token|pass)[^/]* \.[a-z]+_history kubeconfig
  id_(?:rsa|dsa|ecdsa|ed25519)[^/]* auth\.json wp-config\.php local\.settings\.json
  \.terraformrc terraform\.rc \.terraform(?:\.d)? \.renviron \.sentryclirc \.databrickscfg \.msmtprc \.authinfo
  \.mylogin\.cnf \.pg_service\.conf rclone\.conf
  \.ssh \.aws \.azure \.gnupg \.kube \.docker \.password-store \.?secrets? \.?credentials?`);
const SECRET_ENDINGS = oneOfWords(
  "env pem key p8 p12 pfx ppk jks keystore keytab kdbx gpg asc age ovpn tfvars tfstate secrets?",
);
const SECRET_WORDS = oneOfWords("secrets? credentials? passwords? service[-_]?account(?:key)? api[-_]?keys?");
const SOURCE_ENDINGS =
  oneOfWords(`[cm]?[jt]sx? vue svelte astro html? s?css less pyi? rb erb php go rs java kts? scala groovy cs
  fs swift dart mm? [ch](?:c|pp|xx)? zig nim lua p[lm] r jl exs? erl hs mli? clj[cs]? elm proto graphql`);
const COPY_ENDING = /(?:\.(?:bak|backup|old|orig|save|local)|~){1,3}$/i;
const SECRET = new RegExp(
  [
    `(?:^|/)${SECRET_NAMES}(?:/|$)`,
    String.raw`\.${SECRET_ENDINGS}(?:\.json)?$`,
    // `secrets.sh` and `env.production` hold secrets; `secrets.ts` and `env.ts` only handle them.
    // `env.md` describes variables; `passwords.md` may be where someone keeps them.
    String.raw`(?:^|[/._-])(?:env(?=\.(?!(?:mdx?|rst|adoc)$))|${SECRET_WORDS})(?:[._-][^/]*)?\.(?!${SOURCE_ENDINGS}$)[^/.]+$`,
  ].join("|"),
  "i",
);
const BINARY_ENDINGS =
  oneOfWords(`png jpe?g gif webp ico bmp tiff? pdf zip gz tgz bz2 xz zst 7z tar jar class exe dll so dylib
  o a node wasm pyc woff2? ttf otf eot mp[34] mov wav ogg webm sqlite3? db`);
const BINARY = new RegExp(String.raw`\.${BINARY_ENDINGS}$`, "i");
const KEY_FILE = /^\s*-----BEGIN [A-Z ]{0,30}PRIVATE KEY|^PuTTY-User-Key-File|"private_key": ?"-----BEGIN/;

/** How much of a file's start `refusalOfContent` wants. */
export const SNIFF_BYTES = 8000;

/** Why the seeder may not see this repository path, even when git tracks it. */
export function refusalOfName(path: string): string | undefined {
  if (STATE.test(path)) return "internal state";
  if (SECRET.test(path) || (COPY_ENDING.test(path) && SECRET.test(path.replace(COPY_ENDING, ""))))
    return "may hold secrets";
  if (BINARY.test(path)) return "binary";
  if (/[^ -~]/.test(path) && (/[\n\t]/.test(path) || plainText(path) !== path)) return "control characters in its name";
  return undefined;
}

export function refusalOfContent(start: Buffer): string | undefined {
  if (start.includes(0)) return "binary";
  return KEY_FILE.test(start.toString("latin1")) ? "may hold secrets" : undefined;
}
