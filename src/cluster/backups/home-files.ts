// What people have written in the home, into a backup and out of one.

import { existsSync, globSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { withoutSecrets } from "../../core/config-secrets.ts";
import type { Home } from "../../core/home.ts";
import { redactBytes } from "../../core/secret-bytes.ts";
import { sourceOf } from "../../core/yaml-file.ts";
import type { HomeFiles } from "../../store/backup-file.ts";

const CONFIG = "config.yaml";
/** secrets.env, mcp.json and the token are not among them. */
const OWN_FILES = ["admission.md", "{roles,prompts,policies}/*.md", "skills/**"];
const MAX_FILE_BYTES = 1_000_000;

export function ownFilesOf(home: Home): HomeFiles {
  const isSmallFile = (path: string): boolean => {
    const info = statSync(join(home.root, path), { throwIfNoEntry: false });
    return Boolean(info?.isFile() && info.size <= MAX_FILE_BYTES);
  };
  const paths = globSync(OWN_FILES, { cwd: home.root, exclude: ["**/node_modules"] }).filter(isSmallFile);
  const contents = new Map(paths.map((path) => [path, readFileSync(join(home.root, path))]));
  const withheld: string[] = [];
  if (existsSync(home.config)) {
    const config = travellingConfigOf(home);
    if (config) contents.set(CONFIG, Buffer.from(config.source));
    withheld.push(...(config?.withheld ?? ["all of it, which could not be read"]));
  }
  const files: HomeFiles["files"] = {};
  for (const [path, content] of contents) {
    // A key may stand anywhere, such as in a comment or a skill's script.
    const clean = redactBytes(content);
    if (!clean.equals(content)) withheld.push(`a secret in ${path}`);
    files[path] = clean.toString("base64");
  }
  return { files, withheld };
}

/** A file that the home has stays, and the backup's goes beside it if they differ. Returns the paths of those. */
export function putBack({ root }: Home, files: HomeFiles["files"]): string[] {
  const setAside: string[] = [];
  for (const [path, encoded] of Object.entries(files)) {
    const [own, content] = [join(root, path), Buffer.from(encoded, "base64")];
    if (existsSync(own) && readFileSync(own).equals(content)) continue;
    const target = existsSync(own) ? `${own}.from-backup` : own;
    mkdirSync(dirname(target), { recursive: true });
    // Half a file would pass for the home's own with the next restore.
    writeFileSync(`${target}.new`, content, { mode: 0o600 });
    renameSync(`${target}.new`, target);
    if (target !== own) setAside.push(target);
  }
  return setAside;
}

/** Broken settings must not cost the tables their backup. */
function travellingConfigOf(home: Home): ReturnType<typeof withoutSecrets> {
  try {
    return withoutSecrets(sourceOf(home.config));
  } catch {
    return undefined;
  }
}
