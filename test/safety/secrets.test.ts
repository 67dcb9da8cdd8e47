import { expect, it } from "vitest";
import { excerpt, redact, redactedEnd, redactedStart, secretsIn } from "../../src/safety/secrets.ts";
import { readSet, score } from "./secret-set.ts";

it.each([
  ["my key is sk-ant-api03-abcdefgh12345678", "my key is [redacted]"],
  [`ghp_${"aB3".repeat(12)}?`, "[redacted]?"],
  ["id AKIAABCDEFGHIJKLMNOP.", "id [redacted]."],
  ["Authorization: Bearer abc.def.ghi12345", "Authorization: Bearer [redacted]"],
  ["postgres://app:hunter2@db/x", "postgres://app:[redacted]@db/x"],
  ["DB_PASSWORD=swordfish npm start", "DB_PASSWORD=[redacted] npm start"],
  ['{"api_key": "Zx81-qq"}', '{"api_key": "[redacted]"}'],
  ["the password is hunter2x", "the password is [redacted]"],
  ["log in with password Tr0ub4dor3x", "log in with password [redacted]"],
  ["aws_secret_access_key wJalr/K7MDENG", "aws_secret_access_key [redacted]"],
  ["authorization: bearer abc.def.ghi12345", "authorization: bearer [redacted]"],
  ["-----BEGIN RSA PRIVATE KEY-----\nMIIE", "[redacted]\n"],
])("redacts %j", (text, expected) => expect(redact(text)).toBe(expected));

it.each([
  "DB_PASS=@",
  "MYSQL_PWD=@ mysql",
  "SECRET_KEY_BASE=@",
  "OPENAI_KEY=@",
  "POSTGRES_PASSWORD: @",
  "login --password @",
  "login --auth-token @",
  "curl -s -u admin:@ localhost",
  "mysql -u root -p@ shop",
  "'password' => '@'",
  'password := "@"',
  'password: str = "@"',
  'password        = "@"',
  "<password>@</password>",
])("redacts the value in %j, also when it is all letters", (form) => {
  for (const value of ["Tr0ub4dor3x", "CorrectHorseBattery"]) {
    expect(redact(form.replace("@", value))).toBe(form.replace("@", "[redacted]"));
  }
});

it.each([
  "use the --password option",
  "fix token refresh in auth2.ts",
  "the token parser2.ts is slow",
  "password: string;",
  "mysql -u root -p shop",
  "rename getUserAccountSettingsFromDatabase",
  "the token: expired again",
  "see src/task-runner-configuration-v2.ts",
  "basic authentication fails",
  "revert 9f8a7b6",
])("leaves %j", (text) => expect(redact(text)).toBe(text));

it.each([
  "All tests pass. `@` is the new helper",
  "Checks pass... `@` is new",
  "Lint, types and tests all pass: `@` is new",
  'It no longer logs the password. "@" does that',
  "Fixed the secret. **@** is the new helper",
])("after %j, keeps a name and still masks a password", (form) => {
  for (const name of ["looksNumeric", "parse2Flags", "read_config"])
    expect(redact(form.replace("@", name))).toBe(form.replace("@", name));
  expect(redact(form.replace("@", "Tr0ub4dor3x"))).toBe(form.replace("@", "[redacted]"));
});

it("leaves no half of a key at the limit", () => {
  expect(excerpt("use sk-abcdEFGH1234abcdEFGH1234 for it", 12)).toBe("use [redact…");
});

it("masks before it cuts, so a value is found though its label is cut off", () => {
  const manifest = "- name: DB_PASSWORD\n  value: kubecanary\n- name: PORT";
  expect(redactedEnd(manifest, 26)).toBe("…: [redacted]\n- name: PORT");
  expect(redactedStart("postgres://app:urlcanary@db/shop", 22)).toBe("postgres://app:[redac…");
});

it.each([
  ["Kai", "kai says: the kaiser has Kai's haikai in askKai", "# says: the kaiser has #'s haikai in ask#"],
  ["Run", "Run it, then run the Runner", "# it, then run the Runner"],
  ["Zorblax", "myzorblaxclient", "my#client"],
  ["田中", "请告诉田中先生", "请告诉#先生"],
])("masks the hidden name %s, and no other word that happens to hold it", (name, text, masked) => {
  expect(redact(text, { known: [name] })).toBe(masked.replaceAll("#", "[redacted]"));
});

it("masks a secret where it is repeated with no label", () => {
  const known = secretsIn("butterscotch", "What is the password?");
  expect(redact("I logged in with butterscotch.", { known })).toBe("I logged in with [redacted].");
  expect(redact("pw: otter4life\nand otter4life opens both")).toBe("pw: [redacted]\nand [redacted] opens both");
  expect(redact("image: postgres\npassword: postgres")).toBe("image: postgres\npassword: [redacted]");
});

const setNamed = (name) => readSet(new URL(`../../fixtures/secrets/${name}.ndjson`, import.meta.url));
const rows = setNamed("development");

it("catches at least 95% of the secrets in the blind set", () => {
  const { secrets, missed } = score(setNamed("blind"));
  expect(missed.length / secrets).toBeLessThanOrEqual(0.05);
});

it("catches every secret of the set that the rules were fitted to, and masks none of their look-alikes", () => {
  const { secrets, lookAlikes, missed, wronglyMasked } = score(rows);
  expect([missed, wronglyMasked]).toEqual([[], []]);
  expect([secrets >= 150, lookAlikes >= 300]).toEqual([true, true]);
});

it("keeps the number of lines, and changes nothing the second time", () => {
  for (const { text, asked } of rows) {
    const masked = redact(text, { asked });
    expect(masked.split("\n").length).toBe(text.split("\n").length);
    expect(redact(masked, { asked })).toBe(masked);
  }
});

it.each([
  ["Summ3rtime22", "sorry, typo: Summ3rtime23.", "sorry, typo: [redacted]."],
  ["wr0ngpa55", "r1ghtpa55", "[redacted]"],
  ["wr0ngpa55", "see commit 3fa85f64e in utf8 mode", "see commit 3fa85f64e in utf8 mode"],
])("after the password %s, %j is %j", (password, text, masked) => {
  expect(redact(text, { known: [password] })).toBe(masked);
});
