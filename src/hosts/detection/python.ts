// Python projects. Pure.

import type { Ecosystem, Project } from "./project.ts";

export function python({ read, has }: Project): Ecosystem | undefined {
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
    return { setup: uvSetup(pyproject, read("uv.lock") ?? ""), checks: ["uv run --no-sync pytest"] };
  if (read("poetry.lock") !== undefined && has("poetry"))
    return { setup: "poetry install --no-interaction", checks: ["poetry run pytest"] };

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
  return { setup: steps.filter(Boolean).join(" && "), checks: [".venv/bin/python -m pytest"] };
}

/** It installs pytest too, since the check has no login to fetch that with. */
function uvSetup(pyproject: string, lock: string): string {
  const sync = `uv sync --frozen --all-extras${/^\[tool\.uv\.workspace\]/m.test(pyproject) ? " --all-packages" : ""}`;
  // The lock may have it in a group that is not installed by default.
  const [, version] = /^name = "pytest"\r?\nversion = "([\w.]+)"/m.exec(lock) ?? [];
  return `${sync} && uv pip install --quiet pytest${version ? `==${version}` : ""}`;
}

/** A workflow calls the tools that it has installed by their names, and setup puts them into an environment. */
export function inEnvironment({ setup = "" }: Ecosystem, command: string): string {
  if (!/^(python3?|ruff|black|flake8|isort|mypy|pyright|pylint)\b/.test(command)) return command;
  return setup.startsWith("poetry") ? `poetry run ${command}` : `PATH=.venv/bin:$PATH ${command}`;
}
