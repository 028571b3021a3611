// Work that waits for other work. It starts as soon as that is checked, and on top of its commits.

import { post } from "../agent/mailbox.ts";
import { mayRead } from "../core/authority.ts";
import { clipMiddle, lines, paragraphs } from "../core/text.ts";
import { canDeliver, isOpen, labelOf, numbersOf, readerOf, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import { failWork } from "./ending.ts";
import { notify } from "./hooks.ts";
import { isHostAway, workWaitingOn } from "./items.ts";
import { kindOf } from "./kinds.ts";
import { requeue } from "./queue.ts";
import { lastReportOf } from "./reports.ts";
import { isBuiltOnByBranch, mayBuildOn, Stacks } from "./stacks.ts";
import { moveToHost, setAfter, setBase, setStart, taint } from "./writer.ts";

/** Of all that it follows, together. */
const FINDINGS_CHARACTERS = 20_000;

export async function releaseFollowers(tx: Tx): Promise<void> {
  const followers = await workWaitingOn(tx, "work");
  const stacks = await Stacks.under(
    tx,
    [],
    followers.flatMap(({ after }) => after),
  );
  for (const work of followers)
    if (stacks.awaitedBy(work).length === 0) await release(tx, work, stacks.get(work.after), stacks);
}

/** For work whose Worker has not begun: it waits once more for the changes that it was to start from. */
export async function followAgain(tx: Tx, work: Work): Promise<void> {
  await setBase(tx, work, null);
  await setAfter(tx, work, [...new Set([...work.after, ...work.change.parents, ...work.change.libraries])]);
  if (isOpen(work)) await requeue(tx, work);
}

async function release(tx: Tx, work: Work, earlier: Work[], stacks: Stacks): Promise<void> {
  const parents = await changesAmong(tx, earlier, stacks);
  const own = parents.filter((parent) => mayBuildOn(work, parent));
  const [first] = own;
  // Its commits are there, and changes on one host land together.
  if (first && first.host !== work.host && !(await isHostAway(tx, first.host))) await moveToHost(tx, work, first.host);
  // The commits to start from are chosen in this transaction.
  if (first && (await isHostAway(tx, work.host))) return;
  await setAfter(tx, work, []);
  const problem = problemWith(work, earlier, own);
  const isByBranch = first !== undefined && isBuiltOnByBranch(work, first);
  const elsewhere = parents.filter(({ repo }) => repo?.path !== work.repo?.path);
  await notify(tx, (hooks) => hooks.onStacked?.(tx, work, problem ? [] : [...(isByBranch ? [] : own), ...elsewhere]));
  if (problem) return failWork(tx, work, `${problem} Resume it to start without what it waited for.`);

  if ([...earlier, ...elsewhere].some(({ tainted }) => tainted)) await taint(tx, work);
  const branch = isByBranch && first.change.status.name !== "merged" && first.change.delivered?.branch;
  if (branch) await setStart(tx, work, { kind: "branch", name: branch });
  else if (first && !isByBranch) await setStart(tx, work, first.start);
  await tellOfEarlier(tx, work, earlier, own);
  await requeue(tx, work);
}

/** Work that has changed nothing stands for what it was made on. */
async function changesAmong(tx: Tx, items: Work[], stacks: Stacks): Promise<Work[]> {
  const changes: Work[] = [];
  for (const work of items) {
    const hasChanged =
      canDeliver(work) && work.state !== "abandoned" && (await currentRevision(tx, work))?.files.length;
    const under = stacks.get([...work.change.parents, ...work.change.libraries]);
    changes.push(...(hasChanged ? [work] : await changesAmong(tx, under, stacks)));
  }
  return [...new Set(changes)];
}

function problemWith(work: Work, earlier: Work[], parents: Work[]): string | undefined {
  const hidden = earlier.filter(({ audience, origin }) => !mayRead(readerOf(work), audience, origin));
  if (hidden.length > 0) return `It waited for ${numbersOf(hidden)}, which is now private.`;
  const targets = new Set(parents.map(({ id, change }) => (change.target ? change.target.branch : id)));
  return targets.size > 1
    ? `It cannot start from both ${numbersOf(parents)}, since they have different target branches.`
    : undefined;
}

async function tellOfEarlier(tx: Tx, work: Work, earlier: Work[], parents: Work[]): Promise<void> {
  const told: string[] = [];
  for (const each of earlier)
    told.push(
      lines(
        `Your task follows ${each.id} (${labelOf(each)}), ${parents.includes(each) ? "whose change is in your clone already, and " : ""}which ended with this:`,
        clipMiddle(each.result ?? (await lastReportOf(tx, each)) ?? "", FINDINGS_CHARACTERS / earlier.length),
        await kindOf(tx, each).describeReviews?.(tx, each),
      ),
    );
  const text = paragraphs(...told);
  await post(tx, { agent: work.worker, audience: work.origin.audience, kind: "memories", text, urgency: "ride" });
}
