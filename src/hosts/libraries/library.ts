// The changes to other repositories that a job is given, and which of them a commit depends on.

import { hash } from "node:crypto";
import PQueue from "p-queue";
import type { WorkId } from "../../core/ids.ts";
import type { Link } from "../../core/libraries.ts";
import type { Commands } from "../../core/repos.ts";
import { git } from "../git/git.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { isManifest, type Manifest, parseManifest, type Use, usesOf } from "./manifests.ts";

const MOST_MANIFESTS = 500;

export interface Library {
  /** Its repository's. */
  name: string;
  commits: Record<WorkId, string>;
  /** The changes that the work stands on were checked against it too. */
  isInherited: boolean;
  commands: Commands;
  /** A repository that no sandbox can read, and its tree that holds all the changes. */
  history: string;
  tree: string;
  manifests: Manifest[];
}

export type MissingLibrary = Pick<Library, "name" | "commits"> & { trouble: string };

export interface Linked extends Library {
  uses: Use[];
}

export async function manifestsAt(history: string, tree: string): Promise<Manifest[]> {
  const paths = splitAtNul(await git(history, ["ls-tree", "-r", "-z", "--name-only", tree]))
    .filter(isManifest)
    .sort((a, b) => a.split("/").length - b.split("/").length)
    .slice(0, MOST_MANIFESTS);
  const read = async (path: string): Promise<Manifest | undefined> =>
    parseManifest(path, (await readText(history, tree, path)) ?? "");
  const manifests = await new PQueue({ concurrency: 8 }).addAll(paths.map((path) => () => read(path)));
  return manifests.filter((each) => each !== undefined);
}

export function readText(history: string, tree: string, path: string): Promise<string | undefined> {
  return orNothing(git(history, ["cat-file", "blob", `${tree}:${path}`]));
}

/** Those that `commit` depends on. */
export async function linkedAt(history: string, commit: string, libraries: Library[]): Promise<Linked[]> {
  const own = libraries.length > 0 ? await manifestsAt(history, commit) : [];
  return libraries
    .map((library) => ({ ...library, uses: usesOf(own, library.manifests) }))
    .filter(({ uses }) => uses.length > 0);
}

/** Stands for all that linking does. It is empty if nothing is linked. */
export function keyOfLinks(linked: Linked[]): string {
  const facts = linked.map(({ name, tree, uses, commands }) => [name, tree, uses, commands.setup]);
  return linked.length > 0 ? hash("sha256", JSON.stringify(facts)) : "";
}

export function linkOf({ commits, uses }: Linked): Link {
  const direct = uses.filter(({ dependents }) => dependents.length > 0);
  return {
    commits,
    packages: direct.map(({ provider }) => provider.name),
    isByVersion: direct.some(({ dependents }) => dependents.some(({ isByVersion }) => isByVersion)),
  };
}
