import type { Cause } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { isOpen, labelOf, recipientOf, type Work } from "../../core/work.ts";
import { plainReceipt } from "../../decisions/kinds.ts";
import { recordIntent } from "../../intake/common/events.ts";
import { briefingAt, postNotice } from "../../notices/notices.ts";
import { correct } from "../../requests/corrections.ts";
import { mayReopen, type Prompt } from "../../requests/reopening.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { kindOf } from "../../work/kinds.ts";
import { asksForHelp, getReport, passOn } from "../../work/reports.ts";
import { routerItems } from "../../work/router-mail.ts";
import { CORRECTION, steerWork } from "../../work/steer.ts";

export async function steer(
  tx: Tx,
  cause: Cause,
  work: Work,
  { text, title, conflicts = false }: { text: string; title?: string; conflicts?: boolean },
): Promise<void> {
  if (cause.kind === "event") await recordIntent(tx, cause.id, "D");
  if (await kindOf(tx, work).takeSteering?.(tx, work, cause, { title, text })) return;
  const permission = isOpen(work) ? undefined : mayReopen(work, await promptOf(tx, cause, work));
  if (permission?.allowed === false) throw new Refusal("forbidden", `Not allowed: ${permission.reason}.`);

  // Only a question can be settled without its person hearing of it.
  const report = cause.kind === "report" ? await getReport(tx, cause.id) : undefined;
  if (report && !asksForHelp(report) && (await isUntold(tx, cause))) await passOn(tx, report);
  const event = await getEvent(tx, cause.origin.event);
  let receipt = plainReceipt(`Passed on to ${labelOf(work)}`);
  if (report)
    await steerWork(tx, work, {
      text: `${CORRECTION}\n${text}`,
      source: report.id,
      round: asksForHelp(report) ? work.round : null,
    });
  else
    receipt = await correct(tx, work, {
      from: cause.origin,
      name: event.senderName,
      text,
      title,
      conflicts,
    });
  if (!report || !asksForHelp(report)) {
    const to = report ? recipientOf(work) : cause.origin;
    // The person is shown only words that they have not just written themselves.
    const isQuoted = !report && receipt.isPlain && event.text.includes(text.trim());
    await postNotice(tx, {
      kind: "answer",
      to,
      noteOn: receipt.isPlain && !report ? await briefingAt(tx, work.id, to.address) : undefined,
      ...(isQuoted ? { lead: `${receipt.reply}.` } : { lead: `${receipt.reply}:`, body: text }),
      tainted: work.tainted,
    });
  }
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
