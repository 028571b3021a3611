// What a commit must not hold, and what its diff shows. It is looked at outside the sandbox.

import type { CommitDiff } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import type { Finding } from "../../core/evidence.ts";
import type { Footing } from "../../core/stacks.ts";
import { clip, lines } from "../../core/text.ts";
import { inspectDiff } from "../evidence/from-diff.ts";
import { findUnfiltered } from "../git/filters.ts";
import { git, SUBMODULE_MODE } from "../git/git.ts";
import { parseRawDiff, RAW, type RawChange, rawDiff } from "../git/raw-diff.ts";
import { findSecrets } from "../git/secrets.ts";
import { orNothing, splitAtNul } from "../system/program.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import type { Workspace } from "./workspace.ts";

const MOST_FINDINGS = 1000;

export type Change = CommitDiff & { base: string; footing: Footing };

/** Refuses what can never be delivered. With `mayAsk`, it also refuses once what its Worker should look at again. */
export async function inspectContents(assignment: Assignment, change: Change, mayAsk: boolean): Promise<Finding[]> {
  const { workspace } = assignment;
  const { results } = workspace;
  const { base, commit } = change;
  if (commit !== base) await requireDeliverable(assignment, change);
  const [leaks, fromDiff] = await Promise.all([
    commit === base ? [] : findSecrets(results, base, commit),
    inspectDiff(results, change, cloneOf(assignment).repo),
  ]);
  if (mayAsk)
    askOnce(
      workspace,
      "These files seem to hold a secret. Take it out of your commits, history included. If it is only an example, report `done` again, and the person is asked.",
      leaks.map(({ path, rule }) => `${path} (${rule})`),
    );
  const found = leaks.map(
    ({ path, rule }): Finding => ({ kind: "secret", path, text: `It looks like a secret (${rule}).` }),
  );
  return [...found.slice(0, MOST_FINDINGS), ...fromDiff];
}

/** Refuses if there are any `items`, unless its Worker has heard just this already. */
export function askOnce(workspace: Workspace, lead: string, items: string[]): void {
  if (items.length > 0 && workspace.isFirstTime(lines(lead, ...items))) throw refusal(lead, items);
}

async function requireDeliverable(assignment: Assignment, change: Change): Promise<void> {
  const { results, state, site } = assignment.workspace;
  const { base, commit, diff, isCut } = change;
  const written = await writtenIn(results, base, commit);
  const refuse = (lead: string, items: string[]): void => {
    if (items.length > 0) throw refusal(lead, [...new Set(items)]);
  };
  const paths = written.map(({ path }) => path);
  refuse(
    "These are the person's private files. Take them out of your commits, history included.",
    paths.filter((path) => state.copied.includes(path)),
  );
  refuse(
    "These belong to a virtual environment. Take it out of your commits, history included.",
    paths.filter((path) => path.endsWith("/pyvenv.cfg") && paths.includes(path.replace(/pyvenv\.cfg$/, "bin/python"))),
  );
  refuse(
    "These folders are in your commit only as links to repositories that nobody else has. `git rm --cached` each, remove its .git, and add its files.",
    await danglingAmong(results, commit, written),
  );
  const unfiltered = await findUnfiltered(results, cloneOf(assignment).repo.path, [base, commit], written);
  refuse(
    "The repository stores these files through a filter that your sandbox does not have, so they would be delivered unfiltered, perhaps as plain text. Take them out of your commits, history included, and tell the person what they should hold.",
    unfiltered.map(({ path, filter }) => `${path} (${filter})`),
  );
  // The checks may see the clone at the same path as its Worker did, but nobody else will.
  const { folder } = site.seen;
  const naming =
    isCut || diff.includes(folder) ? await git(results, ["diff", "--name-only", `-S${folder}`, base, commit]) : "";
  refuse(
    `These files or links name ${folder}, which exists only in your sandbox. Use relative paths.`,
    naming.split("\n").filter(Boolean),
  );
}

/** All that any commit of the change adds or alters. What a merge only takes over is not among it. */
async function writtenIn(results: string, base: string, commit: string): Promise<RawChange[]> {
  const inCommits = parseRawDiff(await git(results, ["log", "--format=", ...RAW, `${base}..${commit}`]));
  return [...inCommits, ...(await rawDiff(results, base, commit))].filter(({ status }) => status !== "D");
}

async function danglingAmong(results: string, commit: string, written: RawChange[]): Promise<string[]> {
  const links = written.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path);
  if (links.length === 0) return [];
  const entries = await git(results, ["--literal-pathspecs", "ls-tree", "-z", commit, "--", ...links]);
  const declared = await orNothing(
    git(results, ["config", "-z", "--blob", `${commit}:.gitmodules`, "--get-regexp", "\\.path$"]),
  );
  const isLink = (path: string): boolean =>
    splitAtNul(entries).some((entry) => entry.startsWith(SUBMODULE_MODE) && entry.endsWith(`\t${path}`));
  return links.filter((path) => isLink(path) && !declared?.includes(`\n${path}\0`));
}

function refusal(lead: string, items: string[]): Refusal {
  return new Refusal("conflict", lines(lead, clip(items.join("\n"), 2000)));
}
