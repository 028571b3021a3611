// Every go is logged with how it came about. A run of easy ones, by somebody who knows the ground, earns the offer of a rule.

import { sql } from "kysely";
import { isCoveredByGoRule, proposedGoRule } from "../../changes/go-rules.ts";
import { privateTo } from "../../core/authority.ts";
import { hasGo } from "../../core/changes.ts";
import type { Work } from "../../core/work.ts";
import { askPerson, GO_OR_NO } from "../../decisions/decisions.ts";
import { allRules } from "../../decisions/standing-rules.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { record } from "../../store/audit.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import type { Go, Moment } from "../../work/hooks.ts";
import { gather } from "../../work/hooks.ts";
import type { LoggedGo } from "./tables.ts";

const EASY_IN_A_ROW = 3;

export function logGo(tx: Tx, work: Work, go: Go): Promise<void> {
  switch (go.how) {
    case "approval":
      return logApproval(tx, work, go.by);
    case "override":
      return logOverride(tx, work, go.by, go.note);
    case "rule":
      return logUseOfRule(tx, work);
    case "with-request":
      return logGoInAdvance(tx, work);
  }
}

export async function goMoments({ db }: Tx, { id }: Work): Promise<Moment[]> {
  const logged = await db
    .selectFrom("goLog")
    .selectAll()
    .where("work", "=", id)
    .where("how", "in", ["override", "rule"])
    .execute();
  return logged.map(({ at, how, text }) => ({ at, what: how === "rule" ? "Rule used" : "Override", text }));
}

/** For a go that a person gives on something that they have been shown. */
async function logApproval(tx: Tx, work: Work, by: string): Promise<void> {
  const corrections = tx.db
    .selectFrom("mail")
    .select("seq")
    .where("agent", "=", work.worker)
    .where("kind", "=", "correction");
  const isEdited = (await corrections.executeTakeFirst()) !== undefined;
  await log(tx, work, by, isEdited ? "edited" : "unedited", "");
}

function logOverride(tx: Tx, work: Work, by: string, text: string): Promise<void> {
  return log(tx, work, by, "override", text);
}

/** For work that came with its go, once it is known what it touches. */
export async function logGoInAdvance(tx: Tx, work: Work): Promise<void> {
  const isLogged = await tx.db.selectFrom("goLog").select("seq").where("work", "=", work.id).executeTakeFirst();
  if (!hasGo(work.change) || isLogged) return;
  const { go } = await getEvent(tx, work.origin.event);
  await (go ? logOverride(tx, work, work.origin.person.id, "It was given its go in advance.") : logUseOfRule(tx, work));
}

function logUseOfRule(tx: Tx, work: Work): Promise<void> {
  return log(tx, work, work.origin.person.id, "rule", "A standing rule gave its go.");
}

async function log(tx: Tx, work: Work, person: string, how: LoggedGo["how"], text: string): Promise<void> {
  if (how === "override" || how === "rule")
    await record(tx, how === "rule" ? "approval" : how, { person, work: work.id }, text);
  if (!work.repo) return;
  const isInformed = (await gather(tx, (hooks) => hooks.gapsInKnowledge?.(tx, work, person))).length === 0;
  const approval = { work: work.id, person, repo: work.repo.path, kind: work.category, how, text, isInformed };
  await tx.db.insertInto("goLog").values(approval).execute();
  const mayEarnRule = isInformed && how !== "rule" && person === work.origin.person.id;
  if (mayEarnRule && !isCoveredByGoRule(work, await allRules(tx))) await offerRuleIfEarned(tx, work, approval);
}

/** It is offered once, whatever the answer. */
async function offerRuleIfEarned(tx: Tx, work: Work, { person, repo, kind }: LoggedGo): Promise<void> {
  const latest = await tx.db
    .selectFrom("goLog")
    .select(["how", "work"])
    .where((eb) => eb.and({ person, repo, kind, isInformed: true }))
    .orderBy("seq", "desc")
    .limit(EASY_IN_A_ROW)
    .execute();
  if (new Set(latest.map((each) => each.work)).size < EASY_IN_A_ROW || latest.some(({ how }) => how === "edited"))
    return;
  const subject = proposedGoRule.subject({ repos: [repo], scope: { person, kind } });
  const offered = tx.db.selectFrom("decisions").select("id").where(sql<boolean>`subject = ${subject}::text::jsonb`);
  if (await offered.executeTakeFirst()) return;
  await askPerson(tx, await findPerson(tx, work.origin.person), {
    subject,
    person,
    audience: privateTo(work.origin.person),
    work: null,
    isOptional: true,
    options: GO_OR_NO,
    text:
      `You have let your last ${EASY_IN_A_ROW} \`${kind}\` tasks in ${work.repo?.name} through unchanged. Make that a rule? ` +
      "Such tasks of yours are then delivered once their checks pass, with no preview and no go. Amendments, CI files and outsiders' text still ask.",
  });
}
