// Writes the manifest and the lock into a folder, with each package's address at the given registry.
// The lock itself names no registry, so npm would first download and read the history of every package.

import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import lock from "../package-lock.json" with { type: "json" };

const [folder = "", registry = ""] = process.argv.slice(2);

const located = Object.entries<{ name?: string; version: string }>(lock.packages).map(([path, entry]) => {
  const name = entry.name ?? path.replace(/.*node_modules\//, "");
  const resolved = `${registry.replace(/\/$/, "")}/${name}/-/${basename(name)}-${entry.version}.tgz`;
  return [path, path ? { resolved, ...entry } : entry];
});
writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
writeFileSync(join(folder, "package-lock.json"), JSON.stringify({ ...lock, packages: Object.fromEntries(located) }));
