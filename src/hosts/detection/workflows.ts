// The lint, format and type checks that a repository's workflows run. Pure.

import { quote } from "shell-quote";
import { parseDocument } from "yaml";
import { z } from "zod";
import type { Project } from "./project.ts";

const FOLDERS = [".github/workflows", ".gitea/workflows", ".forgejo/workflows"];
const ON_A_CHANGE = ["push", "pull_request", "pull_request_target", "merge_group", "workflow_call"];

const CHECKS =
  /lint|\b(go)?fmt\b|format(?!=)\b|prettier|\btypes?\b|type-?check|typing|\bstyle\b|\b(tsc|biome|ruff|black|flake8|isort|mypy|pyright|vet|staticcheck|clippy|rubocop|shellcheck|spotless|checkstyle|detekt)/i;
const ARRANGES = /^(cd|echo|export|set|source|mkdir|cp|mv|rm|cat|chmod|git|#)( |$)|^#/;
const INSTALLS =
  /\b(install|sync|add|ci$|curl|wget|sudo|apt(-get)?|brew|docker|rustup|corepack|publish|deploy)\b|\bnpm (ci|i)\b|^yarn( --|$)/;
/** Such a step is not a check, or needs what only the CI service has. */
const UNFIT = /--(fix|write)\b(?![=-]\w)|:(fix|write)\b|\$\{\{|\$\{?(GITHUB|RUNNER)_|commitlint|\|\| *true/;
const BUILDS = /^(npm|pnpm|yarn|bun)( run)? build$/;
/** Its lines do not stand alone. */
const IS_A_SCRIPT = /^(if|for|while|case|cd|export|\w+=\S*$|\w+=["']?\$\()/m;

const defaults = z
  .object({ run: z.object({ "working-directory": z.string() }) })
  .optional()
  .catch(undefined);
const step = z.object({
  name: z.string().optional().catch(undefined),
  run: z.string().optional().catch(undefined),
  uses: z.string().optional(),
  "working-directory": z.string().optional(),
  "continue-on-error": z.unknown().optional(),
});
const job = z.object({ defaults, steps: z.array(step).default([]), "continue-on-error": z.unknown().optional() });
const workflow = z.object({
  on: z.union([
    z.string().transform((one) => [one]),
    z.array(z.string()),
    z.record(z.string(), z.unknown()).transform(Object.keys),
  ]),
  defaults,
  jobs: z.record(z.string(), job),
});

/** Actions that only run a program. */
const ACTIONS: Record<string, string> = {
  "golangci/golangci-lint-action": "golangci-lint run",
  "astral-sh/ruff-action": "ruff check",
  "psf/black": "black --check .",
};

export function checksInWorkflows({ read, list }: Project): string[] {
  const paths = FOLDERS.flatMap((folder) => list(folder).map((name) => `${folder}/${name}`));
  return paths
    .filter((path) => /\.ya?ml$/.test(path))
    .flatMap((path) => {
      const found = parseWorkflow(read(path) ?? "");
      if (!found?.on.some((event) => ON_A_CHANGE.includes(event))) return [];
      return Object.values(found.jobs).flatMap((each) =>
        checksInJob({ ...each, defaults: each.defaults ?? found.defaults }),
      );
    });
}

function checksInJob({ defaults, steps, ...rest }: z.output<typeof job>): string[] {
  let build: string | undefined;
  return steps.flatMap((each) => {
    if (each["continue-on-error"] || rest["continue-on-error"]) return [];
    const folder = each["working-directory"] ?? defaults?.run["working-directory"];
    const script = each.run ?? ACTIONS[each.uses?.split("@")[0] ?? ""] ?? "";
    const commands = commandsIn(script);
    const checks = checksAmong(commands, each.name ?? "").map((check) => (build ? `${build} && ${check}` : check));
    build ??= commands.find((command) => BUILDS.test(command));
    return folder?.includes("${{") ? [] : checks.map((check) => (folder ? `cd ${quote([folder])} && ${check}` : check));
  });
}

function commandsIn(script: string): string[] {
  const all = script
    .replace(/ *\\\r?\n */g, " ")
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
  if (!IS_A_SCRIPT.test(all.join("\n"))) return all.flatMap((line) => (/["'|]/.test(line) ? line : line.split(" && ")));
  const kept = all.filter((line) => !INSTALLS.test(line));
  return [kept.length > 1 ? ["set -e", ...kept].join("\n") : kept.join("")];
}

/** A step that is named as a check is one, whatever it calls. */
function checksAmong(commands: string[], name: string): string[] {
  const isIdle = (command: string): boolean => ARRANGES.test(command) && !/\n| && /.test(command);
  const fit = commands.filter((each) => each && !UNFIT.test(each) && !INSTALLS.test(each) && !isIdle(each));
  const known = fit.filter((command) => CHECKS.test(command.replace(/--(?!check)[\w-]+(=\S*)?/g, "")));
  return known.length === 0 && commands.length === 1 && CHECKS.test(name) ? fit : known;
}

/** A workflow that its own service would refuse has no checks. */
function parseWorkflow(text: string): z.output<typeof workflow> | undefined {
  try {
    return workflow.parse(parseDocument(text).toJS());
  } catch {
    return undefined;
  }
}
