import type { Step } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import type { EventId } from "../../core/ids.ts";
import { recordIntent } from "../../intake/common/events.ts";
import { countWords, MAX_REPLY_WORDS } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { getReport, passOn } from "../../work/reports.ts";
import { authorise, markHandled } from "./causes.ts";
import { plainly } from "./repeats.ts";

export function lengthProblemOf(text: string): string | undefined {
  const words = countWords(text);
  if (words <= MAX_REPLY_WORDS) return undefined;
  return `Not sent: it has ${words} words, and the limit is ${MAX_REPLY_WORDS}. Call \`reply\` with a shorter \`text\`, and put the rest in \`details\`.`;
}

export async function reply(step: Step, to: string, text: string, details?: string): Promise<void> {
  const { tx } = step;
  const cause = await authorise(step, to, { kind: "reply" });
  const problem = lengthProblemOf(text);
  if (problem) throw new Refusal("too_large", problem);
  // Tainted words must not become part of clean work, so its report then goes as the Worker wrote it.
  if (cause.kind === "report")
    await passOn(tx, await getReport(tx, cause.id), cause.tainted ? undefined : { text, details });
  else if (step.agent.steps === 1 || details || !(await wasSent(tx, cause.id, text)))
    await postNotice(tx, { kind: "answer", to: cause.origin, lead: text, body: details, tainted: cause.tainted });
  if (cause.kind === "event") await recordIntent(tx, cause.id, "C");
  await markHandled(tx, cause);
}

/** Plain text can be a reply too, so the turn's calls do not tell. */
async function wasSent({ db }: Tx, event: EventId, text: string): Promise<boolean> {
  const sent = await db.selectFrom("notices").select("text").where("replyTo", "=", event).execute();
  return sent.some((notice) => plainly(notice.text) === plainly(text));
}
