import { z } from "zod";
import { NO_EFFECT } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import type { EventId } from "../../core/ids.ts";
import { recordIntent } from "../../intake/common/events.ts";
import { countWords, MAX_REPLY_WORDS } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { getReport, passOn } from "../../work/reports.ts";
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
  }),
  needsNoLook: true,
  effect: NO_EFFECT,
  act: "reply",
  async run({ text, details }, { tx, agent, cause }) {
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
