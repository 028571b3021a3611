// One `merge` gets one notice, once nothing of it moves by itself any more.

import { sql } from "kysely";
import { describeState } from "../../core/api/describe.ts";
import { mayRead } from "../../core/authority.ts";
import { hasEnded } from "../../core/changes.ts";
import { HOUR_MS } from "../../core/durations.ts";
import type { Merging, Setback } from "../../core/landing.ts";
import type { Decision } from "../../core/messages.ts";
import { lines, listed, oneLine, paragraphs, shortCommit } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf, numbersOf } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, selectWork } from "../../store/work.ts";
import { isHostAway } from "../../work/items.ts";
import { changesToLandFirst } from "../stacks.ts";
import { setLanding, updateMerging } from "../writer.ts";
import { askAgain } from "./asking.ts";
import { tellNotMerged } from "./by-rule.ts";
import { noteIfRoutine } from "./routine-landings.ts";

/** More than these are named by their numbers alone. */
const MOST_TITLES = 3;
/** Nobody is waiting for what a rule lands, and a forge's own checks take their time. */
const RULE_WAITS_QUIETLY_MS = HOUR_MS;

type Item = { work: Work; merging: Merging };
type Stage = "landed" | "moving" | { setback: Setback } | { waitsFor: string };

/** Returns when it is next due, if nothing will signal that. */
export async function tellOutcomes(tx: Tx): Promise<number> {
  const { byRule = [], byWord = [] } = Object.groupBy(await underOrders(tx), ({ merging }) =>
    merging.rule ? "byRule" : "byWord",
  );
  for (const order of Map.groupBy(byWord, ({ merging }) => merging.order).values()) {
    const stages = new Map<Item, Stage>();
    for (const item of order) {
      const stage = await stageOf(tx, item.work);
      if (stage === "moving") break;
      stages.set(item, stage);
    }
    if (stages.size < order.length) continue;
    const news = [...stages].filter(
      ([{ merging }, stage]) => !(typeof stage === "object" && "waitsFor" in stage && merging.isWaitTold),
    );
    // A forge merges one at a time, and the last of them speaks for all.
    const isForgeAtIt = order.some((item) => item.work.repo?.forge && !news.some(([each]) => each === item));
    if (news.some(([, stage]) => stage !== "landed" || !isForgeAtIt)) await tell(tx, news);
  }
  let dueAt = Infinity;
  for (const item of byRule) dueAt = Math.min(dueAt, (await tellOutcomeOfRule(tx, item)) ?? Infinity);
  return dueAt;
}

/** A landing by rule is left to the digest. Returns when it is next due. */
async function tellOutcomeOfRule(tx: Tx, { work, merging }: Item): Promise<number | undefined> {
  const stage = await stageOf(tx, work);
  if (stage === "moving") return undefined;
  if (stage === "landed") await noteIfRoutine(tx, work, merging);
  else if ("setback" in stage) await tellNotMerged(tx, work, describeSetback(work, stage.setback, true), stage.setback);
  else {
    if (merging.isWaitTold) return undefined;
    if (Date.now() < merging.at + RULE_WAITS_QUIETLY_MS) return merging.at + RULE_WAITS_QUIETLY_MS;
    await tellNotMerged(tx, work, `${stage.waitsFor}.`);
    return void (await updateMerging(tx, work, { isWaitTold: true }));
  }
  return void (await setLanding(tx, work, { merging: null }));
}

/** Those that their person knows to wait for one of these changes are told of with it, and not in a notice of their own. */
export async function joinToOrder(
  tx: Tx,
  parents: Work[],
  { order, to }: Pick<Merging, "order" | "to">,
): Promise<void> {
  const waiting = (await underOrders(tx)).filter(
    ({ merging }) =>
      merging.isWaitTold &&
      !merging.rule &&
      merging.to.person.id === to.person.id &&
      merging.to.audience === to.audience,
  );
  const ids = new Set(parents.map(({ id }) => id));
  for (const id of ids)
    for (const { work } of waiting.filter(({ work }) =>
      [...work.change.parents, ...work.change.libraries].includes(id),
    )) {
      await updateMerging(tx, work, { order, to, isWaitTold: false });
      ids.add(work.id);
    }
}

async function underOrders(tx: Tx): Promise<Item[]> {
  const all = await selectWork(tx)
    .where(sql<boolean>`work.id in (select work from changes where merging is not null)`)
    .orderBy("seq")
    .execute();
  return all.flatMap((work) => (work.change.merging ? { work, merging: work.change.merging } : []));
}

export async function stageOf(tx: Tx, work: Work): Promise<Stage> {
  const { status, merging, mend } = work.change;
  if (status.name === "merged") return "landed";
  const isRunning = work.state === "running" || work.state === "queued";
  if (merging?.setback)
    return merging.setback.why === "resolved" && isRunning ? "moving" : { setback: merging.setback };
  if (await isHostAway(tx, work.host)) return { waitsFor: `is waiting for ${work.host}, which is not connected` };
  if (merging?.wait) return { waitsFor: `is waiting: ${merging.wait.text}` };
  if (work.waitingOn === "go" && !mend) return { waitsFor: "is waiting for a second person to agree" };
  if (work.waitingOn && work.waitingOn !== "go" && work.waitingOn !== "stack")
    return { waitsFor: `is ${describeState(work)}` };
  for (const parent of await changesToLandFirst(tx, work)) {
    if (parent.change.merging && (await stageOf(tx, parent)) === "moving") continue;
    const remedy = parent.change.approvals.merge ? "" : `, which needs a "merge ${parent.number}" of its own`;
    return { waitsFor: `will be merged after #${parent.number}${remedy}` };
  }
  return "moving";
}

async function tell(tx: Tx, news: [Item, Stage][]): Promise<void> {
  const [[{ merging: first }]] = news as [[Item, Stage]];
  const { to } = first;
  const said: string[] = [];
  const asked: { work: Work; decision: Decision; matter: string }[] = [];
  const commits: string[] = [];
  for (const [{ work, merging }, stage] of news) {
    const revision = await currentRevision(tx, work);
    const setback = typeof stage === "object" && "setback" in stage ? stage.setback : undefined;
    const isToAsk = (setback?.why === "resolved" || setback?.why === "unseen") && !hasEnded(work.change);
    const mayBeShown = mayRead(to.audience, work.audience, work.origin);
    if (isToAsk && revision && mayBeShown) asked.push({ work, ...(await askAgain(tx, work, revision, merging)) });
    commits.push(...(isToAsk && revision && mayBeShown ? [revision.commit] : merging.seen));
    if (stage === "landed") await noteIfRoutine(tx, work, merging);
    if (setback) said.push(`- ${labelOf(work)} ${describeSetback(work, setback, mayBeShown)}`);
    if (typeof stage === "object" && "waitsFor" in stage) {
      const name = news.length > MOST_TITLES ? numbersOf([work]) : labelOf(work);
      said.push(`- ${name} ${stage.waitsFor}${work.change.pull ? ` (${work.change.pull.url})` : ""}`);
      await updateMerging(tx, work, { isWaitTold: true, note: undefined });
    } else await setLanding(tx, work, { merging: null });
  }
  const works = news.map(([{ work }]) => work);
  const numbers = asked.map(({ work }) => work.number).join(" ");
  await postNotice(tx, {
    kind: "answer",
    to,
    work: works.length === 1 ? works[0]?.id : undefined,
    works: works.map(({ id }) => id),
    decision: asked.length === 1 ? asked[0]?.decision.id : undefined,
    commits: [...new Set(commits)],
    tainted: true,
    lead: paragraphs(
      ...describeLanded(news.flatMap(([{ work }, stage]) => (stage === "landed" ? work : []))),
      said.length > 0 && lines("Not merged:", ...said),
      ...news.map(([{ merging }]) => merging.note),
    ),
    body: paragraphs(...asked.map(({ work, matter }) => lines(`New in #${work.number}:`, matter))),
    closing: asked.length > 0 ? `If that is right, say "merge ${numbers}".` : undefined,
  });
}

function describeLanded(items: Work[]): string[] {
  const placeOf = ({ change, repo }: Work): string =>
    `${change.landed?.place ?? change.target?.branch} in ${repo?.name}`;
  return [...Map.groupBy(items, placeOf)].map(([where, works]) => {
    const { landed, target } =
      works.toSorted((a, b) => (a.change.landed?.at ?? 0) - (b.change.landed?.at ?? 0)).at(-1)?.change ?? {};
    const names = works.length > MOST_TITLES ? numbersOf(works) : listed(works.map(labelOf));
    return lines(
      `Merged ${names} into ${where}${landed?.commit ? `, which is now at ${shortCommit(landed.commit)}` : ""}.`,
      landed?.isBeside &&
        `You have ${target?.branch ?? "its target"} checked out, so it has not moved. \`git merge ${landed.place}\` brings it up to date.`,
    );
  });
}

function describeSetback({ number }: Work, setback: Setback, mayBeShown: boolean): string {
  const quoted = "text" in setback && mayBeShown ? ` ${oneLine(setback.text)}` : "";
  switch (setback.why) {
    case "resolved":
      return "had to be adapted to earlier changes. Please review the result.";
    case "unseen":
      return "has a commit that you have not been shown.";
    case "corrected":
    case "replaced":
      return `is being changed again. Say "merge ${number}" once you have seen the result.`;
    case "taken-back":
      return "has lost its go.";
    case "ended":
      return "ended before it could be merged.";
    case "dropped":
      return "was dropped.";
    case "restless":
      return `was updated several times, and each time its target branch changed again. Say "merge ${number}" to try again.`;
    case "unmended":
      return `conflicts with its target branch or fails on it, and its Worker did not fix that.${quoted}`;
    case "unreleased":
      return `${setback.text} Once that is out, say "merge ${number}".`;
    case "uncovered":
      return `is no longer covered, because ${setback.text}.`;
    case "refused":
      return `could not be merged.${quoted}`;
  }
}
