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

const NAME = raw`(?:${PASSWORD_WORDS}|pass|pw|psk|secret|token|key|auth|cred|sig|sess|pin|login)[\w.-]{0,40}`;
const PASSWORD = raw`(?<![a-z_.-])(?:\w{0,10}passwort|${PASSWORD_WORDS}|pwd?|mdp|clave|psk|(?<=\b(?:the|my|and|with|db|root|admin|sudo|ssh|wifi) |, )pass)(?![a-z_-])`;
const KEY = raw`\b(?<!(?:cache|primary|foreign|sort|partition|idempotency|public|gpg|host|page|object|dedup\w{0,8})[ -])(?:token|secret|(?:api)?key|pat|chave|schlüssel|jeton)\b|clé|токен|ключ|密钥|令牌|トークン|キー|토큰`;
const PIN = raw`\b(?:pin|otp|totp|2fa|mfa|cv[vc]2?|(?:verification|security|recovery|backup|one-time|auth\w{0,12}) code)\b(?: code)?|验证码`;
const LOGIN = raw`\b(?:creds?|credentials?|log(?:ged|ging|s)? ?in|sign(?:ed)? ?in|user(?:name)?|account|auth(?:enticate)?|zugang\w{0,8}|credenciales|identifiants)\b|логин|账号`;
const IS = raw`(?:[ \t](?:is|was|are|to|be|as|ist|lautet|es|est|c'est|é|è|är|er|on|jest|je|adalah|là|это|[-–—→]|->)[ \t:]|['’]s |[ \t]?[:=：]|[是为為は는은])(?: ?(?:now|still|just|actually|set to|jetzt|ahora)\b)?[ \t]{0,4}`;
/** "for the staging box", between a word and its value. */
const WHOSE = raw`(?:[^\n.,;!?。]|\.(?=\w)){0,60}?`;

const NEAR_PASSWORD = new RegExp(`(?:${PASSWORD})(?:[^.]|\\.\\w){0,60}$`, "i");
const NEAR_LOGIN = new RegExp(`${PASSWORD}|${LOGIN}`, "i");
const ACCOUNT = /^(?:admin\w*|root|user\w*|guest|deploy\w*|test\w*|demo|sa|svc[\w-]*|ubuntu|elastic|\S+@\S+\.\w+)$/i;

/** After a name in code or configuration. */
const AFTER_NAME = [
  // NAME=value, "name": "value", name: str = "value", ${NAME:-value}
  form(
    raw`(?:\\?["'\x60]|\*\*)?\]?[ \t]{0,40}(?:(?::[ \t]?&?| )(?:str|string|SecretStr|text)\??[ \t]?=|=>|:=|:-|\?=|<-|={1,3}|:(?!:)(?:\*\*(?= ))?)[ \t]{0,40}(?:[b@](?=["'])|(?:\[\]byte|String::from|SecretStr|new String|Buffer\.from)\((?=["']))?`,
    isAssigned,
  ),
  form(
    raw` ?[:=] ?(?<value>[a-z]{3,12}(?: [a-z]{3,12}){3,23})$`,
    (value, label) => isNamed(value, label) && isPassphrase(value.text),
  ),
  // Kubernetes' name and value, XML's attributes and tags, YAML's block scalars, a table's cells.
  form(raw`["']?,?\s{1,60}["']?(?:value|default)["']? {0,10}[:=] ?`, isNamed),
  form(raw`(?<=- value: ["']?(?<value>[^\s"']{1,200})["']?\s{1,60}name: ["']?[\w.-]{1,60})`, isNamed),
  form(raw`["']? \{[^{}]{0,200}?\bdefault {0,10}= `, isNamed),
  form(raw`(?:"?>|</key>\s{0,40}<string>)(?<value>[^\s<]{1,500})</`, isNamed),
  form(raw`: [|>]-?\r?\n[ \t]{1,60}`, isNamed),
  form(raw` {0,40}\| {1,40}`, (value, label) => isNamed(value, label) && looksLikePassword(value)),
  // define("NAME", "value"), setPassword("value"), env.NAME ?? "value", login("user", "value")
  form(
    raw`(?:["']\)?, ?|(?<=(?:set|with)\w{1,30}|\.password)\(|["']?[)\]]?(?: \|\| | \?\? | or |\)?\.(?:fill|type|send_keys)\())(?=["'])`,
    (value, label) =>
      isNamed(value, label) && (looksLikePassword(value) || (/^[);]/.test(value.after) && !isIdentifier(value.text))),
  ),
  form(raw`(?<=auth\w{0,12}|login|credentials?)(?: ?= ?)?\(["'][^"'\n]{1,80}["'], ?(?=["'])`, isPlausible),
  // --name value, and files with no equals sign: Dockerfile, .netrc, redis.conf.
  form(
    " +(?!-)",
    (value, label) =>
      isNamed(value, label) && (takesNextWord(label) || (label.name.includes("_") && looksLikeKey(value))),
  ),
];

/** After a word for a password in a sentence. */
const AFTER_PASSWORD = [
  form(IS, isStated),
  form(raw` (?:for|of|on|to|für|de|del|du|da|do|di|от|для) ${WHOSE}(?: (?:is|ist|es|est|é|è) |: )`, isStated),
  form(`${WHOSE}${IS}`, looksLikePassword),
  form(
    raw`[ \t]+|(?<=[^ -~])`,
    (value, { before }) =>
      looksLikePassword(value) ||
      (/\b(?:with|and|using) $|, $/.test(before) && isStated(value) && (value.quoted || NEAR_LOGIN.test(before))),
  ),
  form(
    raw`(?:${WHOSE}(?::| is))?[ \t]?\r?\n\s{0,10}(?:\x60{3}\w*\n)?`,
    (value) => value.after === "" && looksLikePassword(value),
  ),
  form(
    raw`(?<=(?<!\S)["'\x60]?(?<value>[^\s"'\x60]{6,100})["'\x60]? (?:is|as|for|als|como|comme) (?:(?:the|my|our|your) (?:\w+ ){0,2})?\S{2,12})`,
    looksLikePassword,
  ),
  form(raw`(?: for ${WHOSE})?${IS}(?<value>[a-z]{3,12}(?: [a-z]{3,12}){3,23})`, ({ text }) => isPassphrase(text)),
];
const AFTER_PIN = form(
  raw`(?:(?: (?:for|of|on) ${WHOSE})?${IS}| )(?<value>\d{3,4}(?:[ -]?\d{1,6}){0,3})(?![\w-]|\.\d| (?:char|bit|byte|time))`,
  ({ text }, { name }) => text.length > 3 || /cv|sec/i.test(name),
);

/** Programs and statements that take a password with no word for it, up to where the password begins. */
const COMMANDS = [
  raw`sshpass\s+-p ?|(?:mysql|mariadb|7za?\b|(?:un)?rar\b).{0,200}?\s-p(?=\S)|redis-cli\b.{0,200}?\s(?:-a|AUTH) `,
  raw`(?:(?:docker|podman|az|oc|cf|registry) login|mongo\w{0,8}|cqlsh|cypher-shell|xfreerdp)\b.{0,200}?\s(?:-p |/p:)`,
  raw`(?:sqlcmd|bcp|(?:un)?zip|ipmitool|mosquitto_\w{3})\b.{0,200}?\s-P ?|ldap\w{3,6}\b.{0,200}?\s-w |ssh-keygen\b.{0,200}?\s-[NP] |plink\b.{0,200}?\s-pw `,
  raw`(?:curl|wget|http|lftp) .{0,200}?(?<=\s)(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?["']?[^\s:,]{1,100}[:,]|smbclient\b.{0,200}?\s-U ?["']?[^\s%]{1,60}%`,
  raw`openssl\b.{0,200}?\s(?:pass:|-k )|htpasswd -\w{0,4}b\w{0,4} (?:-\w )?\S{1,200} \S{1,60} |net user \S{1,60} (?!/)|(?:rabbitmqctl (?:add_user|change_password)|wpa_passphrase) \S{1,60} `,
  raw`secret set\b.{0,80}?\s(?:-b|--body) |ConvertTo-SecureString (?:-String )?|(?:sudo -S|--password-stdin)\b.{0,80}?<<< ?`,
  raw`(?:echo|printf) (?:-n )?(?=.{1,100}\|.{0,100}(?:sudo -k?S|--password-stdin|chpasswd|passwd --stdin|--with-token))`,
  raw`(?:IDENTIFIED (?:WITH \w{1,40} )?BY|identified by|(?:WITH|ENCRYPTED|LOGIN) PASSWORD|(?:with|encrypted) password) (?=['"])`,
];

/** Each kind of label, and the forms that are tried where one ends. */
const LABELS: [label: RegExp, forms: Form[]][] = [
  [new RegExp(NAME, "gi"), AFTER_NAME],
  [new RegExp(PASSWORD, "gi"), [...AFTER_PASSWORD, AFTER_PIN]],
  [new RegExp(PIN, "gi"), [AFTER_PIN]],
  [
    /\b(?:mnemonic|(?:seed|recovery) (?:phrase|words))/gi,
    [form(raw`${WHOSE}${IS}\s?["']?(?<value>[a-z]{3,8}(?: [a-z]{3,8}){11,23})`, isLiteral)],
  ],
  [
    new RegExp(KEY, "gi"),
    [
      form(
        raw`${IS}|[ \t]+`,
        (value) => looksLikeKey(value) || isComplex(value) || (value.text.length >= 20 && isStated(value)),
      ),
      form(raw`(?: (?:for|of|on|from|i) ${WHOSE})?${IS}\s{0,4}`, looksLikeKey),
    ],
  ],
  [
    new RegExp(raw`\b(?:${COMMANDS.join("|")})`, "g"),
    [
      form("", (value) =>
        value.quoted ? isLiteral(value) : isPlausible(value) || (isLiteral(value) && /\d/.test(value.text)),
      ),
    ],
  ],
  [
    /\b(?:bearer|basic|authorization["']?: ["']?\w{1,12}) /gi,
    [
      form(
        "",
        (value) =>
          value.text.length >= 12 &&
          isLiteral(value) &&
          (looksLikeKey(value) || /^\w+=+$|\..*\d|^(?:[^A-Z]*[A-Z]){5}/.test(value.text)),
      ),
    ],
  ],
  // scheme://user:value@host, and scheme://value@host
  [
    /:\/\//g,
    [
      form(raw`[^\s:/"']{0,100}:(?!\d{1,5}[/?,])(?<value>[^\s"'<>]{1,200})@(?=[\w[$])`, isLiteral),
      form(
        raw`(?<value>[^\s:/@"']{12,200})(?::(?:x-oauth-basic)?)?@`,
        (value) => isLiteral(value) && /\d|^[A-Za-z_]{16,}$/.test(value.text),
      ),
    ],
  ],
  // Go's user:value@tcp(host), Oracle's user/value@host, and a line of .pgpass.
  [
    /\w:(?=[^\s:]{1,100}@(?:tcp|unix)\()|\b(?:sqlplus |thin:)\w{1,40}\/|^[\w.*-]{1,100}:(?:\d{4,5}|\*):[a-z*][\w-]{0,60}:[a-z][\w-]{0,60}:/gm,
    [form(raw`(?<value>[^\s"']{1,100}(?=@)|[^\s"']{1,100}$)`, isLiteral)],
  ],
];
/** The start of any word that holds a digit. */
const WORD_WITH_DIGIT = /(?<![!#-&*-_a-~])(?=[!#-&*-_a-~]{6})(?=[!#-&*-/:-_a-~]{0,60}\d)/g;
const MANIFEST_DATA = /^(?:data|stringData):[ \t]*\r?\n(?:(?:[ \t].*)?\r?\n)*(?:[ \t].*)?/gm;

/** Secrets that show by what stands beside them. */
export function* labelledSecrets(text: string): Generator<Value> {
  for (const [pattern, forms] of LABELS) {
    for (const { index, 0: word } of text.matchAll(pattern)) {
      const line = lineBefore(text, index);
      const start = line.search(/(?<![\w.-])[\w.-]*$/);
      for (const [link, accepts] of forms) {
        link.lastIndex = index + word.length;
        const match = link.exec(text);
        if (!match) continue;
        const span = match.indices?.groups?.value;
        const value = span
          ? { text: text.slice(...span), start: span[0], quoted: false, after: "" }
          : valueAt(text, link.lastIndex);
        if (value && accepts(value, { name: line.slice(start) + word, before: line.slice(0, start), link: match[0] }))
          yield value;
      }
    }
  }
  yield* loosePasswords(text);
  yield* manifestSecrets(text);
}

function isNamed(value: Value, { name }: Label): boolean {
  return isSecretOf(name, value);
}

/** As `isNamed`, but a bare word may also be a variable in code, or the start of a sentence. */
function isAssigned(value: Value, { name, before, link }: Label): boolean {
  // An id names a session as often as it opens one. In a cookie it opens one.
  if (/cookie/i.test(before) && /sess|sid|auth/i.test(name)) return looksLikePassword(value);
  if (!isSecretOf(name, value)) return false;
  if (value.quoted || looksLikePassword(value)) return true;
  if (link === "=" || link === ":-") return !/^[,)]/.test(value.after);
  const isInCode =
    /[({]|\b(?:const|let|var|val|self|this|return)\b/.test(before + name) || /^[;,]\s*$/.test(value.after);
  return !isInCode && !isIdentifier(value.text) && /^\s*(?:$|#|[.,;])/.test(value.after);
}

function takesNextWord({ name, before }: Label): boolean {
  return (
    /^-|^(?:requirepass|masterauth|rootpw)$/.test(name) ||
    /(?:^ENV|\b(?:config\w* set|setx|set -\w+)|^machine \S+ login \S+) $/.test(before) ||
    (name === "password" && /^\s+$|wifi connect/.test(before))
  );
}

/** Passwords after `user:` or `user /`, somewhere after a word for one, or that could be nothing else. */
function* loosePasswords(text: string): Generator<Value> {
  for (const { index } of text.matchAll(WORD_WITH_DIGIT)) {
    const word = valueAt(text, index);
    if (!word || word.text.length > 120) continue;
    const before = lineBefore(text, index);
    const [, user = "", mark = ""] = /^([a-z][\w.@+-]+)([:/])(?![/:])/i.exec(word.text) ?? [];
    const value = user ? valueAt(text, index + user.length + 1) : word;
    if (!value || !looksLikePassword(value) || /^[\d.]+(?:-|$)|^[a-f\d]+$|[/:=]/.test(value.text)) continue;
    const hasSymbol = /^[\w!@#$%^&*-]+$/.test(value.text) && /[!@#$%^&*]/.test(value.text);
    // `Repo#904`, `pkg@v2`, `Class#method2`, `Outer$1`, `a1*b`
    const isReference = /^[\w-]+(?:[#@!]v?\d+|#[a-z]\w+|!)$|^[@#]|[$%*]|&&/i.test(value.text);
    const isStrange =
      hasSymbol && !isReference && (mark === ":" || (/[A-Z]/.test(value.text) && /[a-z]/.test(value.text)));
    const isPair = mark === ":" || /\w \/ $/.test(before);
    const isAnnounced = NEAR_LOGIN.test(before);
    if (isPair && (isAnnounced || ACCOUNT.test(user || (before.split(" ").at(-3) ?? "")))) yield value;
    else if (!isComplex(value)) continue;
    else if (isStrange || ACCOUNT.test(user) || (isAnnounced && (hasSymbol || user !== ""))) yield value;
    else if (
      /\d\d|\d.*[a-z]\d|^\w\d/.test(value.text) &&
      (NEAR_PASSWORD.test(before) || (isAnnounced && /\b(?:with|using|try) $/.test(before)))
    )
      yield value;
  }
}

/** Every value of a Kubernetes Secret, whatever its name. */
function* manifestSecrets(text: string): Generator<Value> {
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
const QUESTION_CHARS = 600;
const ANSWER_CHARS = 2000;
const ANSWER_LEAD_IN =
  /^\s*(?:(?:sure|ok|okay|yes|oh|sorry|i think)\W+)?(?:(?:it['’]?s|it is|that['’]s|should be|make it|set it to|try|use|here(?: you go| it is)?|es(?: ist)?|c['’]est)[ :,]+)?/i;

/** What a prompt gives to an agent that has just asked for a secret. */
export function* answeredSecrets(text: string, agentMessage: string): Generator<Pick<Value, "text" | "start">> {
  const ending = agentMessage.slice(-QUESTION_CHARS).replace(/[*`§]/g, "");
  const question = ending.replace(MENTIONS_SECRET, "§");
  if (!question.includes("§")) return;
  const isAsked = ASKS_FOR_SECRET.some((pattern) => pattern.test(question));
  // "Which key?" may be about sorting, so only a password or a code can be a plain word or number.
  const takesWords = isAsked && MENTIONS_PASSWORD.test(ending);
  const answer = text.slice(0, ANSWER_CHARS).trimEnd();
  const start = ANSWER_LEAD_IN.exec(answer)?.[0].length ?? 0;
  for (const { index } of answer.matchAll(/(?<![!-~]|\p{sc=Latin})[!-~]/gu)) {
    const value = valueAt(answer, index);
    if (!value) continue;
    const isAlone = index === start && /^(?:\W*$|, | [-–—(])/.test(value.after) && !/^[/!][a-z]+$/.test(value.text);
    if (looksLikePassword(value) && (isAsked || (isAlone && value.text.length >= 8 && !/^[a-f\d-]+$/.test(value.text))))
      yield value;
    else if (takesWords && isAlone && isPlausible(value)) yield value;
  }
  // A passphrase, a code in groups, or a password so full of symbols that it looks like code.
  const whole = answer.slice(start);
  const isOdd = /^(?=.*\d)(?=.*[!#%^&*([])(?!.*\[redacted)\S{8,}$/.test(whole);
  if (takesWords && (isPassphrase(whole) || isOdd || /^\d{3,4}(?:[ -]\d{3,4})*$/.test(whole)))
    yield { text: whole, start };
}
