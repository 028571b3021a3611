// Open work and decisions, straight from the tables, so that task state never depends on the transcript.

import { sql } from "kysely";
import { CONFLICT } from "../../changes/pull-news.ts";
import type { Board, BoardRow } from "../../context/board.ts";
import { describeState } from "../../core/api/describe.ts";
import { describeProgress } from "../../core/api/describe-plans.ts";
import type { WorkView } from "../../core/api/shapes.ts";
import type { Address } from "../../core/authority.ts";
import { type Audience, readableBy } from "../../core/authority.ts";
import { fitOf, hasEnded, hasGo, mergeStateOf } from "../../core/changes.ts";
import type { Together } from "../../core/landing.ts";
import type { Decision } from "../../core/messages.ts";
import { clip, oneLine } from "../../core/text.ts";
import { describeTime } from "../../core/time.ts";
import { isOpen, OPEN_STATES, type Round, setupSinceOf, type Work } from "../../core/work.ts";
import { openDecisions } from "../../decisions/decisions.ts";
import { kindOfDecision } from "../../decisions/kinds.ts";
import { allRules, describeRule } from "../../decisions/standing-rules.ts";
import { hasPull, IS_UNDEALT_WITH, IS_UNMERGED, isAmong, REQUESTED, workNamableIn } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { CHANGE } from "../../store/work.ts";
import { listPlans } from "../../views/overview.ts";
import { kindOf } from "../../work/kinds.ts";
import { listRepos, reposFor } from "../../work/repos.ts";
import type { NamedStart } from "../common/slots.ts";
import { boardSections, namedStarts } from "../common/slots.ts";

/** Of each list. */
const MOST_SHOWN = 100;
const ENDED_SHOWN = 10;
const PLANS_SHOWN = 10;

/** Unasked work that changes nothing is of no concern to the Router. */
const IS_OPEN = sql<boolean>`state in (${sql.join(OPEN_STATES)}) and (intent = 'execute' or ${REQUESTED})`;
const TOTAL = sql<number>`count(*)::int`.as("total");

type Tainted<View> = View & { tainted: boolean };
type Row = Pick<Work, (typeof COLUMNS)[number] | "change"> & { label?: string };

const COLUMNS = [
  "id",
  "number",
  "kind",
  "standing",
  "title",
  "state",
  "phase",
  "waitingOn",
  "repo",
  "intent",
  "tainted",
  "audience",
  "host",
  "round",
] as const;

const REOPENED: Record<Round["kind"], string> = {
  repair: "reopened for a repair",
  comment: "reopened by a comment",
};

const TOGETHER: Record<Together["verdict"], string | false> = {
  passes: "passes with the other ready ones",
  conflicts: "conflicts with another ready one",
  fails: "fails with the other ready ones",
  untried: false,
};

export async function boardFor(tx: Tx, audience: Audience, places: Address[], timeZone: string): Promise<Board> {
  const allRepos = await listRepos(tx);
  const repos = reposFor(allRepos, audience, places);
  const readable = readableBy(audience);
  const plans = await plansOnBoard(tx, audience);
  const folded = new Set(plans.flatMap((plan) => plan.tasks.map(({ id }) => id)));
  // A plan is one row, however many tasks it has.
  const namable = tx.db
    .selectFrom("work")
    .where(workNamableIn(audience, places))
    .where(({ not }) =>
      not(
        isAmong(
          "work.group",
          plans.map(({ id }) => id),
        ),
      ),
    );
  const work = namable.select(COLUMNS).select(CHANGE);

  const open = await work
    .where(IS_OPEN)
    .orderBy(sql`array_position(array['running', 'waiting', 'queued'], state)`)
    .orderBy("seq", "desc")
    .limit(MOST_SHOWN)
    .execute();
  const states =
    open.length < MOST_SHOWN
      ? [...Map.groupBy(open, ({ state }) => state)].map(([state, { length }]) => ({ state, total: length }))
      : await namable.where(IS_OPEN).select(["state", TOTAL]).groupBy("state").orderBy("state").execute();
  const over = work.where("state", "not in", OPEN_STATES).where(REQUESTED).orderBy("seq", "desc");
  const inReview = await over
    .select(sql<number>`count(*) over ()::int`.as("total"))
    .where(({ or }) => or([hasPull("open"), IS_UNMERGED]))
    .where("state", "<>", "failed")
    .where("intent", "=", "execute")
    .limit(MOST_SHOWN)
    .execute();
  const failed = await over.where(IS_UNDEALT_WITH).limit(ENDED_SHOWN).execute();
  const ended = (await over.limit(ENDED_SHOWN).execute()).filter(
    ({ id }) => ![...inReview, ...failed].some((each) => each.id === id),
  );
  const untainted = new Set(
    [...open, ...plans, ...plans.flatMap(({ tasks }) => tasks)].flatMap((each) => (each.tainted ? [] : each.id)),
  );
  const decisions = (await openDecisions(tx)).filter(
    (decision) =>
      readable.includes(decision.audience) &&
      (!kindOfDecision(tx, decision).isWorksGo || (decision.askedAt && !(decision.work && folded.has(decision.work)))),
  );
  const rules = audience === "public" ? [] : await allRules(tx);
  const added: BoardRow[] = [];
  for (const { heading, rows } of boardSections.in(tx)) {
    const all = await rows(tx, audience);
    added.push(...section(heading, all.slice(0, MOST_SHOWN), all.length));
  }
  const labels = new Map<string, string | undefined>();
  for (const each of [...open, ...inReview, ...failed, ...ended].filter(({ tainted }) => tainted))
    labels.set(each.id, await kindOf(tx, each).labelOf?.(tx, each.id));

  const rowsOf = (items: Row[]): BoardRow[] =>
    items
      .toSorted((a, b) => a.number - b.number)
      .map((each) => ({
        key: each.id,
        text:
          audience === "public" && each.audience !== "public"
            ? `- ${nameOnBoard(each)} (the team's: you may steer or stop it, but tell nothing about it)`
            : describeOnBoard({ ...each, label: labels.get(each.id) }, repos.length > 1, timeZone),
      }));
  const names = repos.map(({ name, forge }) => (forge ? `${name} (${forge.room})` : name));
  const rows = [
    { key: "pipelines", text: describePipelines(namedStarts.in(tx)) },
    { key: "repositories", text: `Repositories: ${names.join(", ") || "none yet"}` },
    {
      key: "totals",
      text: states.length === 0 && plans.length > 0 ? "Open work: only plans" : describeTotals(states, open.length),
    },
    ...section(
      "Plans (`recall` one for its tasks)",
      plans.map((plan) => ({
        key: plan.id,
        text: `- ${nameOnBoard(plan)} (${describeState(plan)}, ${describeProgress(plan.tasks)})`,
      })),
    ),
    ...section("Open work", rowsOf(open.filter(({ standing }) => standing === "requested"))),
    ...section(
      "Begun unasked (if somebody asks for the same, `steer_work` it with their brief)",
      rowsOf(open.filter(({ standing }) => standing !== "requested")),
    ),
    ...section(
      "Not merged yet (any conflict or failed check is named; reviews are not known)",
      rowsOf(inReview),
      inReview[0]?.total,
    ),
    ...section("Failed, and not dealt with", rowsOf(failed)),
    ...section("Ended lately", rowsOf(ended)),
    ...added,
    ...section(
      "Standing rules",
      rules
        .slice(-MOST_SHOWN)
        .map((rule) => ({ key: rule.id, text: `- ${describeRule(tx, rule, allRepos)} (${rule.id})` })),
      rules.length,
    ),
    ...section(
      "Decisions that wait for the person",
      decisions.slice(-MOST_SHOWN).map((decision) => ({
        key: `decision ${decision.number}${decision.work ? ` on ${decision.work}` : ""}`,
        text: `- ${decision.number}${decision.work ? ` on ${decision.work}` : ""}: ${gistOf(tx, decision, untainted)}`,
      })),
      decisions.length,
    ),
  ];
  const now = new Date().toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short", timeZone });
  // A public turn may see the titles of the team's work only on the repositories where it speaks.
  const scope = [...new Set(places.map(({ channel, room }) => `${channel} ${room}`))].sort().join();
  return { title: "Board", time: `${now}, ${timeZone}`, scope, rows };
}

/** Those that have a task which is open, unmerged or failed, and the latest others. */
async function plansOnBoard(tx: Tx, audience: Audience): Promise<Tainted<WorkView & { tasks: Tainted<WorkView>[] }>[]> {
  const latest = await tx.db
    .selectFrom("work")
    .select("plan")
    .where("plan", "is not", null)
    .groupBy("plan")
    .orderBy(sql`bool_or(state in (${sql.join(OPEN_STATES)}) or ${IS_UNMERGED} or ${IS_UNDEALT_WITH})`, "desc")
    .orderBy(sql`max(seq)`, "desc")
    .limit(PLANS_SHOWN)
    .execute();
  const plans = await listPlans(
    tx,
    audience,
    latest.flatMap(({ plan }) => plan ?? []),
  );
  const ids = plans.map(({ id }) => id);
  const found =
    plans.length > 0
      ? await tx.db.selectFrom("work").select("id").where("tainted", "=", true).where(isAmong("group", ids)).execute()
      : [];
  const withTaint = <View extends WorkView>(view: View): Tainted<View> => ({
    ...view,
    tainted: found.some(({ id }) => id === view.id),
  });
  return plans.map((plan) => ({ ...withTaint(plan), tasks: plan.tasks.map(withTaint) }));
}

export function describePipelines(starts: readonly NamedStart[]): string {
  return `Pipelines: ${starts.map(({ name, purpose }) => (purpose ? `${name} (${purpose})` : name)).join("; ") || "none"}`;
}

function section(heading: string, rows: BoardRow[], total = rows.length): BoardRow[] {
  const more = { key: `the rest of "${heading}"`, text: `- and ${total - rows.length} more, which are not listed` };
  return [...rows, ...(total > rows.length ? [more] : [])].map((row) => ({ ...row, section: `${heading}:` }));
}

function describeTotals(states: { state: string; total: number }[], shown: number): string {
  if (states.length === 0) return "Open work: none";
  const hidden = states.reduce((sum, { total }) => sum + total, 0) - shown;
  const totals = `Open work in all: ${states.map(({ state, total }) => `${total} ${state}`).join(", ")}`;
  if (hidden === 0) return totals;
  return `${totals}. ${hidden} more are not listed: \`recall\` finds one by its title, and tools take its number, such as "#3"`;
}

function gistOf(tx: Tx, decision: Decision, untainted: Set<string>): string {
  const { id, work, text, subject } = decision;
  const isShowable = !decision.tainted && (!work || untainted.has(work));
  return (
    kindOfDecision(tx, decision).gist?.(decision) ?? (isShowable ? clip(oneLine(text), 200) : `${id} (${subject.kind})`)
  );
}

export function describeOnBoard(work: Row, namesRepo: boolean, timeZone: string): string {
  const troubles = work.change.troubles.filter(
    ({ commit }) => work.change.pull?.state === "open" && commit === work.change.pull.head,
  );
  const together =
    work.change.approvals.merge || hasEnded(work.change) ? undefined : fitOf(work.change)?.together?.verdict;
  const setupSince = setupSinceOf(work.phase);
  const facts = [
    setupSince
      ? `waiting for its repository's setup since ${describeTime(new Date(setupSince), timeZone)}`
      : describeState(work),
    work.waitingOn === "host" && `${work.host} is away`,
    isOpen(work) && work.round && REOPENED[work.round.kind],
    work.tainted && (work.label ?? "has read an outsider's text"),
    work.intent === "think" && "think",
    namesRepo && work.repo?.name,
    isOpen(work) && hasGo(work.change) && (work.waitingOn === "go" ? "this commit needs one of its own" : "has its go"),
    work.change.pull
      ? `pull request ${work.change.pull.number} ${work.change.pull.state}`
      : work.change.delivered && !work.tainted && `branch ${work.change.delivered.branch}`,
    troubles.some(({ name }) => name === CONFLICT) ? "conflicts" : mergeStateOf(work.change, isOpen(work)),
    work.change.mend && "being mended",
    work.change.status.name === "dropped" && "dropped",
    together && TOGETHER[together],
    troubles.some(({ name }) => name !== CONFLICT) && "fails CI",
  ];
  return `- ${nameOnBoard(work)} (${facts.filter(Boolean).join(", ")})`;
}

function nameOnBoard({ id, number, title, tainted }: Pick<Row, "id" | "number" | "title" | "tainted">): string {
  return `${id} #${number}${tainted ? "" : ` ${title}`}`;
}
