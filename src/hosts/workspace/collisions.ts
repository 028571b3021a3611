// Where a file that a Worker has just changed could not be merged with another change's version of it.

import { hash } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { clip, lines, printable } from "../../core/text.ts";
import { isExposed } from "../../core/work.ts";
import { load } from "../files/access.ts";
import { git } from "../git/git.ts";
import { isMergedByUnion, mergeTexts, readBytes } from "../git/three-way.ts";
import { type Hunk, MARKER_SIZE, readHunks } from "../merging/hunks.ts";
import { recall } from "../merging/remembered.ts";
import { lockFileAt, resolveRoutinely } from "../merging/routine.ts";
import { isWithin } from "../sandbox/view.ts";
import { commit, id, text } from "../shapes/values.ts";
import { readPlainFile } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import type { Target } from "./files.ts";

const MOST_BYTES = 1_000_000;
const MOST_PLACES = 3;
const MOST_SIDE_CHARACTERS = 600;

/** `commit` is its last checked one. While it `isAtWork`, its files may be newer. */
export const rival = z.object({ work: id("wrk"), base: commit, commit: commit.optional(), isAtWork: z.boolean() });
export const collision = z.object({ work: id("wrk"), excerpt: text });

export type Rival = z.output<typeof rival>;
export type Collision = z.output<typeof collision>;

/** Only places that this agent has not been shown. `file` is relative to the clone. What cannot be compared is left out. */
export async function findCollisions(
  assignment: Assignment,
  { run, path, agent }: Target,
  file: string,
  rivals: Rival[],
): Promise<Collision[]> {
  const { workspace } = assignment;
  const { copied, ignored = [] } = workspace.state;
  const isUntracked = [...copied, ...ignored].some((each) => isWithin(join("/", file), join("/", each, ".")));
  if (rivals.length === 0 || isUntracked || lockFileAt(file)) return [];
  const own = (await orNothing(load(run, path, MOST_BYTES)))?.toString("latin1");
  if (own === undefined) return [];
  const found: Collision[] = [];
  for (const other of rivals) {
    const hunks = (await orNothing(collidingHunks(assignment, file, own, other))) ?? [];
    const fresh = hunks
      .values()
      .filter((hunk) => workspace.isFirstTime(`${agent} ${other.work} ${file} ${placeOf(hunk)}`))
      .take(MOST_PLACES)
      .toArray();
    if (fresh.length > 0) found.push({ work: other.work, excerpt: lines(...fresh.map(excerptOf)) });
  }
  return found;
}

/** The rival's lines stand as `target`. */
async function collidingHunks(assignment: Assignment, file: string, own: string, other: Rival): Promise<Hunk[]> {
  const { results } = assignment.workspace;
  const { base, source } = cloneOf(assignment);
  const written = await versionOf(assignment, file, other);
  if (written === undefined) return [];
  const before = await textAt(results, base, file);
  const theirBase =
    other.base === base ? before : await textAt(assignment.workspace.resultsOf(other.work), other.base, file);
  // What the target has gained between the two bases is not the rival's doing.
  const theirs = theirBase === before ? written : await mergeTexts(results, [written, theirBase, before], ["--ours"]);
  const merged = await mergeTexts(results, [theirs, before, own], ["--diff3", `--marker-size=${MARKER_SIZE}`]);
  const hunks = readHunks(merged).hunks.filter((hunk) => !(resolveRoutinely(file, hunk) ?? recall(source, hunk)));
  return hunks.length > 0 && (await isMergedByUnion(results, base, file)) ? [] : hunks;
}

/** Files that are not committed have not been searched for secrets, so exposed work is shown none. */
async function versionOf({ work, workspace }: Assignment, file: string, other: Rival): Promise<string | undefined> {
  const mayReadDraft = other.isAtWork && !isExposed(work);
  const draft = mayReadDraft
    ? await readPlainFile(workspace.folderOf(other.work), join("files", file), MOST_BYTES)
    : undefined;
  return draft?.toString("latin1") ?? (other.commit && readBytes(workspace.resultsOf(other.work), other.commit, file));
}

/** A file that the commit lacks is empty. It fails if the commit itself is missing. */
async function textAt(repo: string, commit: string, file: string): Promise<string> {
  return (await readBytes(repo, commit, file)) ?? git(repo, ["cat-file", "-e", commit]);
}

/** By what the rival has done there, which stays the same when the Worker's edits widen the hunk. */
function placeOf({ base, target }: Hunk): string {
  return hash("sha256", [...new Set(base).symmetricDifference(new Set(target))].join(""));
}

function excerptOf({ target, base, change }: Hunk): string {
  const side = (marker: string, bytes: string[]): string =>
    lines(marker, clip(printable(Buffer.from(bytes.join(""), "latin1").toString()).trimEnd(), MOST_SIDE_CHARACTERS));
  return lines(side("--- before", base), side("--- theirs", target), side("--- yours", change));
}
