// A repository's setup and checks, from its own files. Pure.

import type { Commands } from "../../core/repos.ts";
import { checkingScripts, javascript, withManager } from "./javascript.ts";
import type { Ecosystem, Project } from "./project.ts";
import { inEnvironment, python } from "./python.ts";
import { checksInWorkflows } from "./workflows.ts";

const MOST_OTHER_CHECKS = 12;

/** A repository of several languages gets the commands of each. */
export function detectCommands(project: Project): Commands {
  const found = [javascript, python, go, rust, maven, gradle].flatMap((detect) => detect(project) ?? []);
  // Beside another language, a Gemfile is often only for the docs or the iOS build.
  const gems = (found.length === 0 || project.has("bundle")) && ruby(project);
  if (gems && (found.length === 0 || gems.checks.length > 0)) found.push(gems);
  const tests = found.flatMap(({ checks }) => checks);
  const [check, ...others] = tests.length > 0 ? tests : makeTargets(project, /^(test|check) *:(?!=)/gm).slice(0, 1);
  const otherChecks = [...new Set([...others, ...staticChecks(project)])].filter((each) => each !== check);
  return {
    setup: found.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    check,
    otherChecks: otherChecks.slice(0, MOST_OTHER_CHECKS),
  };
}

/** What CI runs is what the team holds to. Without that, a script's name has to do. */
function staticChecks(project: Project): string[] {
  const inWorkflows = checksInWorkflows(project);
  const commands =
    inWorkflows.length > 0
      ? inWorkflows
      : [
          ...checkingScripts(project),
          ...makeTargets(project, /^(lint|vet|type-?check|(?:fmt|format)-check) *:(?!=)/gm),
        ];
  const environment = python(project);
  return commands.flatMap((each) => withManager(project, environment ? inEnvironment(environment, each) : each) ?? []);
}

function makeTargets({ read }: Project, rule: RegExp): string[] {
  return [...(read("Makefile") ?? "").matchAll(rule)].map(([, target]) => `make ${target}`);
}

function go({ read }: Project): Ecosystem | undefined {
  return read("go.mod") === undefined
    ? undefined
    : { setup: "go mod download", checks: ["go test ./...", "go build ./..."] };
}

function rust({ read }: Project): Ecosystem | undefined {
  if (read("Cargo.toml") === undefined) return undefined;
  return { setup: "cargo fetch", checks: ["cargo test --workspace --no-fail-fast"] };
}

/** Maven and Gradle fetch what they need as they go, so they have no setup. */
function maven({ read }: Project): Ecosystem | undefined {
  if (read("pom.xml") === undefined) return undefined;
  return { checks: [`${read("mvnw") === undefined ? "mvn" : "./mvnw"} --batch-mode --fail-at-end verify`] };
}

function gradle({ read }: Project): Ecosystem | undefined {
  const scripts = ["build", "settings"].flatMap((name) => [`${name}.gradle`, `${name}.gradle.kts`]);
  if (scripts.every((name) => read(name) === undefined) || read("pom.xml") !== undefined) return undefined;
  return { checks: [`${read("gradlew") === undefined ? "gradle" : "./gradlew"} --no-daemon --continue check`] };
}

/** The gems go into the project, where a person's checkout can have them too. */
function ruby({ read, list }: Project): Ecosystem | undefined {
  if (read("Gemfile") === undefined) return undefined;
  const hasSpecs = read(".rspec") !== undefined || list("spec").length > 0;
  const test = read("bin/rails") === undefined ? read("Rakefile") && "bundle exec rake" : "bin/rails test";
  return {
    setup: "bundle config set --local path vendor/bundle && bundle install",
    checks: hasSpecs ? ["bundle exec rspec"] : test ? [test] : [],
  };
}
