// Git outside the sandbox. Never point it at a clone in which a Worker or a setup has run: its files could run code here.
import { glob, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { orNothing, type ProgramOptions, runProgram } from "../system/program.ts";

export const SUBMODULE_MODE = "160000";

export type GitSettings = [key: string, value: string][];

export interface GitOptions extends ProgramOptions {
  settings?: GitSettings;
}

const ALWAYS: GitSettings = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["core.quotePath", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  // Only this version lets a commit be fetched by its id.
  ["protocol.version", "2"],
];

/** Set when Drover is started from a git hook or alias. They would point every command at that repository. */
const POINTS_ELSEWHERE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|CONFIG_(COUNT|KEY|VALUE)|AUTHOR|COMMITTER)/;

/** In a repository of Drover's own, where the user's settings, such as filters and templates, must not apply. */
export function git(folder: string, args: string[], options: GitOptions = {}): Promise<string> {
  return userGit(folder, args, { ...options, env: { GIT_CONFIG_GLOBAL: "/dev/null", ...options.env } });
}

/** For a `diff` or a `log` that may be of any size: git writes it to a file, which lasts while `use` runs. */
export async function withOutputOf<Result>(
  folder: string,
  [command, ...args]: [string, ...string[]],
  use: (file: string, bytes: number) => Promise<Result>,
  options: GitOptions = {},
): Promise<Result> {
  const file = join(folder, `output-${crypto.randomUUID()}`);
  try {
    await git(folder, [command, `--output=${file}`, ...args], options);
    return await use(file, (await stat(file)).size);
  } finally {
    await rm(file, { force: true });
  }
}

/** With the user's settings and logins. Their hooks still do not run. */
export function userGit(
  folder: string,
  args: string[],
  { settings = [], env, ...options }: GitOptions = {},
): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !POINTS_ELSEWHERE.test(name));
  // In the environment, since a setting may hold a login and a command line is public.
  const all = [...ALWAYS, ...settings];
  const configuration = all.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  const quiet = { LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", GIT_OPTIONAL_LOCKS: "0" };
  const variables = {
    ...Object.fromEntries([...inherited, ...configuration]),
    GIT_CONFIG_COUNT: String(all.length),
    ...quiet,
    ...env,
  };
  return runProgram("git", ["-C", folder, ...args], { ...options, env: variables });
}

const openQuestions = new Map<string, Promise<string>>();

/**
 * For what only the user changes, such as their name. All who ask the same at the same time share one process, as the
 * deliveries of one `merge all` do. Exit code 1 is an empty answer.
 */
export function askUserGit(repo: string, args: string[]): Promise<string> {
  const key = JSON.stringify([repo, args]);
  const answer =
    openQuestions.get(key) ?? userGit(repo, args, { alsoFine: [1] }).finally(() => openQuestions.delete(key));
  openQuestions.set(key, answer);
  return answer;
}

export function commitAt(repo: string, ref: string): Promise<string | undefined> {
  return orNothing(userGit(repo, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]));
}

export async function isAncestor(folder: string, older: string, newer: string): Promise<boolean> {
  return (await git(folder, ["rev-list", "--max-count=1", older, "--not", newer])) === "";
}

/** For a repository that only this process writes to, where any lock is from one that was killed. */
export async function removeStaleLocks(folder: string): Promise<void> {
  for await (const lock of glob("{*,refs/**/*}.lock", { cwd: folder })) await rm(join(folder, lock));
}
