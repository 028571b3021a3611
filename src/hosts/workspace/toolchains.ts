// What a project is built with, and which commands it offers.

import { lines, oneLine, parseOrNothing } from "../../core/text.ts";
import { readManifest } from "../detection/commands.ts";
import { type Run, runScript } from "../sandbox/command.ts";
import { orNothing, splitAtNul } from "../system/program.ts";

const MOST_COMMANDS = 30;

/** How each toolchain tells its version, by the files that show that a project uses it. */
const VERSIONS = {
  "node --version": ["package.json"],
  "python3 --version": ["pyproject.toml", "setup.py", "requirements.txt"],
  "go version": ["go.mod"],
  "cargo --version": ["Cargo.toml"],
  "java -version": ["pom.xml", "build.gradle", "build.gradle.kts"],
  "ruby --version": ["Gemfile"],
};

const ASK = `PATH=.venv/bin:$PATH; for each; do
  if said=$($each 2>&1); then echo "\${each%% *}: \${said%%$'\n'*}"; else echo "\${each%% *}: not usable here"; fi
done`;

/** Some take a while to answer, and all copies of a template have the same. */
const known = new WeakMap<object, Promise<Buffer | undefined>>();

export async function describeToolchains(run: Run, files: string, template: object): Promise<string> {
  const args = Object.entries(VERSIONS).flatMap(([command, marks]) =>
    marks.some((name) => readManifest(files, name) !== undefined) ? command : [],
  );
  if (args.length > 0 && !known.has(template))
    known.set(template, orNothing(runScript(run, { script: ASK, args, maxBytes: 2000 })));
  const versions = (await known.get(template))?.toString().trim().split("\n").map(oneLine) ?? [];
  const { scripts } = Object(parseOrNothing(readManifest(files, "package.json") ?? ""));
  const targets = readManifest(files, "Makefile")?.match(/^[a-z][\w-]*(?=:(?!=))/gim) ?? [];
  const some = (lead: string, names: string[]): string | false =>
    names.length > 0 && `${lead}: ${[...new Set(names)].slice(0, MOST_COMMANDS).join(", ")}.`;
  return lines(
    `Among your programs are ${[...versions, "git and rg"].join("; ")}.`,
    some("Its package.json has the scripts", Object.keys(Object(scripts))),
    some("Its Makefile has the targets", targets),
  );
}

/** Leaves out those whose program is not installed, which a Worker would only waste steps on. */
export async function runnableAmong(run: Run, commands: string[]): Promise<string[]> {
  if (commands.length === 0) return [];
  const script = `for each; do name=\${each%% *}; [[ $name = *[=\\(]* ]] || command -v "$name" >/dev/null && printf '%s\\0' "$each"; done; true`;
  return splitAtNul((await runScript(run, { script, args: commands, maxBytes: 1_000_000 })).toString());
}
