import {
  isComplex,
  isIdentifier,
  isLiteral,
  isPassphrase,
  isPlausible,
  isSecretOf,
  isStated,
  looksLikeKey,
  looksLikePassword,
  matches,
  PASSWORD_WORDS,
  type Value,
  valueAt,
} from "./secret-values.ts";

/** A word that may announce a secret, with its line up to there and the text between it and the value. */
interface Label {
  name: string;
  before: string;
  link: string;
}

/** What leads from a label to its value (or captures it as `value`), and what the value must be like there. */
type Form = [link: RegExp, accepts: (value: Value, label: Label) => boolean];

const { raw } = String;
const form = (link: string, accepts: Form[1]): Form => [new RegExp(link, "dimy"), accepts];

const NAME = raw`(?:${PASSWORD_WORDS}|pass|pw|psk|secret|token|key|auth|cred|sig|sess|salt|pin|login)[\w.-]{0,40}`;
const PASSWORD = raw`(?:${PASSWORD_WORDS}|\b(?:pwd?|mdp|clave|psk)|(?<=\b(?:the|my|and|with|db|root|admin|sudo|ssh|wifi) |, )pass)(?![a-z_-])|密码`;
const KEY = raw`\b(?<!cache\b.{0,20}|checksum/|arn:\S{1,80})(?<!(?:primary|foreign|sort|partition|idempotency|public|gpg|[rd]sa|host|page|object|dedup\w{0,8})[ -])(?:token|secrets?|(?:api)?key|pat|chave|schlüssel|jeton)\b|clé|токен|ключ|密钥|令牌|トークン|キー|토큰`;
const PIN = raw`\b(?:pin|otp|totp|2fa|mfa|cv[vc]2?|(?:verification|security|recovery|backup|one-time|auth\w{0,12}) code)\b(?: code)?|验证码`;
const LOGIN = raw`\b(?:creds?|credentials?|log(?:ged|ging|s)? ?in|sign(?:ed)? ?in|user(?:name)?|account|auth(?:enticate)?|unlock|decrypt|zugang\w{0,8}|credenciales|identifiants)\b|логин|账号`;
const IS = raw`(?:[ \t](?:is|was|are|to|be|as|ist|lautet|es|est|c'est|é|è|är|er|(?<=salasana\w{0,2} )on|jest|je|adalah|là|это|[-–—→]|->)[ \t:]|['’]s |[ \t]?[:=：](?!:)|[是为為は는은])(?: ?(?:now|still|just|actually|jetzt|ahora)\b)?[ \t]{0,4}`;
/** "for the staging box", between a word and its value. */
const WHOSE = raw`(?:[^\n.,;!?。]|\.(?=\w)){0,60}?`;
const PHRASE = "(?<value>[a-z]{3,12}(?: [a-z]{3,12}){3,23})";
const QUOTE = "[\"'`]";

/** After a name in code or configuration. */
const AFTER_NAME = [
  // NAME=value, "name": "value", name: str = b"value", ${NAME:-value}
  form(
    raw`(?:\\?${QUOTE}|\*\*)?\]?[ \t]{0,40}` +
      raw`(?:(?::[ \t]?&?| )(?:str|string|SecretStr|text)\??[ \t]?=|=>|:=|:-|\?=|<-|={1,3}|:(?!:)(?:\*\*(?= ))?)` +
      raw`[ \t]{0,40}(?:(?:b|@|(?:\[\]byte|String::from|SecretStr|new String|Buffer\.from)\()(?=["']))?`,
    isAssigned,
  ),
  form(` ?[:=] ?${PHRASE}$`, (value, label) => isNamed(value, label) && isPassphrase(value.text)),
  form(raw`(?<=\buser\w{0,4}: ?\S{1,60}[\s,]{1,20}pass): ?`, isStated),
  // Kubernetes' name and value, in either order, and XML's attributes.
  form(raw`["']?,?\s{1,60}["']?(?:value|default)["']? {0,10}[:=] ?`, isNamed),
  form(raw`(?<=- value: ["']?(?<value>[^\s"']{1,200})["']?\s{1,60}name: ["']?[\w.-]{1,60})`, isNamed),
  // Terraform's variables, XML's tags and YAML's block scalars.
  form(raw`["']? \{[^{}]{0,200}?\bdefault {0,10}= `, isNamed),
  form(raw`(?:"?>|</key>\s{0,40}<string>)(?<value>[^\s<]{1,500})</`, (value, label) =>
    isNamed({ ...value, quoted: true }, label),
  ),
  form(raw`: [|>]-?\r?\n[ \t]{1,60}`, isNamed),
  // A table's next cell, and "set NAME to value".
  form(raw` {0,40}\| {1,40}|${QUOTE}?${IS}`, (value, label) => isNamed(value, label) && isComplex(value)),
  // define("NAME", "value"), setPassword("value"), env.NAME ?? "value", login("user", "value")
  form(raw`(?:["']\)?, ?|(?<=(?:set|with)\w{1,30}|\.password)\()(?=["'])`, isArgument),
  form(raw`["']?[)\]]?(?: \|\| | \?\? | or |\)?\.(?:fill|type|send_keys)\()(?=["'])`, isArgument),
  form(raw`(?<=auth\w{0,12}|login|credentials?)(?: ?= ?)?\(["'][^"'\n]{1,80}["'], ?(?=["'])`, isPlausible),
  form(" +(?!-)", followsName),
];

/** After a word for a password in a sentence. */
const AFTER_PASSWORD = [
  form(IS, (value, label) => isStated(value) && !isRemark(value, label)),
  form(
    raw` (?:for|of|on|to|für|voor|de|del|du|da|do|di|от|для) ${WHOSE}(?: (?:is|ist|lautet|es|est|é|è) |: )`,
    isStated,
  ),
  form(`${WHOSE} (?:(?:re)?set|changed) to `, isStated),
  form(`(?! hash)${WHOSE}${IS}|(?<=[^ -~])`, looksLikePassword),
  form(" +", (value, { before }) => looksLikePassword(value) || (isStated(value) && isLoginOrder(before))),
  // On the next line, and before the word: "use value as the password".
  form(
    raw`(?:${WHOSE}(?::| is))?[ \t]?\r?\n\s{0,10}(?:\x60{3}\w*\n)?`,
    (value) => value.after === "" && looksLikePassword(value),
  ),
  form(
    raw`(?<=(?<!\S)${QUOTE}?(?<value>[^\s"'\x60]{6,100})${QUOTE}? (?:is|as|for|als|como|comme) (?:(?:the|my|our|your) (?:\w+ ){0,2})?\S{2,12})`,
    looksLikePassword,
  ),
  form(`(?: for ${WHOSE})?${IS}${PHRASE}`, ({ text }) => isPassphrase(text)),
];

const AFTER_PIN = form(
  raw`(?:(?: (?:for|of|on) ${WHOSE})?${IS}| )(?<value>\d{3,4}(?:[ -]?\d{1,6}){0,3})(?![\w-]|\.\d| (?:char|bit|byte|time|page))`,
  ({ text }, { name }) => text.length > 3 || /cv|sec/i.test(name),
);

const AFTER_KEY = [
  form(`${IS}|[ \t]+`, isKeyInSentence),
  form(
    raw`(?::?[ \t]?\r?\n\s{0,10}(?:\w{1,30}: )?|[^\n.]{0,60}?${IS})\s{0,4}`,
    (value, { link }) => looksLikeKey(value) && !NAMES_A_HASH.test(link),
  ),
];

/** scheme://user:value@host, and scheme://value@host. A port is no password. */
const AFTER_SCHEME = [
  form(
    raw`(?!(?<=https?://)[^\s/]{1,100}:\d{1,5}[/?])[^\s:/"']{0,100}:(?<value>[^\s"'<>]{1,200})@(?=[\w[$])`,
    isLiteral,
  ),
  form(raw`(?=[\w-]{0,200}\d|\w{16})(?<value>[^\s:/@"']{12,200})(?::(?:x-oauth-basic)?)?@`, isLiteral),
];

/** Programs and statements that take a password with no word for it, up to where the password begins. */
const COMMANDS = [
  raw`sshpass\s+-p ?|(?:mysql|mariadb|7za?\b|(?:un)?rar\b).{0,200}?\s-p(?=\S)|redis-cli\b.{0,200}?\s(?:-a|AUTH) `,
  raw`(?:(?:docker|podman|az|oc|cf|registry) login|mongo\w{0,8}|cqlsh|cypher-shell|xfreerdp)\b.{0,200}?\s(?:-p |/p:)`,
  raw`(?:sqlcmd|bcp|(?:un)?zip|ipmitool|mosquitto_\w{3})\b.{0,200}?\s-P ?|ldap\w{3,6}\b.{0,200}?\s-w |ssh-keygen\b.{0,200}?\s-[NP] |plink\b.{0,200}?\s-pw `,
  raw`(?:curl|wget|http|lftp) .{0,200}?(?<=\s)(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?["']?[^\s:,]{1,100}[:,]|smbclient\b.{0,200}?\s-U ?["']?[^\s%]{1,60}%`,
  raw`openssl\b.{0,200}?\s(?:pass:|-k )|htpasswd -\w{0,4}b\w{0,4} (?:-\w )?\S{1,200} \S{1,60} |net user \S{1,60} (?!/)|(?:rabbitmqctl (?:add_user|change_password)|wpa_passphrase) \S{1,60} `,
  raw`secret set\b.{0,80}?\s(?:-b|--body) |ConvertTo-SecureString (?:-String )?|(?:sudo -S|--password-stdin)\b.{0,80}?<<< ?`,
  raw`(?:echo|printf) (?:-n )?(?=.{1,100}\|.{0,100}(?:sudo -k?S|--password-stdin|chpasswd|passwd --stdin|--with-token))`,
  raw`(?:(?:getConnection|mysqli(?:_connect)?|PDO)\([^,\n]{1,200},|WiFi\.begin\()[^,\n]{1,80}, ?(?=["'])`,
  raw`(?:IDENTIFIED (?:WITH \w{1,40} )?BY|identified by) (?=['"])`,
];

/** Go's user:value@tcp(host), Oracle's user/value@host, and a line of .pgpass. */
const BARE_LOGIN =
  /\w:(?=[^\s:]{1,100}@(?:tcp|unix)\()|\b(?:sqlplus |thin:)\w{1,40}\/|^[\w.*-]{1,100}:(?:\d{4,5}|\*):[a-z*][\w-]{0,60}:[a-z][\w-]{0,60}:/gm;

/** Each kind of label, and the forms that are tried where one ends. */
const LABELS: [label: RegExp, forms: Form[]][] = [
  [new RegExp(NAME, "gi"), AFTER_NAME],
  [new RegExp(PASSWORD, "gi"), [...AFTER_PASSWORD, AFTER_PIN]],
  [new RegExp(PIN, "gi"), [AFTER_PIN]],
  [new RegExp(KEY, "gi"), AFTER_KEY],
  [/:\/\//g, AFTER_SCHEME],
  [new RegExp(raw`\b(?:${COMMANDS.join("|")})`, "g"), [form("", isCommandArgument)]],
  [BARE_LOGIN, [form(raw`(?<value>[^\s"']{1,100}(?=@)|[^\s"']{1,100}$)`, isLiteral)]],
  [/\b(?:bearer|basic|authorization["']?: ["']?\w{1,12}) /gi, [form("", isAuthorization)]],
  [
    /\b(?:mnemonic|(?:seed|recovery) (?:phrase|words))/gi,
    [form(raw`${WHOSE}${IS}\s?["']?(?=(?:\w+ ){11})${PHRASE}`, isLiteral)],
  ],
  // After these words a card number needs no valid check digit.
  [/\b(?:card|visa|amex)\b/gi, [form(raw`\D{1,12}(?<value>[2-6]\d{3}(?:[ -]?\d{4}){3})\b`, () => true)]],
  // Here a plain word counts too: "credentials: user:value", "admin / value".
  [/\b(?:creds|credentials)(?: are|:)? [\w.@-]{2,60}(?::| \/ )|\b(?:admin|root) \/ /gi, [form("", isStated)]],
];

/** The start of an ASCII word, with no quotes, of six or more characters with a digit. */
const WORD_WITH_DIGIT = /(?<![!#-&*-_a-~])(?=[!#-&*-_a-~]{6})(?=[!#-&*-/:-_a-~]{0,60}\d)/g;
const NEAR_PASSWORD = new RegExp(
  raw`(?:${PASSWORD})(?:[^.]|\.\w){0,60}$|(?<!\b(?:mkdir|rmdir|cp|cargo|tsc|compose|pytest|gradle)\b.*)\s-p $`,
  "i",
);
const NEAR_LOGIN = new RegExp(`${PASSWORD}|${LOGIN}`, "i");
const ACCOUNT = /^(?:admin\w*|root|user\w*|guest|deploy\w*|test\w*|demo|sa|svc[\w-]*|ubuntu|elastic|\S+@\S+\.\w+)$/i;
/** `Repo#904`, `pkg@v2`, `Class#method2`, `Outer$1`, `a1*b`, `Windows11!` */
const REFERENCE = /^[\w-]+(?:[#@!]v?\d+|#[a-z]\w+)$|^[a-z]+\d+[a-z]*!$|^[@#]|[$%*]|&&/i;
const BEFORE_VERB = /\b(?:tests|checks|specs|suites|cases|builds|jobs|they|all|both|now|still|should) $/i;
const NAMES_A_HASH = /commit(?! it| this)|hash|sha\d*\b|digest|checksum|\b(?:uu)?id\b|name|\brev|fingerprint/i;
const MANIFEST_DATA = /^(?:data|stringData):[ \t]*\r?\n(?:(?:[ \t].*)?\r?\n)*(?:[ \t].*)?/gm;

/** Secrets that show by what stands beside them. */
export function* labelledSecrets(text: string): Generator<Value> {
  for (const [pattern, forms] of LABELS) {
    for (const { index, 0: word } of matches(text, pattern)) {
      const line = lineBefore(text, index);
      const start = line.search(/(?<![\w.-])[\w.-]*$/);
      const label = { name: line.slice(start) + word, before: line.slice(0, start) };
      for (const [link, accepts] of forms) {
        link.lastIndex = index + word.length;
        const match = link.exec(text);
        const value = match && valueAfter(match);
        if (value && accepts(value, { ...label, link: match[0] }) && !followsProse(value, label)) yield value;
      }
    }
  }
  for (const { index } of matches(text, WORD_WITH_DIGIT)) yield* loosePassword(text, index);
  yield* manifestSecrets(text);
}

function valueAfter({ input, index, indices, 0: link }: RegExpExecArray): Value | undefined {
  const span = indices?.groups?.value;
  return span
    ? { text: input.slice(...span), start: span[0], quoted: false, after: "" }
    : valueAt(input, index + link.length);
}

/** A word that ends a sentence, or "pass" as a verb, labels nothing. What follows must look like a password by itself. */
function followsProse(value: Value, { name, before }: Omit<Label, "link">): boolean {
  const isProse = name.endsWith(".") || (name === "pass" && BEFORE_VERB.test(before));
  return isProse && (!looksLikePassword(value) || isIdentifier(value.text));
}

function isNamed(value: Value, label: Label): boolean {
  return !/(?:checksum\/|\barn:\S*)$/.test(label.before) && isSecretOf(qualifiedName(label), value);
}

/** As `isNamed`, but a bare word may also be a variable in code, or the start of a sentence. */
function isAssigned(value: Value, label: Label): boolean {
  const { name, before, link } = label;
  // An id names a session as often as it opens one. In a cookie it opens one.
  if (/cookie/i.test(before) && /sess|sid|auth/i.test(name)) return looksLikePassword(value);
  if (!isNamed(value, label)) return false;
  if (value.quoted || looksLikePassword(value)) return true;
  if (link === "=" || link === ":-") return !/^(?:\)|,\s|,$)/.test(value.after);
  const isInCode =
    /[({]|\b(?:const|let|var|val|self|this|return)\b/.test(before + name) || /^[;,]\s*$/.test(value.after);
  return !isInCode && !isIdentifier(value.text) && /^\s*(?:$|#|[.,;])/.test(value.after);
}

/** In `["password", "email"]` the second string is only another name. */
function isArgument(value: Value, { name }: Label): boolean {
  const isLast = /^[);]/.test(value.after) && !isIdentifier(value.text);
  return isSecretOf(name, value) && (isLast || looksLikePassword(value));
}

/** With only a space between: a flag, SQL, `#define`, a Dockerfile, .netrc or redis.conf. */
function followsName(value: Value, { name, before }: Label): boolean {
  const takesValue =
    /^-|^(?:requirepass|masterauth|rootpw)$/.test(name) ||
    /(?:^ENV|\b(?:config\w* set|setx|set -\w+)|^machine \S+ login \S+|wifi connect .*) $/.test(before) ||
    (name === "password" && /^\s+$/.test(before) && value.after === "");
  // Messages quote the name of a secret: `secret "orders-db" not found`.
  const isQuotedValue =
    value.quoted && !/^(?:pass|key)$/i.test(name) && !(/^secrets?$/.test(name) && /^ [a-z]/.test(value.after));
  return (takesValue || isQuotedValue || (name.includes("_") && looksLikeKey(value))) && isSecretOf(name, value);
}

/** "Send the password to support", or a participle, as in "la password è scaduta". */
function isRemark({ text }: Value, { link, before }: Label): boolean {
  if (link === " to ") return !/\b(?:(?:re)?set|chang|updat)/i.test(before);
  if (/^ (?:é|è|est?) /.test(link)) return /^[a-z]{3,}(?:[aiu][dt][ao]|ée?)$/.test(text);
  return /^ ist? /.test(link) && /^(?:ab|an|ein)?(?:ge|ver)[a-z]+(?:t|en)$/.test(text);
}

/** "log in as bo with password", where a plain word is the value and not a noun such as "reset". */
function isLoginOrder(before: string): boolean {
  return /\b(?:with|and|using) $|, $/.test(before) && (NEAR_LOGIN.test(before) || / as \S+ with $/.test(before));
}

function isKeyInSentence(value: Value, label: Label): boolean {
  if (looksLikeKey(value) || isComplex(value)) return true;
  const isUnusual = looksLikePassword(value) || (value.text.length >= 20 && isStated(value));
  return isUnusual && isNamed(value, label);
}

/** A bare "key" is named by what comes before it: "license key", "GPG key", "cache hit for key". */
function qualifiedName({ name, before }: Label): string {
  return /^key$/i.test(name) ? `${/cache|\w{1,20}(?= $)/i.exec(before)?.[0] ?? ""} ${name}` : name;
}

function isCommandArgument(value: Value): boolean {
  return value.quoted || /\d/.test(value.text) ? isLiteral(value) : isPlausible(value);
}

function isAuthorization(value: Value): boolean {
  const isEncoded = /^\w+=+$|\..*\d|^(?:[^A-Z]*[A-Z]){5}/.test(value.text);
  return /^\S{12,}$/.test(value.text) && isLiteral(value) && (isEncoded || looksLikeKey(value));
}

/** A password with no label of its own: after `user:`, near a word for logging in, or unlike anything else. */
function loosePassword(text: string, index: number): Value[] {
  const [lead = "", user = "", mark] = /^([a-z][\w.@+-]+)([:/])(?![/:])/i.exec(text.slice(index, index + 80)) ?? [];
  const value = valueAt(text, index + lead.length);
  if (!value || !looksLikePassword(value) || /^[\d.]+(?:-|$)|^[a-f\d]+$|[/:=]/.test(value.text)) return [];
  const before = lineBefore(text, index);
  const isLogin = NEAR_LOGIN.test(before);
  const isAccount = ACCOUNT.test(user || (/(\S+) \/ $/.exec(before)?.[1] ?? ""));
  const isPair = mark === ":" || before.endsWith(" / ");
  if (isPair && (isLogin || isAccount)) return [value];

  const hasSymbol = /^[\w!@#$%^&*-]+$/.test(value.text) && /[!@#$%^&*]/.test(value.text);
  const hasBothCases = /[A-Z]/.test(value.text) && /[a-z]/.test(value.text);
  const isStrange = hasSymbol && !REFERENCE.test(value.text) && (isPair || hasBothCases);
  const isAnnounced = NEAR_PASSWORD.test(before) || (isLogin && /\b(?:with|using|try) $/.test(before));
  // One digit at the end is how things are numbered.
  const isScrambled = /\d[a-z]+\d/i.test(value.text) || (hasBothCases && /\d./.test(value.text));
  if (isAnnounced && isScrambled) return [value];
  return isComplex(value) && (isStrange || isAccount || (isLogin && (hasSymbol || user !== ""))) ? [value] : [];
}

/** Every value of a Kubernetes Secret, whatever its name. */
function* manifestSecrets(text: string): Generator<Value> {
  if (!text.includes("Secret")) return;
  let offset = 0;
  for (const document of text.split(/^(?=---)/m)) {
    for (const data of /^kind: *["']?Secret\b/m.test(document) ? document.matchAll(MANIFEST_DATA) : []) {
      for (const key of data[0].matchAll(/^ {1,8}[\w.-]{1,100}: +/gm)) {
        const value = valueAt(text, offset + data.index + key.index + key[0].length);
        if (value && isLiteral(value)) yield value;
      }
    }
    offset += document.length;
  }
}

function lineBefore(text: string, index: number): string {
  const before = text.slice(Math.max(0, index - 80), index);
  return before.slice(before.lastIndexOf("\n") + 1);
}

const WANTED = raw`(?:${PASSWORD}|${KEY}|${PIN}|\b(?:credentials|creds|\w+-digit code|(?:seed|recovery) phrase)\b)`;
const MENTIONS_SECRET = new RegExp(WANTED, "gi");
const MENTIONS_PASSWORD = new RegExp(`${PASSWORD}|${PIN}|phrase|digit code|credentials`, "i");
/** In these, § stands for a word for a secret. */
const ASKS_FOR_SECRET = [
  /\b(?:what|which|provide|paste|enter|type|send|give|share|tell me|supply|needs?|requires?|wants|(?:ask|prompt|wait)\w* for|(?:do you|can i|may i) (?:have|know|get)|reply with)\b[^\n.?]{0,50}§(?! (?:field|policy|rule|hash|length|reset|manager|format|type|name|strength|valid|lib|stor|expir|life|count|limit|budget|bind))/i,
  /§(?: (?:for|of) [^\n]{1,60}|, please)?[:?]\W{0,5}$|§[^\n]{0,100}\b(?:what is it|what's it|(?:paste|provide|enter|send|share|type) it)\b/i,
  /(?:wie lautet|welches|bitte|brauche|benötige|cuál|necesito|dame|proporcion|quel|besoin|qual|preciso|wat is|podaj|как|введи|нуж|пришли|请|需要)[^\n.?]{0,50}§/i,
  /§[^\n]{0,12}(?:是什么|是多少|教えて|入力して|は何|알려|입력|무엇|nedir)/,
];
/** The message ends with a question for a yes or a no, about something else. */
const ASKS_SOMETHING_ELSE = /(?:^|[.!\n]\s*)(?:do you )?(?:shall i|should i|want me to) [^§.\n]{0,100}\?\W{0,5}$/i;
const QUESTION_CHARS = 600;
const ANSWER_CHARS = 2000;
const ANSWER_LEAD_IN =
  /^\s*(?:(?:sure|ok|okay|yes|oh|sorry|i think)\W+){0,3}(?:(?:it['’]?s|it is|that['’]s|should be|make it|set it to|try|use|here(?: you go| it is)?|es(?: ist)?|c['’]est)[ :,]+)?/i;

/** The end of the agent's message, and the same with § for each word for a secret. */
function endingOf(agentMessage: string): { ending: string; question: string } {
  const ending = agentMessage.slice(-QUESTION_CHARS).replace(/[*`§]/g, "");
  return { ending, question: ending.replace(MENTIONS_SECRET, "§") };
}

function isAskingForSecret(question: string): boolean {
  return ASKS_FOR_SECRET.some((pattern) => pattern.test(question));
}

export function asksForSecret(agentMessage: string): boolean {
  return isAskingForSecret(endingOf(agentMessage).question);
}

/** What a prompt gives to an agent that has just asked for a secret. */
export function* answeredSecrets(text: string, agentMessage: string): Generator<Pick<Value, "text" | "start">> {
  const { ending, question } = endingOf(agentMessage);
  if (!question.includes("§")) return;
  const isAsked = isAskingForSecret(question);
  // "Which key?" may be about sorting, so only a password or a code can be a short plain word.
  const takesWords = isAsked && MENTIONS_PASSWORD.test(ending) && !ASKS_SOMETHING_ELSE.test(question);
  const answer = text.slice(0, ANSWER_CHARS).trimEnd();
  // A circuit has pins too. A PIN is digits.
  if (ending.match(MENTIONS_SECRET)?.every((word) => word === "pin") && !/\b\d{4}/.test(answer)) return;
  const start = ANSWER_LEAD_IN.exec(answer)?.[0].length ?? 0;
  // Where words begin, also straight after Chinese or Japanese.
  for (const { index } of answer.matchAll(/(?<!\S)\S|(?<=[\u3000-\u9fff\uff00-\uffef])[!-~]/g)) {
    const value = valueAt(answer, index);
    const before = lineBefore(answer, index);
    if (!value || /^[/!][a-z]+$/.test(value.text) || NAMES_A_HASH.test(before.slice(-8))) continue;
    const isAlone = (index === start || /^\S+ \/ $/.test(before)) && /^(?:\W*$|, | [-–—(]| thanks)/.test(value.after);
    if (looksLikePassword(value)) {
      if (isAsked || (isAlone && value.text.length >= 8 && !/^[a-f\d-]+$/.test(value.text))) yield value;
    } else if (isAlone && isPlausible(value)) {
      if (takesWords || (isAsked && value.text.length >= 16 && !isIdentifier(value.text))) yield value;
    }
  }
  // A passphrase, a code in groups, or a password so full of symbols that it looks like code.
  const whole = answer.slice(start);
  const isPhrase = isPassphrase(/phrase/i.test(ending) ? whole.toLowerCase() : whole);
  const isOdd = /^(?=.*\d)(?=.*[!#%^&*([])(?!.*\[redacted)\S{8,}$/.test(whole);
  if (takesWords && (isPhrase || isOdd || /^\d{3,4}(?:[ -]\d{3,4})*$/.test(whole))) yield { text: whole, start };
}
