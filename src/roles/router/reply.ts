import { Refusal } from "../../core/errors.ts";
import { countWords, MAX_REPLY_WORDS } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import type { Tx } from "../../store/store.ts";
import { getReport, passOn } from "../../work/reports.ts";
import { authorise, markHandled } from "./causes.ts";

export function lengthProblemOf(text: string): string | undefined {
  const words = countWords(text);
  if (words <= MAX_REPLY_WORDS) return undefined;
  return `Not sent: it has ${words} words, and the limit is ${MAX_REPLY_WORDS}. Call \`reply\` with a shorter \`text\`, and put the rest in \`details\`.`;
}

export async function reply(tx: Tx, to: string, text: string, details?: string): Promise<void> {
  const cause = await authorise(tx, to, { kind: "reply" });
  const problem = lengthProblemOf(text);
  if (problem) throw new Refusal("too_large", problem);
  if (cause.kind === "report") await passOn(tx, await getReport(tx, cause.id), { text, details });
  else await postNotice(tx, { kind: "answer", to: cause.origin, lead: text, body: details });
  await markHandled(tx, cause);
}
