// CooperBench's folders: which features there are, and what a task's own scripts say.
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { Refusal } from "../../src/core/errors.ts";

/** These steps of a Dockerfile make the machine and the clone, which are there already. */
const NOT_AN_INSTALL = /\b(apt-get|apk|git clone)\b|runner\.sh/;

/** `folder` is the dataset, a project, a task or a feature. Each of `only` is a run of whole parts of a name. */
export function findFeatures(folder, only = []) {
  const found = globSync("{,*/,*/*/,*/*/*/}feature.md", { cwd: folder }).map((file) => {
    const own = dirname(join(folder, file));
    return { folder: own, name: own.split(sep).slice(-3).join("/") };
  });
  if (found.length === 0)
    throw new Refusal("not_found", `${folder} has no feature.md. Name CooperBench's dataset, or a folder in it.`);
  const isNamed = ({ name }, part) => `/${name}/`.includes(`/${part}/`);
  const unknown = only.find((part) => !found.some((feature) => isNamed(feature, part)));
  if (unknown) throw new Refusal("not_found", `No feature is named ${unknown}. Names look like ${found[0].name}.`);
  return found
    .filter((feature) => only.length === 0 || only.some((part) => isNamed(feature, part)))
    .sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }))
    .map(({ name, folder: own }) => ({
      name,
      brief: read(own, "feature.md"),
      testsPatch: need(own, "tests.patch"),
      referencePatch: need(own, "feature.patch"),
      task: readTask(dirname(own)),
    }));
}

function readTask(folder) {
  const setup = read(folder, "setup.sh");
  const [, url] = /^\s*git clone "?([^\s"]+)/m.exec(setup) ?? [];
  const [, base] = /^BASE_COMMIT="?([0-9a-f]{40})\b/m.exec(setup) ?? [];
  if (!url || !base)
    throw new Refusal("invalid", `${join(folder, "setup.sh")} needs a \`git clone URL\` and a whole BASE_COMMIT.`);
  const dockerfile = read(folder, "Dockerfile")
    .replace(/^\s*#.*\n/gm, "")
    .replace(/\s*\\\n\s*/g, " ");
  return {
    url,
    base,
    image: /^FROM (\w+)/m.exec(dockerfile)?.[1],
    steps: [...dockerfile.matchAll(/^RUN (.+)/gm)].map(([, step]) => step).filter((step) => !NOT_AN_INSTALL.test(step)),
    runner: read(folder, "runner.sh"),
  };
}

/** The install for a Worker. It lacks the spare copy of the packages, which only the runner reads. */
export function setupOf({ image, steps }) {
  const own = steps.map((step) => `(${step.replace(/ && cp [^&|]* \/workspace\/\S+/, "")})`);
  return [...inPlaceOfImage(image, ".venv"), ...own].join(" && ") || "none";
}

/** The install, and then the runner. Both expect the patches in ~/patches, and start in the clone. */
export function scriptsOf({ image, steps, runner }) {
  // The runner cleans the clone, so what is installed must lie outside it.
  const start = ['export CLONE="$PWD"', 'mkdir -p "$HOME/workspace"', ...inPlaceOfImage(image, '"$HOME/venv"')];
  const moved = (script) =>
    script.replace(/(?<![\w.-])\/(workspace\/repo|workspace|patches)\b/g, (_, path) =>
      path === "workspace/repo" ? "$CLONE" : `$HOME/${path}`,
    );
  return {
    install: [...start, ...steps.map((step) => `(${moved(step)})`)].join(" && "),
    runner: `${start.join(" && ")} || exit\n${moved(runner)}`,
  };
}

/** An image lets its steps install for the whole machine, and a sandbox does not. */
function inPlaceOfImage(image, environment) {
  if (image === "python") return [`python3 -m venv ${environment}`, `. ${environment}/bin/activate`];
  if (image === "node") return ['export npm_config_prefix="$HOME/.npm-global" PATH="$HOME/.npm-global/bin:$PATH"'];
  return [];
}

function need(folder, name) {
  const file = join(folder, name);
  if (!existsSync(file)) throw new Refusal("not_found", `${file} is missing. Get the whole task from CooperBench.`);
  return file;
}

const read = (folder, name) => readFileSync(need(folder, name), "utf8");
