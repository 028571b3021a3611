// A procedure that Workers have worked out twice in one repository is offered, once, as a skill.

import { Refusal } from "../../core/errors.ts";
import { keywordsOf } from "../../core/keywords.ts";
import type { Subject } from "../../core/messages.ts";
import type { ProcedureRow } from "../../core/skills.ts";
import { type Procedure, skillFileOf } from "../../core/skills.ts";
import { clip, fenced, paragraphs } from "../../core/text.ts";
import { isExposed, labelOf, type Work } from "../../core/work.ts";
import { GO_OR_NO, openDecision, putToPerson } from "../../decisions/decisions.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../../work/addressing.ts";

function isSameProcedure(one: Procedure, other: Procedure): boolean {
  const [mine, theirs] = [one, other].map(({ name, description }) => keywordsOf(`${name} ${description}`)) as [
    Set<string>,
    Set<string>,
  ];
  return one.name === other.name || 2 * mine.intersection(theirs).size > mine.union(theirs).size;
}

export async function noteProcedure({ db }: Tx, work: Work, procedure: Procedure): Promise<void> {
  if (!work.repo) return;
  await db
    .insertInto("procedures")
    .values({ ...procedure, work: work.id, repo: work.repo.path, state: "claimed" })
    .onConflict((conflict) => conflict.column("work").doUpdateSet(procedure).where("procedures.state", "=", "claimed"))
    .execute();
}

/** Once the work is done. What has read an outsider's text teaches nothing. */
export async function offerSkill(tx: Tx, work: Work): Promise<void> {
  if (!work.repo || work.guess || isExposed(work)) return;
  const all = await tx.db.selectFrom("procedures").selectAll().where("repo", "=", work.repo.path).execute();
  const own = all.find((each) => each.work === work.id && each.state === "claimed");
  if (!own) return;
  const alike = all.filter((each) => each.state !== "claimed" && isSameProcedure(each, own));
  const isDue = alike.length > 0 && alike.every(({ state }) => state === "seen");
  await mark(tx, own.work, isDue ? "offered" : "seen");
  if (!isDue) return;
  const lead = `Workers on ${work.repo.name} have worked this out twice, last in ${labelOf(work)}. Save it as a skill, for all work there?`;
  const body = fenced(skillFileOf(own), "markdown");
  const whose = { work: null, person: work.origin.person.id, audience: work.origin.audience };
  const decision = await openDecision(tx, {
    ...whose,
    subject: { kind: "skill", from: work.id },
    text: paragraphs(lead, body),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, recipientOf(work), { lead, body });
}

export async function answerSkill(tx: Tx, { from }: Subject & { kind: "skill" }, isGo: boolean): Promise<string> {
  await mark(tx, from, isGo ? "saved" : "declined");
  return isGo ? "Saved. `drover skills` lists and removes skills." : "It is not saved, and will not be offered again.";
}

export function savedSkills({ db }: Tx, repo?: string): Promise<ProcedureRow[]> {
  const saved = db.selectFrom("procedures").selectAll().where("state", "=", "saved").orderBy("name");
  return (repo === undefined ? saved : saved.where("repo", "=", repo)).execute();
}

export async function removeSkill(tx: Tx, name: string): Promise<void> {
  const named = (await savedSkills(tx)).filter((each) => each.name === name);
  if (named.length === 0)
    throw new Refusal(
      "not_found",
      `Drover has saved no skill "${clip(name, 100)}". One in a folder is removed by deleting that.`,
    );
  for (const { work } of named) await mark(tx, work, "declined");
}

async function mark({ db }: Tx, work: Work["id"], state: ProcedureRow["state"]): Promise<void> {
  await db.updateTable("procedures").set({ state }).where("work", "=", work).execute();
}
