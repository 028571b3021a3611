// Puts libraries' commits in the place of their released packages, in one sandbox. All of that lies in its home or among
// its ignored files, so no template, no other sandbox and no commit gets any of it.

import { readFile, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { clipMiddle, fenced, lines, listed } from "../../core/text.ts";
import { inClone } from "../clone/clone.ts";
import { chooseCommands } from "../detection/commands.ts";
import { detectCommands } from "../detection/detect.ts";
import { load, save } from "../files/access.ts";
import { git } from "../git/git.ts";
import { type CommandResult, LINKS, type Run, runScript, runSetupCommand } from "../sandbox/command.ts";
import type { SitePaths } from "../sandbox/site.ts";
import { findProgram } from "../sandbox/view.ts";
import { LANGUAGES, type Placed, word } from "./languages.ts";
import { type Linked, readText } from "./library.ts";
import { type Language, NPM_SECTIONS, tableIn } from "./manifests.ts";

export const RELINK = `~/${LINKS}/.link`;

const PRELUDE = `set -eo pipefail; links="$HOME/${LINKS}"; fail() { echo "$1" >&2; exit 1; }`;
/** Builds often ask git for something. The library's history stays outside. */
const UNPACK = `mkdir -p "$1"; cd "$1"; tar -xzf -; export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet && git add --all && git -c user.name=Drover -c user.email=drover@localhost commit --quiet --message Library`;
/** Those that decide how a JavaScript project is installed. */
const NPM_FILES = [
  "package.json",
  "package-lock.json",
  "pnpm-lock.yaml",
  "pnpm-workspace.yaml",
  "yarn.lock",
  ".yarnrc.yml",
  "bun.lock",
  "bun.lockb",
];

export class LinkFailure extends Refusal {
  constructor(linked: Linked[], what: string, output: string) {
    super(
      "conflict",
      lines(`The change to ${listed(linked.map(({ name }) => name))} ${what}:`, fenced(clipMiddle(output, 4000))),
    );
  }
}

/** Unpacks and builds them. It comes before the consumer's setup, which may ask for a version that only they have. */
export async function placeLibraries(run: Run, seen: SitePaths, linked: Linked[]): Promise<void> {
  const home = posix.join(seen.home, LINKS);
  await inClone(run, 'rm -rf "$1"; mkdir "$1"', [home]);
  const uses: Placed[] = [];
  const installs: string[] = [];
  for (const library of linked) {
    const root = posix.join(home, encodeURIComponent(library.name));
    await runScript(run, {
      script: `set -e; ${UNPACK}`,
      args: [root],
      stdin: await archiveOf(library),
      maxBytes: 100_000,
    });
    uses.push(...library.uses.map((use) => ({ ...use, root })));
    const setup = await setupOf(library);
    if (setup) installs.push(`(cd ${word(root)}; bash -c ${word(setup)})`);
  }
  const byLanguage = [...Map.groupBy(uses, ({ provider }): Language => provider.language)];
  const after = byLanguage.map(([language, some]) => LANGUAGES[language].after?.(some));
  await save(run, posix.join(home, ".link"), Buffer.from(lines(PRELUDE, `cd ${word(seen.files)}`, ...after)));
  const before = byLanguage.map(([language, some]) => LANGUAGES[language].before(some, home));
  await runStep(run, linked, "could not be built", lines(PRELUDE, ...installs, ...before));
}

/** It comes after the consumer's setup. */
export function installLinks(run: Run, linked: Linked[]): Promise<void> {
  return runStep(run, linked, "could not be linked", `bash ${RELINK}`);
}

/**
 * Runs the consumer's setup. A package.json may ask for a version that is not released, which its lock file cannot have.
 * So if that fails, it runs with what the commit `former` asked for, and then without the package.
 */
export async function setUpBeside(
  run: Run,
  linked: Linked[],
  setup: string,
  former: { history: string; commit: string },
): Promise<CommandResult> {
  const first = await runSetupCommand(run, setup);
  const wanted = linked
    .flatMap(({ uses }) => uses.flatMap(({ dependents }) => dependents))
    .filter(({ alias }) => alias);
  if (first.ok || wanted.length === 0) return first;
  const byPath = Map.groupBy(wanted, ({ path }) => path);
  const originals = new Map<string, Buffer>();
  for (const path of byPath.keys()) originals.set(path, await load(run, path));
  try {
    for (const isLeftOut of [false, true]) {
      for (const [path, original] of originals) {
        const earlier = isLeftOut ? undefined : await readText(former.history, former.commit, path);
        const aliases = byPath.get(path)?.flatMap(({ alias }) => alias ?? []) ?? [];
        await save(run, path, Buffer.from(withEarlier(original.toString(), earlier, aliases)));
      }
      const result = await runSetupCommand(run, setup);
      if (result.ok) return result;
    }
    return first;
  } finally {
    for (const [path, original] of originals) await save(run, path, original);
  }
}

function withEarlier(now: string, earlier: string | undefined, aliases: string[]): string {
  const [manifest, before]: unknown[] = [JSON.parse(now), JSON.parse(earlier ?? "{}")];
  for (const section of NPM_SECTIONS)
    for (const alias of aliases) tableIn(manifest, section)[alias] = tableIn(before, section)[alias];
  return JSON.stringify(manifest, null, 2);
}

async function runStep(run: Run, linked: Linked[], failure: string, script: string): Promise<void> {
  const { ok, text } = await runSetupCommand(run, script);
  run.signal.throwIfAborted();
  if (!ok) throw new LinkFailure(linked, failure, text);
}

/** The other languages' tools fetch what a package needs as they build it. */
async function setupOf({ history, tree, commands, uses }: Linked): Promise<string | undefined> {
  if (!uses.some(({ provider }) => provider.language === "npm")) return undefined;
  const files = new Map<string, string | undefined>();
  for (const path of NPM_FILES) files.set(path, await readText(history, tree, path));
  const has = (program: string): boolean => findProgram(program) !== undefined;
  return chooseCommands(commands, detectCommands({ read: (path) => files.get(path), list: () => [], has })).setup;
}

async function archiveOf({ history, tree }: Linked): Promise<Buffer> {
  const file = join(history, `archive-${crypto.randomUUID()}`);
  await git(history, ["archive", "--format=tar.gz", "-1", `--output=${file}`, tree]);
  return readFile(file).finally(() => rm(file));
}
