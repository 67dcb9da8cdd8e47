import { anyOf } from "./text.ts";

/** What follows a label, such as `password=` or `sshpass -p `. */
export interface Value {
  text: string;
  start: number;
  quoted: boolean;
  /** The next few characters of its line. */
  after: string;
}

export const PASSWORD_WORDS = [
  "pass(?:word|wd|phrase|code|wort|ord)|kennwort|wachtwoord|lösenord(?:et)?|adgangskoden?|salasana(?:ni)?|contrase[ñn]a|senha",
  "mot de passe|palavra-passe|has[łl]o|heslo|jelszó|parol[aă]|[şs]ifre(?:si|m)?|kata sandi(?:nya)?|mật khẩu|κωδικός",
  "парол[ьяе]м?|密[码碼]|口令|パスワード|暗証番号|비밀번호|비번|암호|पासवर्ड|كلمة (?:المرور|السر)|סיסמה|รหัสผ่าน",
].join("|");

const CJK = String.raw`\u3000-\u9fff\uac00-\ud7af\uff00-\uffef`;
const QUOTED = /(?:\\?["'`]|\*\*|[“‘«「„])(?<=(.))((?:(?!\\?\1)[^\n”’»」“]){1,500})(?:\\?\1|[”’»」“])/y;
/** Up to a space, or to the next field of a connection string, a query or a tag. */
const BARE = new RegExp(
  String.raw`(["'\x60]?)((?:(?![;&,][A-Za-z][\w ]{1,24}=|\\n|</|\]\(|\)\])[^\s"'\x60${CJK}]){1,500})`,
  "y",
);

const PLACEHOLDER = anyOf(
  // Variables: $NAME, ${name}, %NAME%, %s, :name, NAME_OF_ONE, !Ref
  /^\$(?:[{(]|[A-Z_][A-Z\d_]*$|[a-z_][a-zA-Z_]*(?:$|[-[:.])|\d$)|^%(?:\w+%|\(?\w*\)?s)$|^:[a-z_]+$/,
  /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^!(?:Ref|Sub|vault|secret|env)\b/,
  // Gaps: <name>, {{ name }}, ****, xxxx, sk-...
  /\[redacted|^#?[{<[(]+[\w\s.,:/|$-]*(?:[)\]}>]|$)|^\W*$|\*{3}|\.{3}|…|[xX]{4}/,
  // Where the secret is kept: a path, an address, an encrypted value.
  /^(?:[~.]{0,2}\/[\w.-]+\/|[~.]{1,2}\/|[A-Z]:\\|<?(?:[a-z]+:)?\/\/|(?:arn|env|file|vault|ssm):|ENC[[(])/,
  // The next flag, and rules for a password.
  /^--?[a-zA-Z][a-z-]*$|^\^[([]|^(?:required|nullable)[|,]/,
);
const STAND_IN = anyOf(
  /^(?:your|insert|enter|replace|put)[-_ ]|^your[a-z]*$|[-_ ]here$/i,
  /^_*(?:(?:change|replace|fill)[-_]?(?:me|this|in)_*|placeholder|example|redacted|dummy|todo|tbd)$/i,
  new RegExp(`^(?:my|the|new|old|current)?[-_ ]?(?:${PASSWORD_WORDS}|pass|pwd|secret|token|api[-_]?key|key)$`),
);
/** A member, a call or an index: `req.body.password`, `getenv("X")`, `Option<String>`. */
const EXPRESSION =
  /^[&*!@]?[A-Za-z_$][\w$]*(?:(?:\??\.#?|->|::)[A-Za-z_$][\w$]*)*(?:(?:!|\?\.)?[([<]|(?:\??\.#?|->|::)[A-Za-z_$][A-Za-z_$]*!?$)/;
/** Other words that hold a digit or a symbol. */
const TECHNICAL = anyOf(
  // Files, hosts, addresses and paths.
  /^[\w@./-]+\.(?:[a-z]|[cm]?[jt]sx?|py|go|r[bs]|md|kt|cs|sh|java|php|[ch]pp|sql|html|css|vue)(?::\d+)*$/i,
  /^[\w@./-]+\.(?:json|ya?ml|toml|ini|conf|env|txt|log|pem|key|xml|com|org|net|dev|local|test|internal)(?::\d+)*$/i,
  /^[\w.+-]+@[\w.-]+\.[a-z]{2,3}$|^[\w.-]+(?:\/[a-z]{2}[a-z_.-]*\d{0,4})+\/?$|^\/[a-z]/i,
  // Versions, dates, sizes and shortcuts.
  /^(?:[\w.-]+:)?[\w/@-]*?\d\.[\dx][\w.-]*$|^\d{4}-\d\d-\d\d|^(?:ctrl|cmd|alt|shift)\+/i,
  /^\d+[-+]?(?:[a-z]{1,3}|(?:bit|byte|char|character|digit|sec|second|min|minute|hour|day|week)s?)$/i,
  // Algorithms, standards and products.
  /^(?:sha|md|aes|rsa|[hrep]s|argon|pbkdf|base|utf|ed|x|chacha|pkcs|scram-sha|hmac-?sha)-?\d+(?:[a-z]{0,3}|-[\w-]+|with\w+)$/i,
  /^(?:o?auth|u?int|float|ipv|http|tls|ssl|socks|fido|rfc|cve|iso|nist|log|ec|i|k|e|a)-?\d+(?:[a-z]{0,3}|-[\w-]+)$/i,
  /^(?:python|node|java|react|postgres|win(?:dows)?|ubuntu|debian|(?:i|mac)os|android|iphone|chrome|safari|firefox)-?\d{1,2}$|^1password$/i,
  // Typed arrays, Debian's versions, and names such as `orders-db-v2`.
  /^(?:Big)?(?:Ui|I|Float)(?:nt)?\d{1,2}(?:Clamped)?Array$|^\(?(?:\d:)?\d+\.\d+[\w.+~-]*$|^[a-z]+(?:-[a-z]+)+-v\d{1,2}$/,
);
/** `snake_case_2`, `camelCase2Name`, `TestName2`, `TICKET-123`. */
const IDENTIFIER =
  /^(?:[a-z]+\d?(?:_[a-z\d]+)*_(?:[a-z]+\d?|\d)|(?:[a-z]{2,}\d{0,3}|Test)(?:[A-Z]+[a-z]+\d{0,3})*[A-Z][a-z]+(?:V?\d|32|64|256)?|(?:[A-Z][a-z]+){2,}V\d|[A-Z]{2,8}-\d+)$/;
/** What is said of a password, or to an agent that asks for one, and the types and constants of code. */
const ORDINARY_WORDS = new Set(
  `the a an it its is are was be not no yes yep yeah nope ok okay sure and or but if in on at to of for from with by as
  that this these those there here what which where when why how i me my we our you your they now still just also too
  same one none null nil true false undefined string str text number int bool boolean bytes any unknown object function varchar
  secret hidden wrong right correct incorrect empty blank fine good bad weak strong short long old new set unset reset
  sent kept gone lost shown given taken known written broken stolen forgotten stale unique random public private plain
  plaintext cleartext clear secure insecure safe unsafe default mandatory necessary unnecessary ready okay simple never
  always already again later below above inside elsewhere somewhere nothing something whatever anything case-sensitive
  continue proceed skip stop cancel abort quit exit wait done retry next go ahead try use do does don't dont can't
  please thanks help commit push test tests run check ask read look see have has need know idea dunno sorry mind
  nevermind forget leave move work works first field input form flag option argument parameter prompt manager policy
  length hash value variable env file vault keychain keyring bitwarden lastpass keepass bcrypt scrypt argon bearer basic
  instead because before after between through within without either neither almost rather pretty
  lowercase uppercase readonly nullable numeric complex common temporary static dynamic generic specific
  enough higher longer shorter stdout forgot validate zxcvbn missing pending expired invalid hashed encrypted masked disabled enabled optional
  write include omit auto off required ignore generate rotate error failure mismatch match change login auth stdin
  falsch richtig korrekt abgelaufen ungültig gespeichert erforderlich geändert nicht weiter nein danke sicher unsicher
  incorrecta correcta obligatoria inválida segura demasiado errada incorreta correta obrigatória sbagliata errata
  invalide obligatoire expiré requis sigue continua gracias adelante claro listo vale merci oui non sim obrigado`.split(
    /\s+/,
  ),
);
const ORDINARY_ENDING = /(?:[^e]ed|ing|ly|[ai]ble|ive|[noc]al|[ae]nt|less|ous|tion|valid)$/;

// Names, as lower-case words with spaces between.
const NAME_SUFFIX = /(?: (?:\d+|prod|production|staging|dev|test|live|old|new|admin|db|value|base|b|data|plain))+$/;
const PASSWORD_NAME = new RegExp(
  `(?:${PASSWORD_WORDS}|(?:. |ssh|store|key|require|db)pass|pwd|(?:^| |root|bind)pw|psk|secret|masterauth|(?:api|auth|access|refresh|bot|admin) ?token|(?:api|access|secret|private|signing|encryption|master|account|shared|license|app) ?key)$`,
);
const KEY_NAME = /(?:token|key|(?:^| )(?:pass|auth|creds?|credentials?|sig|salt))$/;
const PUBLIC_NAME =
  /(?:^| )(?:max|min|num|is|has|show|use|allow|existing|pull|page|next|continuation|cancel\w*|pad|eos|bos|public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|gpg|dedup\w*|object|s 3|row|hashed|forgot|first|second) (?:\w+ )?\w+$/;
const ABOUT_A_SECRET =
  /(?:id|name|url|uri|path|file|hash|digest|type|ref|arn|pattern|regex|rules?|policy|version|chars|algorithm)$/;
/** `db_password`, `newPassword`, `api-secret`: the name of a secret that is kept elsewhere. */
const SECRET_REFERENCE =
  /^[a-z]+(?:[-_.][a-z]+)?[-_.](?:pass(?:word)?|secrets?|token|key|cred\w+)$|^(?:[A-Z]?[a-z]+)?(?:Password|Secret|Token|Key)(?:Str|String|Hash)?$/;

export function valueAt(text: string, index: number): Value | undefined {
  QUOTED.lastIndex = index;
  BARE.lastIndex = index;
  const quoted = QUOTED.exec(text);
  const match = quoted ?? BARE.exec(text);
  if (!match) return undefined;
  const raw = match[2] ?? "";
  const value = quoted ? raw : raw.replace(/[.,;:?)\]}>]{1,6}$/, "");
  const start = index + match[0].indexOf(raw, match[1]?.length);
  const end = quoted ? index + match[0].length : start + value.length;
  return { text: value, start, quoted: quoted !== null, after: text.slice(end, end + 20).split(/\r?\n/)[0] ?? "" };
}

/** Whether a value is a secret, given the name that it has in code, in configuration or as a flag. */
export function isSecretOf(name: string, value: Value): boolean {
  const words = name
    .replace(/(?<=[a-zA-Z])(?=\d)|(?<=[a-z])(?=[A-Z])|[_.-]+/g, " ")
    .trim()
    .toLowerCase()
    .replace(NAME_SUFFIX, "");
  if (PUBLIC_NAME.test(words)) return PASSWORD_NAME.test(words) && isComplex(value);
  if (/(?:^| )pin(?: code)?$/.test(words)) return /^\d{4,8}$/.test(value.text);
  if (PASSWORD_NAME.test(words) || (words === "pass" && value.quoted)) return isPlausible(value);
  if (!KEY_NAME.test(words)) return /passw|secret/.test(words) && !ABOUT_A_SECRET.test(words) && isComplex(value);
  if (/^[A-Z\d_]+_(?:KEY|TOKEN)$/.test(name) && /^[A-Za-z\d]{11,}$/.test(value.text)) return isPlausible(value);
  if (words.endsWith("token") && /^[a-z]{12,}$/.test(value.text)) return isStated(value);
  if (words === "key" && /^[a-f\d]{8}-/.test(value.text)) return false;
  return looksLikeKey(value) || (words.endsWith("key") ? isComplex(value) : looksLikePassword(value));
}

/** After "the password is": a plain word counts if it is quoted, or is nothing that people say of a password. */
export function isStated(value: Value): boolean {
  const { text, quoted, after } = value;
  const isWord = /^[\w!-]{6,}$/.test(text) && !isIdentifier(text) && !isOrdinaryWord(text);
  return looksLikePassword(value) || (isPlausible(value) && (quoted || (isWord && !/^ than\b|^[([:]/.test(after))));
}

/** Three or more words that make no sentence. */
export function isPassphrase(text: string): boolean {
  const words = text.split(" ");
  return (
    /^[a-z]{3,12}(?: [a-z]{3,12}){2,23}$/.test(text) &&
    words.filter(isOrdinaryWord).length <= (words.length > 3 ? words.length / 4 : 0) &&
    !/\b(?:the|and|for|with|from|not|und|oder|nicht|muss|werden|niet|wordt|que|para|por|pas|doit|che|non)\b/.test(text)
  );
}

/** For a place where only a secret can stand: anything but a placeholder or a reference to one. */
export function isLiteral({ text, after }: Value): boolean {
  const isOnlyAPrefix = text.length < 16 && /[-_]$/.test(text) && after.startsWith("...");
  return text.length >= 3 && !isOnlyAPrefix && !PLACEHOLDER.test(text) && !STAND_IN.test(text);
}

/** For a place where a secret is likely: a literal that is neither an ordinary word, code nor a message. */
export function isPlausible(value: Value): boolean {
  const { text, quoted } = value;
  if (!isLiteral(value) || text.length < 4 || (!quoted && EXPRESSION.test(text))) return false;
  if (text.includes(" ")) {
    return isPassphrase(text) || text.split(" ").every((word) => /^[^A-Z]|\d/.test(word) && !ORDINARY_WORDS.has(word));
  }
  return (
    looksLikePassword(value) ||
    !(ORDINARY_WORDS.has(text.toLowerCase()) || TECHNICAL.test(text) || SECRET_REFERENCE.test(text))
  );
}

/** For a place where anything may stand: letters with a digit or a symbol, and no name of something else. */
export function looksLikePassword(value: Value): boolean {
  const { text, quoted } = value;
  if (text.length < 6 || /\s/.test(text) || !/\p{L}/u.test(text) || !/\d|[!@#$%^&*+=?~]./.test(text)) return false;
  return isLiteral(value) && !TECHNICAL.test(text) && (quoted || !(EXPRESSION.test(text) || IDENTIFIER.test(text)));
}

/** Stricter again: with a symbol and a digit, or with both cases and a digit. */
export function isComplex(value: Value): boolean {
  const { text } = value;
  const hasDigitAndMore = /\d/.test(text) && (/[!@#$%^&*]/.test(text) || (/[A-Z]/.test(text) && /[a-z]/.test(text)));
  return text.length >= 8 && hasDigitAndMore && !/[=()[\]{}<>:]/.test(text) && looksLikePassword(value);
}

/** Long, and not words joined by dashes or underscores. Hex and UUIDs pass, so this needs a label. */
export function looksLikeKey(value: Value): boolean {
  const isRun =
    /^[A-Za-z\d/+]*$/.test(value.text) ||
    value.text.split(/[-_./:]/).some((part) => part.length >= 10 && /\d/.test(part));
  return value.text.length >= 12 && isRun && looksLikePassword(value);
}

function isOrdinaryWord(text: string): boolean {
  const word = text.toLowerCase().replace(/!+$/, "");
  return ORDINARY_WORDS.has(word) || (/^[a-z-]{5,13}$/.test(word) && ORDINARY_ENDING.test(word));
}

export function isIdentifier(text: string): boolean {
  return IDENTIFIER.test(text);
}

/** As `matchAll`, which copies its pattern first. That costs more than searching a short text. */
export function matches(text: string, pattern: RegExp): Iterable<RegExpExecArray> {
  return text.search(pattern) < 0 ? [] : text.matchAll(pattern);
}
