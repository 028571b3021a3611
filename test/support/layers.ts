// The rules for the layout of src/. Each function takes source files and returns what breaks its rule.
import { globSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** Code by its path below src/. */
export type Sources = Record<string, string>;
type Import = { from: string; to: string };

/** Top first. Each may import from itself and from those after it. */
const LAYERS = [
  "cli",
  "app.ts",
  "services.ts",
  "built-in.ts",
  "server",
  "channels",
  "features",
  "roles",
  "intake",
  "requests",
  "views",
  "cluster",
  "changes",
  "permissions",
  "work",
  "decisions",
  "notices",
  "agent",
  "jobs",
  "context",
  "hosts",
  "model",
  "store",
  "core",
];

export function readSources(folder: string): Sources {
  const paths = globSync("**/*.ts", { cwd: folder });
  return Object.fromEntries(paths.map((path) => [path, readFileSync(posix.join(folder, path), "utf8")]));
}

/** Types, re-exports and augmented modules count, and a path with a variable in it counts for each file that fits. */
export function importsOf(sources: Sources): Import[] {
  return Object.entries(sources).flatMap(([from, code]) =>
    [...code.matchAll(/\b(?:from|import|module)\s*\(?\s*["`](\.[^"`]+\.ts)["`]/g)].flatMap(([, target]) => {
      const path = posix.join(posix.dirname(from), target.replace(/\$\{.*?\}/g, "*"));
      const paths = path.includes("*") ? Object.keys(sources).filter((each) => posix.matchesGlob(each, path)) : [path];
      return paths.map((to) => ({ from, to }));
    }),
  );
}

const show = ({ from, to }: Import) => `${from} imports ${to}`;
const layerOf = (path: string) => LAYERS.indexOf(path.split("/")[0]);
const featureOf = (path: string) => path.match(/^features\/[^/]+(?=\/)/)?.[0];

export const filesInNoLayer = (sources: Sources) => Object.keys(sources).filter((path) => layerOf(path) === -1);

export const upwardImports = (sources: Sources) =>
  importsOf(sources)
    .filter(({ from, to }) => layerOf(to) < layerOf(from))
    .map(show);

/** Only app.ts may import a feature, so that deleting one breaks nothing else. */
export const importsOfFeatures = (sources: Sources) =>
  importsOf(sources)
    .filter(({ from, to }) => featureOf(to) && featureOf(to) !== featureOf(from) && from !== "app.ts")
    .map(show);

/**
 * Where an import crosses from one part of a folder to another. The parts of a folder are each subfolder, whole, and
 * the folder's own files, together.
 */
function crossingOf({ from, to }: Import): Import {
  const [left, right] = [from, to].map((path) => path.split("/").slice(0, -1));
  let shared = 0;
  while (shared < left.length && left[shared] === right[shared]) shared++;
  const part = (folders: string[]) => posix.join(...folders.slice(0, shared), folders[shared] ?? "*.ts");
  return { from: part(left), to: part(right) };
}

/** For each two parts that lie on a circle, the imports from the one to the other. */
export function circles(sources: Sources): Record<string, string[]> {
  const crossings = importsOf(sources)
    .map((each) => ({ ...crossingOf(each), shown: show(each) }))
    .filter(({ from, to }) => from !== to);
  const leaving = Map.groupBy(crossings, ({ from }) => from);
  const reaches = (start: string, goal: string) => {
    const reached = new Set([start]);
    for (const part of reached) for (const { to } of leaving.get(part) ?? []) reached.add(to);
    return reached.has(goal);
  };
  const steps = Map.groupBy(crossings, ({ from, to }) => `${from} → ${to}`);
  return Object.fromEntries(
    [...steps]
      .filter(([, [{ from, to }]]) => reaches(to, from))
      .map(([step, imports]) => [step, imports.map(({ shown }) => shown)]),
  );
}

const WRITES = [
  /\b(?:insertInto|updateTable|deleteFrom|mergeInto)\(\s*"(\w+)/g,
  /\b(?:insert\s+into|delete\s+from|truncate)\s+(\w+)/gi,
  /\bupdate\s+(\w+)(?:\s+(?:as\s+)?\w+)?\s+set\b/gi,
];

/** The folders that write each table, by the query builder or in SQL. Migrations may write any. */
export function writersOfTables(sources: Sources): Record<string, string[]> {
  const writers: Record<string, string[]> = {};
  for (const [path, code] of Object.entries(sources)) {
    if (path.startsWith("store/migrations/")) continue;
    const folder = featureOf(path) ?? path.split("/")[0];
    for (const [, name] of WRITES.flatMap((pattern) => [...code.matchAll(pattern)])) {
      const table = name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
      writers[table] = [...new Set([...(writers[table] ?? []), folder])];
    }
  }
  return writers;
}

export const sharedTables = (sources: Sources) =>
  Object.fromEntries(Object.entries(writersOfTables(sources)).filter(([, folders]) => folders.length > 1));

/** A feature's tables go when it does, so nothing else may read them, by the query builder or in SQL. */
export function readsOfFeaturesTables(sources: Sources): string[] {
  const code = Object.entries(sources).filter(([path]) => !path.startsWith("store/migrations/"));
  return code.flatMap(([declaredIn, declaring]) => {
    const feature = featureOf(declaredIn);
    const [, body = ""] = (feature && declaring.match(/interface Tables \{(.*?)\n {2}\}/s)) || [];
    return [...body.matchAll(/^ {4}(\w+):/gm)].flatMap(([, table]) => {
      const inSql = table.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      const read = new RegExp(`(From|Join)\\(\\s*"${table}\\b|sql(<.*?>)?\`[^\`]*\\b(from|join)\\s+${inSql}\\b`);
      return code
        .filter(([path, text]) => featureOf(path) !== feature && read.test(text))
        .map(([path]) => `${path} reads ${table}`);
    });
  });
}
