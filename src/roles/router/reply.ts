import { z } from "zod";
import { UNLISTED } from "../../agent/tool.ts";
import type { Cause } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { EventId } from "../../core/ids.ts";
import { recordIntent } from "../../intake/common/events.ts";
import { countWords, MAX_REPLY_WORDS } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { findWork } from "../../work/items.ts";
import { getReport, passOn } from "../../work/reports.ts";
import { joinQuestion } from "../../work/same-questions.ts";
import { actingTool, causeId } from "./acting.ts";
import { plainly } from "./repeats.ts";

export function lengthProblemOf(text: string): string | undefined {
  const words = countWords(text);
  if (words <= MAX_REPLY_WORDS) return undefined;
  return `Not sent: it has ${words} words, and the limit is ${MAX_REPLY_WORDS}. Call \`reply\` with a shorter \`text\`, and put the rest in \`details\`.`;
}

export const replyTool = actingTool({
  description: "Tell the person something: answer their message, or pass on a report.",
  input: z.object({
    to: causeId,
    text: z.string().trim().min(1).max(100_000).describe("At most 100 words"),
    details: z.string().max(100_000).optional().describe("Longer matter, in Markdown, shown folded"),
    sameAs: z.string().optional().describe("For a question: the wrk_ id of one that has asked the same"),
  }),
  needsNoLook: true,
  effect: UNLISTED,
  act: "reply",
  async run({ text, details, sameAs }, { tx, agent, cause }) {
    if (sameAs && cause.kind === "report" && (await joinTo(tx, cause, sameAs))) return "One answer will reach both.";
    const problem = lengthProblemOf(text);
    if (problem) throw new Refusal("too_large", problem);
    // Tainted words must not become part of clean work, so its report then goes as the Worker wrote it.
    if (cause.kind === "report")
      await passOn(tx, await getReport(tx, cause.id), cause.tainted ? undefined : { text, details });
    else if (agent.steps === 1 || details || !(await wasSent(tx, cause.id, text)))
      await postNotice(tx, { kind: "answer", to: cause.origin, lead: text, body: details, tainted: cause.tainted });
    if (cause.kind === "event") await recordIntent(tx, cause.id, "C");
    return "Sent.";
  },
});

/** Plain text can be a reply too, so the turn's calls do not tell. */
async function wasSent({ db }: Tx, event: EventId, text: string): Promise<boolean> {
  const sent = await db.selectFrom("notices").select("text").where("replyTo", "=", event).execute();
  return sent.some((notice) => plainly(notice.text) === plainly(text));
}

/** Returns false if either has no open question, or they are not of one group. */
async function joinTo(tx: Tx, cause: Cause & { kind: "report" }, name: string): Promise<boolean> {
  const [work, other] = [await getWork(tx, cause.work), await findWork(tx, name, cause.origin.audience)];
  if (work.question !== cause.id || !other.question || other.group !== work.group) return false;
  if (cause.tainted || other.origin.audience !== work.origin.audience) return false;
  let first = await getReport(tx, other.question);
  while (first.joins && first.id !== cause.id) first = await getReport(tx, first.joins);
  if (first.id === cause.id) return false;
  await joinQuestion(tx, cause.id, first.id);
  return true;
}
