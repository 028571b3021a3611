// A repository's setup and check, from the files at its top. Pure.
import type { Commands } from "../../core/repos.ts";

export interface Project {
  /** The text of a file at the top of the repository, if there is one. */
  read(name: string): string | undefined;
  /** Whether the user has this program. */
  has(program: string): boolean;
}

interface PackageJson {
  packageManager?: string;
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  workspaces?: unknown;
}

/** A repository of several languages gets the commands of each. */
export function detectCommands(project: Project): Commands {
  const found = [javascript, python, go, rust].flatMap((detect) => detect(project) ?? []);
  const all = (key: keyof Commands): string | undefined =>
    found.flatMap((commands) => commands[key] ?? []).join(" && ") || undefined;
  const makeTarget = /^(test|check) *:(?!=)/m.exec(project.read("Makefile") ?? "")?.[1];
  return { setup: all("setup"), check: all("check") ?? (makeTarget && `make ${makeTarget}`) };
}

function javascript({ read, has }: Project): Commands | undefined {
  const manifest = parseManifest(read("package.json"));
  if (!manifest) return undefined;
  const exists = (name: string): boolean => read(name) !== undefined;
  const test = manifest.scripts?.test;
  const hasTest = test !== undefined && !test.includes("no test specified");
  const [declared] = manifest.packageManager?.split("+") ?? [];
  const via = (manager: string): string =>
    has(manager) ? manager : `npx --yes ${/^\w+@[\w.-]+$/.test(declared ?? "") ? declared : manager}`;

  if (exists("pnpm-lock.yaml") || exists("pnpm-workspace.yaml") || declared?.startsWith("pnpm")) {
    const pnpm = via("pnpm");
    const inEachPackage = exists("pnpm-workspace.yaml") ? `${pnpm} --recursive --if-present test` : undefined;
    const setup = `${pnpm} install ${exists("pnpm-lock.yaml") ? "--frozen-lockfile" : "--no-lockfile"}`;
    return { setup, check: hasTest ? `${pnpm} test` : inEachPackage };
  }
  if (exists("yarn.lock")) {
    const yarn = exists(".yarnrc.yml") && !has("yarn") ? "corepack yarn" : via("yarn");
    return {
      setup: `${yarn} install ${exists(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile"}`,
      check: hasTest ? `${yarn} test` : undefined,
    };
  }
  if (exists("bun.lock") || exists("bun.lockb"))
    return { setup: "bun install --frozen-lockfile", check: hasTest ? "bun run test" : "bun test" };

  const hasDependencies =
    manifest.workspaces || Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const install = exists("package-lock.json") ? "npm ci" : "npm install --no-package-lock";
  const inEachPackage = manifest.workspaces ? "npm test --workspaces --if-present" : undefined;
  return { setup: hasDependencies ? install : undefined, check: hasTest ? "npm test" : inEachPackage };
}

function python({ read, has }: Project): Commands | undefined {
  const pyproject = read("pyproject.toml") ?? "";
  const requirements = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
  ].filter((name) => read(name) !== undefined);
  const isPackage = /^\[(project|build-system)\]/m.test(pyproject) || read("setup.py") !== undefined;
  if (!isPackage && requirements.length === 0) return undefined;
  if (read("uv.lock") !== undefined && has("uv"))
    return { setup: "uv sync --frozen --all-extras", check: "uv run --frozen --with pytest pytest" };
  if (read("poetry.lock") !== undefined && has("poetry"))
    return { setup: "poetry install --no-interaction", check: "poetry run pytest" };

  const testGroupIn = (name: string): string | undefined => {
    const table = pyproject.split(/^(?=\[)/m).find((part) => part.startsWith(`[${name}]`)) ?? "";
    return ["test", "tests", "testing", "dev"].find((group) => new RegExp(`^${group} *=`, "m").test(table));
  };
  const extra = testGroupIn("project.optional-dependencies");
  const group = testGroupIn("dependency-groups");
  const pip = ".venv/bin/python -m pip install --quiet";
  const wanted = [
    isPackage && `--editable '.${extra ? `[${extra}]` : ""}'`,
    group && `--group ${group}`,
    ...requirements.map((name) => `-r ${name}`),
    "pytest",
  ];
  // Only a recent pip knows dependency groups.
  const steps = [
    "python3 -m venv .venv",
    group && `${pip} --upgrade pip`,
    `${pip} ${wanted.filter(Boolean).join(" ")}`,
  ];
  return { setup: steps.filter(Boolean).join(" && "), check: ".venv/bin/python -m pytest" };
}

function go({ read }: Project): Commands | undefined {
  return read("go.mod") === undefined
    ? undefined
    : { setup: "go mod download", check: "go build ./... && go test ./..." };
}

function rust({ read }: Project): Commands | undefined {
  return read("Cargo.toml") === undefined
    ? undefined
    : { setup: "cargo fetch", check: "cargo test --workspace --no-fail-fast" };
}

function parseManifest(text: string | undefined): PackageJson | undefined {
  try {
    return JSON.parse(text ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}
