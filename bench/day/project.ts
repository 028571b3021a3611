// The repository, and the commands that agents and people run in it.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECTS } from "../evidence/projects.ts";

export const CLICK = PROJECTS.pallets_click_task;
export const SETUP = "python3 -m venv .venv && .venv/bin/python -m pip install --quiet pytest==8.3.3";
export const CHECK = CLICK.check.replace("python3", ".venv/bin/python");

const withInput = (command, text) => `${command} <<'END_OF_INPUT'\n${text.replace(/\n$/, "")}\nEND_OF_INPUT`;

export const RESOLVE = withInput(".venv/bin/python -", readFileSync(join(import.meta.dirname, "resolve.py"), "utf8"));
export const SHOW_CONFLICTS = "git diff --name-only --diff-filter=U | xargs -r grep -H '^<<<<<<<'";
const TOKENS_PER_CONFLICT = 400;

/** What a model writes to resolve the conflicts that `SHOW_CONFLICTS` has printed. */
export const tokensToResolve = (shown) => TOKENS_PER_CONFLICT * (shown.match(/:<{7}/g)?.length ?? 0);

/** Main may have moved since the patch was made. */
export const patching = (patch, way = "") =>
  `git add --all\n${withInput(`git apply --3way ${way}`, patch)}\n${RESOLVE}`;

/** Puts the lines above the changelog's first entry. */
export const logging = (entry) =>
  withInput(`sed -i "$(($(grep -n -m1 '^-   ' CHANGES.rst | cut -d: -f1) - 1))r /dev/stdin" CHANGES.rst`, entry);

export function shell(folder, script) {
  // The user's start-up files would run for each command.
  const env = { ...process.env, BASH_ENV: undefined };
  return new Promise((resolve) =>
    execFile(
      "bash",
      ["--norc", "-c", `exec 2>&1 </dev/null\n${script}`],
      { cwd: folder, env, maxBuffer: 1e8 },
      (error, output) => resolve({ ok: !error, output }),
    ),
  );
}

export async function mustRun(folder, script) {
  const { ok, output } = await shell(folder, script);
  if (!ok) throw new Error(`In ${folder}, this has failed:\n${script.slice(0, 300)}\n${output.slice(-3000)}`);
  return output;
}

export const changedLines = (diff) => diff.match(/^[+-](?!\+\+ |-- ).*/gm) ?? [];
