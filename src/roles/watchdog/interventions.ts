// Each bad verdict in a row goes one step further: advice, a restart from a summary, and then a person.

import { z } from "zod";
import { getAgent } from "../../agent/agents.ts";
import { dismiss } from "../../agent/jobs.ts";
import { post } from "../../agent/mailbox.ts";
import type { Step } from "../../agent/tool.ts";
import { skipCalls } from "../../agent/transcript.ts";
import { clip, paragraphs } from "../../core/text.ts";
import type { Intervention } from "../../core/watching.ts";
import type { Work } from "../../core/work.ts";
import { labelOf, recipientOf } from "../../core/work.ts";
import { about, askPerson, GO_OR_NO, workOfDecision } from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import { resumeOne, stopOne } from "../../requests/controls.ts";
import type { Tx } from "../../store/store.ts";
import { haltsOf } from "../../work/halts.ts";
import { takeAsCorrection } from "../../work/steer.ts";
import { applyToWork } from "../../work/writer.ts";

const LONGEST_ADVICE = 1500;
const AFTER = { advised: "restarted", restarted: "paused" } as const;

export const stuckWork = decisionKind({
  name: "stuck",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["corrected", "resumed", "ended"],
  holds: "no-words",
  onWords: takeAsCorrection,
  onAnswer: async (tx, decision, choice, by) =>
    (choice === "go" ? resumeOne : stopOne)(tx, await workOfDecision(tx, decision), by),
});

export const JUDGE = {
  description:
    "Give your verdict on a running work item. Code acts on it: first with your advice, then with a restart, then by asking its person.",
  input: z.object({
    work: z.string().describe("Its wrk_ id"),
    verdict: z.enum(["progressing", "looping", "drifting"]),
    advice: z.string().nullish().describe("Unless it is progressing: what it has tried, and what to do instead"),
  }),
};

/** Replaces the agent's window with its orders and a summary. */
export type Restart = (step: Step) => Promise<void>;

export async function recordIntervention(tx: Tx, intervention: Intervention): Promise<void> {
  await tx.db.insertInto("interventions").values(intervention).execute();
  tx.signal("work");
}

export function lastLookAt({ db }: Tx, { id }: Work): Promise<(Intervention & { at: Date }) | undefined> {
  const looks = db.selectFrom("interventions").selectAll().where("work", "=", id).where("kind", "<>", "repaired");
  return looks.orderBy("seq", "desc").limit(1).executeTakeFirst();
}

export async function intervene(
  tx: Tx,
  work: Work,
  { verdict, advice }: z.output<typeof JUDGE.input>,
  restart: Restart,
): Promise<Intervention["kind"]> {
  const last = await lastLookAt(tx, work);
  const isFurther =
    (last?.kind === "advised" || last?.kind === "restarted") && !(await isCorrectedSince(tx, work, last.at));
  const kind = verdict === "progressing" ? "judged" : isFurther ? AFTER[last.kind as keyof typeof AFTER] : "advised";
  const text = paragraphs(`It is ${verdict}.`, clip(advice ?? "", LONGEST_ADVICE));
  const tell = (lead: string): Promise<void> =>
    post(tx, {
      agent: work.worker,
      audience: work.origin.audience,
      kind: "note",
      text: paragraphs(lead, text),
      urgency: "interrupt",
    });

  if (kind === "advised")
    await tell("A reviewer has read your latest steps. This is advice, and changes nothing in your brief:");
  if (kind === "restarted") {
    await dismiss(tx, work.worker, "you were restarted");
    const agent = await getAgent(tx, work.worker);
    await skipCalls(tx, agent, "you were restarted");
    await restart({ tx, agent });
    await tell(
      "You have been restarted, with your files as they were. Look at them afresh. A reviewer said of your last attempt:",
    );
  }
  if (kind === "paused") await handToPerson(tx, work, text);
  const { upTo } = await tx.db
    .selectFrom("entries")
    .select(({ fn }) => fn.max("seq").as("upTo"))
    .executeTakeFirstOrThrow();
  await recordIntervention(tx, { work: work.id, kind, text, upTo });
  return kind;
}

async function handToPerson(tx: Tx, work: Work, verdict: string): Promise<void> {
  await applyToWork(tx, work, { type: "paused", endsOnCorrection: true });
  await askPerson(tx, recipientOf(work), {
    ...about(work),
    subject: stuckWork.subject({}),
    text: paragraphs(
      `${labelOf(work)} gets nowhere, even after advice and a restart, so it is paused. Let it go on? Or tell it what to do.`,
      verdict,
    ),
    options: GO_OR_NO,
  });
}

/** To be resumed by a person counts too. */
async function isCorrectedSince(tx: Tx, { id, worker }: Work, time: Date): Promise<boolean> {
  if ((await haltsOf(tx, id)).some(({ kind, person, at }) => kind === "resumed" && person && at > time)) return true;
  const corrections = tx.db
    .selectFrom("mail")
    .select("seq")
    .where("agent", "=", worker)
    .where("kind", "=", "correction");
  return (await corrections.where("at", ">", time).executeTakeFirst()) !== undefined;
}
