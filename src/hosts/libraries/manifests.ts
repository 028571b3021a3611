// Which packages a repository provides and which it depends on, by its manifests. Pure.

import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";

export type Language = "npm" | "python" | "go" | "cargo";

export interface Requirement {
  name: string;
  /** What npm installs it as. */
  alias?: string;
  /** The key of Cargo's `[patch]` table for it. */
  source?: string;
  /** It comes from a registry, and not from git. */
  isByVersion: boolean;
}

export interface Manifest {
  language: Language;
  path: string;
  /** Of the package that it provides. */
  name?: string;
  version?: string;
  requires: Requirement[];
}

/** A package of the library, and the consumer's manifests that ask for it. */
export interface Use {
  provider: Manifest & { name: string };
  dependents: (Requirement & { path: string })[];
}

type Table = Record<string, unknown>;
type Contents = Omit<Manifest, "language" | "path">;

const NOT_ITS_OWN = /(^|\/)(node_modules|vendor|third_party|testdata|_*fixtures_*)\//;
export const NPM_SECTIONS = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
/** It becomes a path under node_modules. */
const NPM_NAME = /^(@[\w-][\w.-]*\/)?[\w-][\w.-]*$/;
/** A commit's hash ends it, so it needs no tag. */
const GO_PSEUDO_VERSION = /\d{14}-[0-9a-f]{12}/;

const READERS: [RegExp, Language, (text: string) => Contents][] = [
  [/(^|\/)package\.json$/, "npm", packageJson],
  [/(^|\/)pyproject\.toml$/, "python", pyproject],
  [/(^|\/)setup\.(py|cfg)$/, "python", setupFile],
  [/(^|\/)([\w-]*requirements[\w.-]*|requirements\/[^/]+)\.txt$/, "python", requirementsFile],
  [/(^|\/)go\.mod$/, "go", goMod],
  [/(^|\/)Cargo\.toml$/, "cargo", cargoToml],
];

export function isManifest(path: string): boolean {
  return !NOT_ITS_OWN.test(path) && isReadable(path);
}

export function isReadable(path: string): boolean {
  return READERS.some(([pattern]) => pattern.test(path));
}

/** Nothing if it cannot be understood. Its package manager says best what is wrong with it. */
export function parseManifest(path: string, text: string): Manifest | undefined {
  const [, language, read] = READERS.find(([pattern]) => pattern.test(path)) ?? [];
  try {
    return language && read && { language, path, ...read(text) };
  } catch {
    return undefined;
  }
}

export function folderOf({ path }: { path: string }): string {
  return posix.dirname(path);
}

/** Those of the library's other packages that these need come along, with no dependents. */
export function usesOf(consumer: Manifest[], library: Manifest[]): Use[] {
  const keyOf = (language: Language, name?: string): string => `${language} ${name}`;
  const own = new Set(consumer.map(({ language, name }) => keyOf(language, name)));
  const provided = new Map<string, Use>();
  for (const provider of library.toSorted((a, b) => a.path.split("/").length - b.path.split("/").length)) {
    const { language, name } = provider;
    if (!name || own.has(keyOf(language, name)) || provided.has(keyOf(language, name))) continue;
    const dependents = consumer
      .filter((manifest) => manifest.language === language)
      .flatMap(({ path, requires }) =>
        requires.filter((each) => each.name === name).map((each) => ({ ...each, path })),
      );
    provided.set(keyOf(language, name), { provider: { ...provider, name }, dependents });
  }
  const uses = new Set(provided.values().filter(({ dependents }) => dependents.length > 0));
  for (const { provider } of uses)
    for (const { name } of provider.requires) {
      const sibling = provided.get(keyOf(provider.language, name));
      if (sibling) uses.add(sibling);
    }
  return [...uses];
}

function packageJson(text: string): Contents {
  const manifest = tableIn(JSON.parse(text));
  const requires = NPM_SECTIONS.flatMap((section) => Object.entries(tableIn(manifest[section])))
    .filter(([alias]) => NPM_NAME.test(alias))
    .map(([alias, wanted]) => {
      const [, name] = /^npm:(@?[^@]+)/.exec(String(wanted)) ?? [];
      return { name: name ?? alias, alias, isByVersion: name !== undefined || !/[:/]/.test(String(wanted)) };
    });
  return { name: textIn(manifest.name), version: textIn(manifest.version), requires };
}

function pyproject(text: string): Contents {
  const manifest = parseToml(text);
  const [project, poetry] = [tableIn(manifest.project), tableIn(manifest.tool, "poetry")];
  const lists = [
    project.dependencies,
    tableIn(manifest.tool, "uv")["dev-dependencies"],
    ...Object.values(tableIn(project["optional-dependencies"])),
    ...Object.values(tableIn(manifest["dependency-groups"])),
  ];
  const fromGit = Object.entries(tableIn(manifest.tool, "uv", "sources")).flatMap(([name, source]) =>
    tableIn(source).git ? pythonName(name) : [],
  );
  const standard = lists
    .flat()
    .flatMap((each) => pythonRequirement(textIn(each) ?? ""))
    .map(({ name, isByVersion }) => ({ name, isByVersion: isByVersion && !fromGit.includes(name) }));
  const ofPoetry = [poetry, ...Object.values(tableIn(poetry.group))]
    .flatMap((group) => Object.entries(tableIn(group, "dependencies")))
    .map(([name, wanted]) => ({ name: pythonName(name), isByVersion: !tableIn(wanted).git }));
  const name = textIn(project.name ?? poetry.name);
  const version = textIn(project.version ?? poetry.version);
  return { name: name && pythonName(name), version, requires: [...standard, ...ofPoetry] };
}

/** Only what is written out: setup.py is not run. */
function setupFile(text: string): Contents {
  const [, name] = /(?:^name *= *|\bname *= *["'])([\w.-]+)/m.exec(text) ?? [];
  const [, inList, inBlock = ""] =
    /install_requires *= *(?:\[((?:"[^"]*"|'[^']*'|[^\]"'])*)|((?:\r?\n[ \t]+.*)+))/.exec(text) ?? [];
  const entries = inList?.match(/"[^"]*"|'[^']*'/g)?.map((each) => each.slice(1)) ?? inBlock.split("\n");
  return { name: name && pythonName(name), requires: entries.flatMap(pythonRequirement) };
}

function requirementsFile(text: string): Contents {
  return { requires: text.split("\n").flatMap(pythonRequirement) };
}

function pythonRequirement(line: string): Requirement[] {
  const [, egg] = /^[^#]+#egg=([\w.-]+)/.exec(line) ?? [];
  if (egg) return [{ name: pythonName(egg), isByVersion: false }];
  const [, name, at] = /^\s*(\w[\w.-]*)\s*(?:\[[^\]]*\])?\s*(@)?/.exec(line) ?? [];
  return name ? [{ name: pythonName(name), isByVersion: !at }] : [];
}

function pythonName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

function goMod(text: string): Contents {
  const [, name] = /^module\s+"?([^\s"]+)/m.exec(text) ?? [];
  const requires = text
    .replace(/\/\/.*/g, "")
    .matchAll(/^require\s*(\([^)]*|.*)/gm)
    .flatMap(([, block = ""]) => block.matchAll(/([\w.~/-]+)"?\s+(v\S+)/g))
    .map(([, module = "", version = ""]) => ({ name: module, isByVersion: !GO_PSEUDO_VERSION.test(version) }));
  return { name, requires: [...requires] };
}

function cargoToml(text: string): Contents {
  const manifest = parseToml(text);
  const requires = [manifest, manifest.workspace, ...Object.values(tableIn(manifest.target))]
    .flatMap((scope) => ["dependencies", "dev-dependencies", "build-dependencies"].map((key) => tableIn(scope, key)))
    .flatMap((table) => Object.entries(table))
    .flatMap(([key, wanted]) => {
      const { git, registry, path, workspace, package: name } = tableIn(wanted);
      // Cargo cannot patch a path, and the workspace's own manifest has the other.
      if (path || workspace) return [];
      return { name: textIn(name) ?? key, source: textIn(git ?? registry) ?? "crates-io", isByVersion: !git };
    });
  const { name, version } = tableIn(manifest.package);
  return { name: textIn(name), version: textIn(version), requires };
}

export function tableIn(value: unknown, ...keys: string[]): Table {
  const table = typeof value === "object" && value !== null ? (value as Table) : {};
  const [key, ...rest] = keys;
  return key === undefined ? table : tableIn(table[key], ...rest);
}

function textIn(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
