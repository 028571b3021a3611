// A procedure that Workers have worked out twice in one repository is offered, once, as a skill.

import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import type { WorkId } from "../../core/ids.ts";
import { keywordsOf } from "../../core/keywords.ts";
import { clip, fenced, paragraphs } from "../../core/text.ts";
import { isExposed, labelOf, recipientOf, type Work } from "../../core/work.ts";
import { GO_OR_NO, openDecision, putToPerson } from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import type { ReportField } from "../../roles/common/slots.ts";
import type { Tx } from "../../store/store.ts";
import { kindOf } from "../../work/kinds.ts";
import type { Procedure, ProcedureRow } from "./tables.ts";

const words = z.string().trim().min(1);

export const procedureField: ReportField<Procedure> = {
  name: "procedure",
  schema: z
    .object({
      name: z
        .string()
        .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "must be like add-a-migration")
        .max(64),
      description: words.max(300).describe("When it applies"),
      steps: words.max(4000),
    })
    .describe(
      "With your result, and seldom: several steps that you had to work out, that no skill holds, and that such a task will need again",
    ),
  take: noteProcedure,
};

/** Whether to save the procedure that a work item has found. */
export const savingSkill = decisionKind<{ from: WorkId }>({
  name: "skill",
  mayAnswer: "person-or-owner",
  withdrawnWhen: [],
  holds: "no-words",
  async onAnswer(tx, { subject }, choice) {
    await mark(tx, subject.from, choice === "go" ? "saved" : "declined");
    return choice === "go"
      ? "Saved. `drover skills` lists and removes skills."
      : "It is not saved, and will not be offered again.";
  },
});

function isSameProcedure(one: Procedure, other: Procedure): boolean {
  const [mine, theirs] = [one, other].map(({ name, description }) => keywordsOf(`${name} ${description}`)) as [
    Set<string>,
    Set<string>,
  ];
  return one.name === other.name || 2 * mine.intersection(theirs).size > mine.union(theirs).size;
}

async function noteProcedure({ db }: Tx, work: Work, procedure: Procedure): Promise<void> {
  if (!work.repo) return;
  await db
    .insertInto("procedures")
    .values({ ...procedure, work: work.id, repo: work.repo.path, state: "claimed" })
    .onConflict((conflict) => conflict.column("work").doUpdateSet(procedure).where("procedures.state", "=", "claimed"))
    .execute();
}

/** Once the work is done. What has read an outsider's text teaches nothing. */
export async function offerSkill(tx: Tx, work: Work): Promise<void> {
  if (!work.repo || !kindOf(tx, work).wasOrdered || isExposed(work)) return;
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
    subject: savingSkill.subject({ from: work.id }),
    text: paragraphs(lead, body),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, recipientOf(work), { lead, body });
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

export async function eraseProcedure({ db }: Tx, work: Work): Promise<void> {
  await db.deleteFrom("procedures").where("work", "=", work.id).where("state", "<>", "saved").execute();
}

async function mark({ db }: Tx, work: Work["id"], state: ProcedureRow["state"]): Promise<void> {
  await db.updateTable("procedures").set({ state }).where("work", "=", work).execute();
}

export function skillFileOf({ name, description, steps }: Procedure): string {
  return `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${steps}\n`;
}
