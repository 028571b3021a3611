// The scripts that have each language's tools take a package from a folder. Pure. They run in the consumer's clone.
// None of them alters a tracked file, but for Cargo.lock.

import { posix } from "node:path";
import { stringify as toToml } from "smol-toml";
import { folderOf, type Language, type Use } from "./manifests.ts";

/** `root` is the library's checkout. */
export type Placed = Use & { root: string };

interface Steps {
  /** Before the consumer's setup. */
  before(uses: Placed[], home: string): string;
  /** After it, and whenever something has been installed over the link. */
  after?(uses: Placed[]): string;
}

/** Gives the package what it depends on from the library's own install, but not its peers, which are the consumer's. */
const WIRE_UP = `
const fs = require("fs"), path = require("path");
const [source, target] = process.argv.slice(1).map((each) => path.resolve(each));
const { name, bin = {}, dependencies, optionalDependencies } = require(path.join(target, "package.json"));
const link = (from, to) => {
  fs.mkdirSync(path.dirname(to), { recursive: true });
  fs.rmSync(to, { recursive: true, force: true });
  fs.symlinkSync(from, to);
};
const folders = require("module").createRequire(path.join(source, "package.json")).resolve.paths("any");
for (const each of Object.keys({ ...dependencies, ...optionalDependencies })) {
  const found = folders.map((folder) => path.join(folder, each)).find(fs.existsSync);
  if (found) link(found, path.join(target, "node_modules", each));
}
const programs = path.join(target.slice(0, target.lastIndexOf("/node_modules/")), "node_modules/.bin");
for (const [program, file] of Object.entries(typeof bin === "string" ? { [name]: bin } : bin)) {
  if (!fs.existsSync(path.join(target, file))) continue;
  fs.chmodSync(path.join(target, file), 0o755);
  link(path.join(target, file), path.join(programs, path.basename(program)));
}`;

/** The package is taken as it would be published. */
const npm: Steps = {
  before: (uses) =>
    [
      ...new Set(
        uses
          .filter(isDirect)
          .flatMap((use) => [use.root, sourceOf(use)])
          .map((folder) => `(cd ${word(folder)}; [ ! -e package.json ] || npm run build --if-present)`),
      ),
      ...uses.filter(isDirect).map((use) => {
        const packed = word(packedOf(use));
        return `mkdir -p ${packed}; (cd ${word(sourceOf(use))}; npm pack --loglevel=error --pack-destination ${packed})`;
      }),
    ].join("\n"),
  after: (uses) =>
    [
      `[ ! -e .pnp.cjs ] || fail "Yarn's Plug'n'Play has no node_modules to link a package into."`,
      ...uses.filter(isDirect).flatMap((use) => {
        const places = use.dependents.map((each) => posix.join(folderOf(each), "node_modules", each.alias ?? ""));
        const [first, ...others] = [...new Set(places)].map((place) => `"$PWD"/${word(place)}`);
        return [
          `rm -rf ${first}; mkdir -p ${first}; tar -xzf ${word(packedOf(use))}/*.tgz --strip-components=1 -C ${first}`,
          `node -e '${WIRE_UP}' ${word(sourceOf(use))} ${first}`,
          ...others.map((place) => `rm -rf ${place}; mkdir -p "$(dirname ${place})"; ln -s ${first} ${place}`),
        ];
      }),
    ].join("\n"),
};

/** With its wheel on offer, pip finds a version that no index has. uv would write that into uv.lock, so it only stops syncing. */
const python: Steps = {
  before: (uses, home) =>
    [
      'wheel() { if command -v uv >/dev/null; then uv build --quiet --wheel --out-dir "$2" "$1"',
      '  else python3 -m pip wheel --quiet --no-deps --wheel-dir "$2" "$1"; fi; }',
      ...uses.map((use) => `wheel ${word(sourceOf(use))} ${word(wheelsIn(home))}`),
      setVariable("PIP_FIND_LINKS", `file://${encodeURI(wheelsIn(home))}`),
      setVariable("UV_NO_SYNC", "1"),
    ].join("\n"),
  after: (uses) => {
    const folders = new Set([".", ...uses.flatMap(({ dependents }) => dependents.map(folderOf))]);
    return `
pip_in() { if "$1" -m pip --version &>/dev/null; then "$1" -m pip install --quiet "\${@:2}"
  else uv pip install --quiet --no-sources --python "$1" "\${@:2}"; fi; }
found=
for folder in ${[...folders].map((folder) => `./${word(folder)}`).join(" ")}; do
  for python in "$folder"/{.venv,venv,env}/bin/python; do
    [ -x "$python" ] || continue
    pip_in "$python" --force-reinstall --no-deps "$links"/.wheels/*.whl
    pip_in "$python" "$links"/.wheels/*.whl
    found=1
  done
done
[ -n "$found" ] || fail "The repository's setup makes no .venv, venv or env to install it into."`;
  },
};

/** A go.work outside the clone, which also takes the sums of what the library newly needs. */
const go: Steps = {
  before: (uses, home) => {
    const modules = new Set(
      uses.flatMap(({ dependents }) => dependents.map((each) => `"$PWD"/${word(folderOf(each))}`)),
    );
    const replacements = uses.map((use) => word(`-replace=${use.provider.name}=${sourceOf(use)}`));
    return `
modules=(${[...modules].join(" ")})
[ ! -e go.work ] || while IFS= read -r module; do modules+=("$module"); done < <(GOWORK= go list -m -f '{{.Dir}}')
${setVariable("GOWORK", posix.join(home, "go.work"))}
go work init
go work use "\${modules[@]}"
go work edit ${replacements.join(" ")}`;
  },
};

/** A `[patch]` in the home. Cargo silently passes over one whose version does not fit, so that is looked for. */
const cargo: Steps = {
  before: (uses) => {
    const patch: Record<string, Record<string, { path: string }>> = {};
    for (const use of uses)
      for (const { source = "" } of use.dependents)
        patch[source] = { ...patch[source], [use.provider.name]: { path: sourceOf(use) } };
    return `mkdir -p ~/.cargo; printf %s ${word(toToml({ patch }))} > ~/.cargo/config.toml`;
  },
  after: (uses) =>
    [
      `is_unused() { grep -A1 -F '[[patch.unused]]' "$lock" | grep -qxF "name = \\"$1\\""; }`,
      ...uses.flatMap(({ provider: { name, version }, dependents }) =>
        dependents.map(({ path }) => {
          const manifest = `--manifest-path ./${word(path)}`;
          const complaint = `${path} does not allow ${name} ${version ?? "in the library's version"}. Ask for that version there.`;
          return `lock=$(dirname "$(cargo locate-project --workspace --message-format plain ${manifest})")/Cargo.lock
cargo fetch --quiet ${manifest}
! is_unused ${word(name)} || cargo update --quiet ${manifest} -- ${word(name)}
! is_unused ${word(name)} || fail ${word(complaint)}`;
        }),
      ),
    ].join("\n"),
};

export const LANGUAGES: Record<Language, Steps> = { npm, python, go, cargo };

/** Each later command of the sandbox reads that file. */
function setVariable(name: string, value: string): string {
  return `export ${name}=${word(value)}; declare -p ${name} >> "$links/.variables"`;
}

function isDirect({ dependents }: Use): boolean {
  return dependents.length > 0;
}

function sourceOf({ root, provider }: Placed): string {
  return posix.join(root, folderOf(provider));
}

function packedOf({ root, provider }: Placed): string {
  return posix.join(root, "../.packed", encodeURIComponent(provider.name));
}

function wheelsIn(home: string): string {
  return posix.join(home, ".wheels");
}

export function word(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
