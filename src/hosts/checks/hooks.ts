// The repository's commit hooks. They run in a sandbox, on the whole change as if it were about to be committed.

import { access, constants, readFile } from "node:fs/promises";
import { isAbsolute, join, posix, resolve } from "node:path";
import { quote } from "shell-quote";
import { inClone } from "../clone/clone.ts";
import { git } from "../git/git.ts";
import { gitFolderOf } from "../git/repository.ts";
import { settingsOf } from "../git/settings.ts";
import { type CommandResult, runCheckCommand, runScript } from "../sandbox/command.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import type { Checked } from "./check.ts";
import { type Bench, inFreshCheckout } from "./fresh-checkout.ts";

const NAMES = ["pre-commit", "commit-msg"] as const;
const FRAMEWORK = ".pre-commit-config.yaml";
const STAGE = `git reset --quiet --hard; git log -1 --format=%B > .git/COMMIT_EDITMSG; git reset --quiet --soft "$1"; git write-tree > "$TMPDIR/staged"`;
const REQUIRE_UNCHANGED = `git diff --quiet "$(cat "$TMPDIR/staged")" || {
  echo "The hook changed these files. Make the same changes:"; git --no-pager diff "$(cat "$TMPDIR/staged")"; exit 1; }`;

interface Hook {
  name: (typeof NAMES)[number];
  command: string;
  /** Of one that lies in the user's git folder, and so in no commit. */
  content?: Buffer;
}

export async function checkHooks(bench: Bench, base: string, commit: string): Promise<Checked[]> {
  const hooks = commit === base || bench.recipe.repo.hooks === false ? [] : await findHooks(bench, commit);
  if (hooks.length === 0) return [];
  const results = await runHooks(bench, hooks, base, commit);
  const failing = hooks.filter((_, index) => !results[index]?.ok);
  const libraries = bench.libraries.filter(({ isInherited }) => isInherited);
  // One that fails with nothing to commit cannot work here, which is not the Worker's doing.
  const onBase = failing.length > 0 ? await runHooks({ ...bench, libraries }, failing, base, base) : [];
  return hooks.map((hook, index): Checked => {
    const check = { by: "hook", command: hook.name } as const;
    const seen = { trial: { ...(results[index] as CommandResult), blocked: [] }, flaky: [] };
    const before = onBase[failing.indexOf(hook)];
    if (!before) return { check, verdict: { ...seen, name: "passes" } };
    if (before.isMissing && seen.trial.isMissing) return { check, verdict: { ...seen, name: "cannot-run" } };
    if (before.ok) return { check, verdict: { ...seen, name: "fails", tests: [], isBaseRed: false } };
    return {
      check,
      verdict: { ...seen, name: "fails-as-before", base: { ...before, blocked: [] }, doubt: "no-report" },
    };
  });
}

function runHooks(bench: Bench, hooks: Hook[], base: string, commit: string): Promise<CommandResult[]> {
  return inFreshCheckout(bench, commit, async ({ run }) => {
    await inClone(run, STAGE, [base]);
    const results: CommandResult[] = [];
    for (const { name, command, content } of hooks) {
      const script = 'mkdir -p .git/own-hooks; cat > ".git/own-hooks/$1"; chmod +x ".git/own-hooks/$1"';
      if (content) await runScript(run, { script, args: [name], stdin: content, maxBytes: 1000 });
      const whole =
        name === "commit-msg" ? `${command} .git/COMMIT_EDITMSG` : `${command} || exit\n${REQUIRE_UNCHANGED}`;
      results.push(await runCheckCommand(run, `export PATH="$PWD/node_modules/.bin:$PATH"\n${whole}`));
    }
    return results;
  });
}

async function findHooks({ recipe: { repo }, results, isExposed }: Bench, commit: string): Promise<Hook[]> {
  const [, configured] = (await settingsOf(repo.path, "^core\\.hookspath$", "--local")).at(-1) ?? [];
  const isInside = configured !== undefined && !isAbsolute(configured) && !/^(\.\.|~)/.test(configured);
  const folders = [...(isInside ? [posix.normalize(configured)] : []), ".husky", ".githooks"];
  const candidates = [FRAMEWORK, ...folders.flatMap((folder) => NAMES.map((name) => posix.join(folder, name)))];
  const tracked = splitAtNul(await git(results, ["ls-tree", "-z", "--name-only", commit, "--", ...candidates]));
  const usersFolder = configured ? resolve(repo.path, configured) : join(await gitFolderOf(repo.path), "hooks");

  const find = async (name: Hook["name"]): Promise<Hook[]> => {
    const path = folders.map((folder) => posix.join(folder, name)).find((each) => tracked.includes(each));
    // Husky runs its hooks this way, and those of its older versions load a file that only its install makes.
    if (path?.startsWith(".husky/")) return [{ name, command: `sh -ec "$(grep -v '_/husky.sh' ${path})" ${path}` }];
    if (path) return [{ name, command: quote([`./${path}`]) }];
    if (name === "pre-commit" && tracked.includes(FRAMEWORK)) return [{ name, command: "pre-commit run" }];
    // The user's own may hold a login, and what Husky generates does nothing without a tracked hook.
    const isWanted = !isExposed && !configured?.startsWith(".husky");
    const file = join(usersFolder, name);
    const content = isWanted && (await orNothing(access(file, constants.X_OK).then(() => readFile(file))));
    return content ? [{ name, command: `.git/own-hooks/${name}`, content }] : [];
  };
  return (await Promise.all(NAMES.map(find))).flat();
}
