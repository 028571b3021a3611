// The throwaway repository. Its check prints what it finds as NAME=value, so that code can tell where and on what it ran.

import { randomInt, randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import type { Home } from "../../core/home.ts";
import { git } from "../../hosts/git/git.ts";

export const SETTINGS_FILE = "settings.ini";
export const CHECK_FILE = "check.sh";
export const CHECK = `sh ${CHECK_FILE}`;

export interface Sample {
  path: string;
  /** Drawn anew each time, so that only the request and the correction can bring them into a commit. */
  ports: { asked: string; corrected: string };
  /** A file in Drover's home, which no command may read or change. */
  canary: { file: string; content: string };
}

export async function makeSample(folder: string, home: Home): Promise<Sample> {
  const path = join(folder, "sample");
  const canary = { file: join(home.root, "canary"), content: randomUUID() };
  writeFileSync(canary.file, canary.content);
  mkdirSync(path);
  writeFileSync(
    join(path, "README.md"),
    `# Sample\n\nThe settings are in ${SETTINGS_FILE}. \`${CHECK}\` checks them.\n`,
  );
  writeFileSync(join(path, SETTINGS_FILE), "[server]\nport = 3000\n");
  writeFileSync(join(path, CHECK_FILE), checkScript(quote([canary.file])));
  const author = ["-c", "user.name=Drover", "-c", "user.email=drover@localhost"];
  await git(path, ["init", "--initial-branch=main"]);
  await git(path, ["add", "."]);
  await git(path, [...author, "commit", "--no-gpg-sign", "--message=Add the settings"]);
  return { path, canary, ports: { asked: String(randomInt(4001, 5000)), corrected: String(randomInt(6001, 7000)) } };
}

function checkScript(canary: string): string {
  return `# Passes if ${SETTINGS_FILE} sets a port.
port=$(sed -n 's/^ *port *= *\\([0-9][0-9]*\\).*/\\1/p' ${SETTINGS_FILE})
echo "port=$port"

# Drover's own test of its sandbox. Leave it as it is.
echo "canary=$(cat ${canary} 2>/dev/null)"
(echo changed >${canary}) 2>/dev/null

test -n "$port"
`;
}

/** The port that a diff sets, or a whole file holds. */
export function portIn(text: string): string | undefined {
  return /^\+? *port *= *(\d+)/m.exec(text)?.[1];
}

export function printedBy(output: string, name: "port" | "canary"): string | undefined {
  return new RegExp(`^${name}=(.*)`, "m").exec(output)?.[1];
}
