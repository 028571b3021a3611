import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { arch, homedir, platform, release } from "node:os";
import { join } from "node:path";
import type { Home } from "../../core/home.ts";
import { redactError } from "../../core/secrets.ts";
import { VERSION } from "../../core/version.ts";

const LOGIN_IN_URL = /(?<=:\/\/)[^/\s@]*@/g;

/** For a bug report, so it holds no secret, and does not name the user's home folder. Returns its path. */
export function writeTrace(home: Home, contents: object): string {
  const machine = { drover: VERSION, node: process.version, system: `${platform()} ${release()} ${arch()}` };
  const clean = (_: string, value: unknown): unknown =>
    typeof value === "string" ? withoutSecrets(value).replaceAll(`${homedir()}/`, "~/") : value;
  const file = join(home.root, "trial-trace.json");
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  rmSync(file, { force: true });
  writeFileSync(file, `${JSON.stringify({ at: new Date(), machine, ...contents }, clean, 2)}\n`, { mode: 0o600 });
  return file;
}

export function withoutSecrets(text: string): string {
  return redactError(text).replace(LOGIN_IN_URL, "");
}
