import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ownFilesOf } from "../../src/cluster/backups/home-files.ts";
import { messageOf, Refusal } from "../../src/core/errors.ts";
import { homeOf } from "../../src/core/home.ts";
import { errorsSince, log } from "../../src/core/log.ts";
import { keepSecretsOf, redact, WITHHELD } from "../../src/core/secrets.ts";
import { temporaryFolder } from "../support/temporary.ts";

keepSecretsOf({
  DROVER_DATABASE_URL: "postgres://drover:s3cr%40t!!@db/drover",
  DROVER_ACCOUNT_MINE_PASSWORD: "postgres",
  DROVER_ACCOUNT_OTHER_PASSWORD: "oauth2",
});

test("a short password that is no ordinary word goes from any text, also as an address holds it", () => {
  expect(redact("try s3cr@t!! or x://u:s3cr%40t!!@h")).toBe(`try ${WITHHELD} or x://u:${WITHHELD}@h`);
});

test.each([
  "Cannot reach postgres://postgres:PASSWORD@db/postgres",
  'The server said: bad command LOGIN me@example.com "PASSWORD"',
  "GET /feed?password=PASSWORD&user=postgres failed",
])("one that may be a word goes from errors, where it stands as a password: %s", (shape) => {
  const [raw, clean] = ["postgres", WITHHELD].map((value) => shape.replace("PASSWORD", value));
  log.error("Connecting", new Error(raw), true);
  expect([messageOf(new Error(raw)), new Refusal("invalid", raw).message, errorsSince(0).at(-1).message]).toEqual([
    clean,
    clean,
    clean,
  ]);
});

test("a repository's text keeps such words", () => {
  const text = "POSTGRES_PASSWORD: postgres\nauth: oauth2";
  expect(redact(text)).toBe(text);
  expect(messageOf(new Error("oauth2 was refused by postgres"))).toBe(`${WITHHELD} was refused by postgres`);
});

test("a backup loses a known secret wherever it stands in the home's files, and says where", () => {
  const home = homeOf({ DROVER_HOME: temporaryFolder() });
  mkdirSync(join(home.root, "skills"));
  writeFileSync(join(home.root, "skills/login.sh"), "login s3cr@t!! # für uns");
  writeFileSync(home.config, "# was s3cr@t!!\n");
  const { files, withheld } = ownFilesOf(home);
  expect(Object.values(files).map((file) => Buffer.from(file, "base64").toString())).toEqual([
    `login ${WITHHELD} # für uns`,
    `# was ${WITHHELD}\n`,
  ]);
  expect(withheld).toEqual(["a secret in skills/login.sh", "a secret in config.yaml"]);
});
