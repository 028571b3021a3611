// Git outside the sandbox. Never point it at a clone that a Worker has had: its files could run code here.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Refusal } from "../core/errors.ts";

const run = promisify(execFile);

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const SETTINGS = ["core.hooksPath=/dev/null", "core.quotePath=false", "gc.auto=0", "maintenance.auto=false"];

/** In a repository of Drover's own, where the user's settings, such as filters and templates, must not apply. */
export function git(folder: string, ...args: string[]): Promise<string> {
  return runGit(folder, args, { GIT_CONFIG_GLOBAL: "/dev/null" });
}

/** Where the user's repository is involved, so their settings apply. Their hooks still do not run. */
export function userGit(folder: string, ...args: string[]): Promise<string> {
  return runGit(folder, args, {});
}

async function runGit(folder: string, args: string[], variables: NodeJS.ProcessEnv): Promise<string> {
  const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
  const env = { PATH, HOME, XDG_CONFIG_HOME, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", ...variables };
  const options = ["-C", folder, ...SETTINGS.flatMap((setting) => ["-c", setting])];
  try {
    const { stdout } = await run("git", [...options, ...args], { env, maxBuffer: MAX_OUTPUT_BYTES });
    return stdout.trimEnd();
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Refusal("conflict", `git failed: ${stderr?.trim() || message}`);
  }
}

/** For questions that git answers by failing. */
export function orNothing(answer: Promise<string>): Promise<string | undefined> {
  return answer.catch(() => undefined);
}
