import { routerItems } from "../../agent/mailbox.ts";
import type { Audience, Cause } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { isOpen, labelOf, type Work } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { findWork } from "../../work/items.ts";
import { mayReopen, type Prompt } from "../../work/reopening.ts";
import { asksForHelp, getReport, passOn } from "../../work/reports.ts";
import { steerWork } from "../../work/steer.ts";
import { authorise, markHandled } from "./causes.ts";

export async function steer(tx: Tx, audience: Audience, cited: string, name: string, text: string): Promise<void> {
  const work = await findWork(tx, name, audience);
  const cause = await authorise(tx, cited, { kind: "steer", work: work.id });
  const permission = isOpen(work) ? undefined : mayReopen(work, await promptOf(tx, cause, work));
  if (permission?.allowed === false) throw new Refusal("forbidden", `Not allowed: ${permission.reason}.`);

  // Only a question can be settled without its person hearing of it.
  const report = cause.kind === "report" ? await getReport(tx, cause.id) : undefined;
  if (report && !asksForHelp(report) && (await isUntold(tx, cause))) await passOn(tx, report);
  await steerWork(
    tx,
    work,
    `A new message about your task. Where it differs from the brief, it wins:\n${text}`,
    cause.id,
  );
  if (!report || !asksForHelp(report)) {
    await postNotice(tx, { kind: "answer", to: cause.origin, lead: `Passed on to ${labelOf(work)}:`, body: text });
  }
  await markHandled(tx, cause);
}

async function isUntold(tx: Tx, cause: Cause): Promise<boolean> {
  return (await routerItems(tx, "taken")).some(({ source }) => source === cause.id);
}

async function promptOf({ db }: Tx, cause: Cause, work: Work): Promise<Prompt> {
  if (cause.kind === "event") {
    const { seq } = await db.selectFrom("events").select("seq").where("id", "=", cause.id).executeTakeFirstOrThrow();
    return { kind: "event", seq };
  }
  const retries = await db
    .selectFrom("mail")
    .innerJoin("reports", "reports.id", "mail.source")
    .select("mail.seq")
    .where("mail.agent", "=", work.worker)
    .where("reports.kind", "not in", ["question", "blocked"])
    .execute();
  return { kind: "report", retries: retries.length };
}
