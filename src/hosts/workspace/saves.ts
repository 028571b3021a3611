// A Worker's commits leave its node as it goes, so that another node can take the work up from them.

import { hash } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { History, Save, SaveNews } from "../../core/hosts.ts";
import { log } from "../../core/log.ts";
import { foundationOf } from "../../core/stacks.ts";
import { bundleSince, headOf } from "../clone/clone.ts";
import { takeCommit } from "../git/repository.ts";
import { makeBundle, takeBundle } from "../git/results.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "./assignment.ts";
import type { Workspace } from "./workspace.ts";

/** Every node's transactions wait while it is stored. */
const MAX_BYTES = 50_000_000;

/** Nothing if there is no news since the last save. A save that fails costs the job nothing. */
export async function saveCommits(assignment: Assignment, savedHead?: string): Promise<SaveNews | undefined> {
  const { work, workspace, project, signal } = assignment;
  // Work that is stopped has its sandbox ended, and one is not started just for this.
  if (!project || !work.base || signal.aborted) return undefined;
  if (!existsSync(dirname(workspace.results))) return undefined;
  // That job saves when it ends, and may be a long check.
  if (workspace.holder) return undefined;
  try {
    return await workspace.gate.add(() => save(assignment, savedHead));
  } catch (error) {
    if (!signal.aborted) log.warn(`The commits of ${work.id} could not be saved off this node: ${messageOf(error)}`);
    if (!(error instanceof Refusal) || error.code !== "too_large") return undefined;
    return { base: foundationOf(work.base), head: work.base.commit, history: historyOf(workspace), isBehind: true };
  }
}

async function save(assignment: Assignment, savedHead?: string): Promise<Save | undefined> {
  const { work, workspace } = assignment;
  const { foundation: base } = cloneOf(assignment);
  const last = workspace.lastSave;
  const stamp = stampOf(workspace);
  if (stamp !== workspace.state.lastSeen?.stamp)
    workspace.remember({ lastSeen: { stamp, head: await takeHead(assignment) } });
  const head = workspace.state.lastSeen?.head;
  const history = historyOf(workspace);
  const now = { head, history: JSON.stringify(history) };
  const kept = [head, work.submission?.commit, work.delivered?.commit, work.reproduction?.commit];
  const commits = [...kept, work.keptCommit].flatMap((commit) => (commit && commit !== base ? commit : []));
  const pack = (): Promise<Buffer> | Buffer =>
    commits.length > 0 ? makeBundle(workspace.results, base, ...commits) : Buffer.alloc(0);
  const isSaved = head === last?.head || (head === savedHead && commits.every((commit) => commit === head));
  const bundle = head && !isSaved ? await pack() : undefined;
  workspace.lastSave = now;
  if (bundle && bundle.length > MAX_BYTES) throw new Refusal("too_large", "together they hold over 50 MB");
  return head && (bundle || now.history !== last?.history) ? { base, head, bundle, history } : undefined;
}

async function takeHead(assignment: Assignment): Promise<string | undefined> {
  const { workspace, enter } = assignment;
  const { base } = cloneOf(assignment);
  if (!workspace.state.isReady) return workspace.state.saved;
  const run = await enter();
  const head = await headOf(run);
  if (head !== base && head !== workspace.secured) await takeBundle(workspace.results, await bundleSince(run, base));
  return head;
}

/** Git notes every move of HEAD there, so most jobs end with no look into the clone. */
function stampOf({ site, state }: Workspace): string {
  const moves = lstatSync(join(site.files, ".git/logs/HEAD"), { throwIfNoEntry: false });
  return [state.isReady, state.saved, moves?.size, moves?.mtimeMs].join(" ");
}

function historyOf({ state: { shared, byPerson, relabelled, pushed, upstream, formerBase } }: Workspace): History {
  return { shared, byPerson, relabelled, pushed, upstream, formerBase };
}

/** Leaves the workspace as if it had been reclaimed here. Whatever this node had of the work before is out of date. */
export function restore(assignment: Assignment, { base, head, bundle, history }: Required<Save>): Promise<void> {
  const { workspace } = assignment;
  const { repo, source, foundation } = cloneOf(assignment);
  const { pushed, upstream } = history;
  const mark = hash("sha256", JSON.stringify([head, history]));
  return workspace.gate.add(async () => {
    if (workspace.state.restoredFrom === mark) return;
    await workspace.site.close();
    for (const commit of [base, foundation]) await source.obtain(repo, commit);
    if (upstream) await orNothing(source.obtain(repo, upstream.head));
    // A follow-up builds on the very commits that were pushed.
    if (pushed) await source.obtain(repo, pushed.head).then(() => takeCommit(repo.path, source.folder, pushed.head));
    await source.lend(workspace.results, "bare");
    if (bundle.length > 0) await takeBundle(workspace.results, bundle);
    workspace.remember({
      ...history,
      pushed,
      upstream,
      isReady: false,
      saved: head,
      wasReclaimed: false,
      restoredFrom: mark,
    });
  });
}
