// Projects with a package.json. Pure.

import type { Ecosystem, Project } from "./project.ts";

const CHECKING_SCRIPT =
  /^(lint|type-?check|(check|test)[:-]types|types:check|tsc|(format|fmt|prettier)[:-]check|check[:-](format|fmt))$/;
const REWRITES = /--(fix|write|watch)\b/;
const CALLS_A_SCRIPT = /(?<=^|&& )(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)? ([\w:.-]+)/g;

interface PackageJson {
  packageManager?: string;
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  workspaces?: unknown;
}

export function javascript(project: Project): Ecosystem | undefined {
  const manifest = parseManifest(project.read("package.json"));
  if (!manifest) return undefined;
  const { manager, install, inEachPackage } = managerOf(project, manifest);
  const hasTest = manifest.scripts?.test?.includes("no test specified") === false;
  const test = hasTest ? `${manager} ${/\bbun\b/.test(manager) ? "run test" : "test"}` : inEachPackage;
  return { setup: install, checks: test ? [test] : [] };
}

/** The package's scripts that are named as checks, and change no file. */
export function checkingScripts(project: Project): string[] {
  const scripts = Object.entries(parseManifest(project.read("package.json"))?.scripts ?? {});
  return scripts
    .filter(([name, script]) => CHECKING_SCRIPT.test(name) && !REWRITES.test(script))
    .map(([name]) => `npm run ${name}`);
}

/** Has the command call the package's scripts by the manager that works here. Nothing if one of them rewrites files. */
export function withManager(project: Project, command: string): string | undefined {
  const manifest = parseManifest(project.read("package.json"));
  if (!manifest || command.startsWith("cd ")) return command;
  const scriptOf = (name = ""): string | undefined =>
    Object.entries(manifest.scripts ?? {}).find(([each]) => each === name)?.[1];
  if (command.matchAll(CALLS_A_SCRIPT).some(([, name]) => name !== "build" && REWRITES.test(scriptOf(name) ?? "")))
    return undefined;
  const { manager } = managerOf(project, manifest);
  return command.replace(CALLS_A_SCRIPT, (call, name) => (scriptOf(name) ? `${manager} run ${name}` : call));
}

function managerOf(
  { read, has }: Project,
  manifest: PackageJson,
): { manager: string; install?: string; inEachPackage?: string } {
  const exists = (name: string): boolean => read(name) !== undefined;
  const [declared] = manifest.packageManager?.split("+") ?? [];
  const via = (manager: string): string =>
    has(manager) ? manager : `npx --yes ${/^\w+@[\w.-]+$/.test(declared ?? "") ? declared : manager}`;

  if (exists("pnpm-lock.yaml") || exists("pnpm-workspace.yaml") || declared?.startsWith("pnpm")) {
    const manager = via("pnpm");
    return {
      manager,
      install: `${manager} install ${exists("pnpm-lock.yaml") ? "--frozen-lockfile" : "--no-lockfile"}`,
      inEachPackage: exists("pnpm-workspace.yaml") ? `${manager} --recursive --if-present test` : undefined,
    };
  }
  if (exists("yarn.lock")) {
    const [, version] = /^yarn@((?:[2-9]|\d\d)[\w.-]*)$/.exec(declared ?? "") ?? [];
    if (!version && !/^__metadata:/m.test(read("yarn.lock") ?? ""))
      return { manager: via("yarn"), install: `${via("yarn")} install --frozen-lockfile` };
    // Any Yarn hands over to one that the project brings. The package `yarn` ends at version 1.
    const isBrought = /^yarnPath:/m.test(read(".yarnrc.yml") ?? "");
    const manager = isBrought && has("yarn") ? "yarn" : `npx --yes @yarnpkg/cli-dist${version ? `@${version}` : ""}`;
    return { manager, install: `${manager} install --immutable` };
  }
  if (exists("bun.lock") || exists("bun.lockb")) {
    const manager = via("bun");
    return { manager, install: `${manager} install --frozen-lockfile`, inEachPackage: `${manager} test` };
  }

  const hasDependencies =
    manifest.workspaces || Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const install = exists("package-lock.json") ? "npm ci" : "npm install --no-package-lock";
  return {
    manager: "npm",
    install: hasDependencies ? install : undefined,
    inEachPackage: manifest.workspaces ? "npm test --workspaces --if-present" : undefined,
  };
}

function parseManifest(text: string | undefined): PackageJson | undefined {
  try {
    return JSON.parse(text ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}
