// A review, from its start to its findings. The Reviewer reads while the check runs.

import { createAgent, getAgent, updateAgent } from "../../agent/agents.ts";
import { dismiss, startJob } from "../../agent/jobs.ts";
import { post } from "../../agent/mailbox.ts";
import { type Finding, findingOf } from "../../core/evidence.ts";
import { type AgentId, type JobId, newId } from "../../core/ids.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { NO_COMMAND } from "../../core/repos.ts";
import { asCode, count, fenced, fencedDiff, lines, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { repoOfWork } from "../../work/repos.ts";
import { pipelineOf, type Review, updatePipeline } from "./state.ts";
import { type Claim, findingsFrom, NO_RUNS, type Runs, stillOpen } from "./verdict.ts";

type Presented = FindingOf<"present">;

/** One that has been given holds for any later `done` with the same change. */
export function covers(review: Review | undefined, job: JobId, digest: string): review is Review {
  return (
    review?.digest === digest && (review.job === job || findingOf(review.findings ?? [], "reviewed") !== undefined)
  );
}

/** Without `presented`, there is nothing to read, and the caller ends it. */
export async function beginReview(
  tx: Tx,
  work: Work,
  subject: Pick<Review, "job" | "commit" | "digest">,
  presented?: Presented,
): Promise<Review> {
  const { review: last } = await pipelineOf(tx, work);
  if (last) await retire(tx, last.reviewer);
  const review = { ...subject, reviewer: newId("agt"), earlier: last?.earlier ?? [] };
  await updatePipeline(tx, work, { review });
  const { audience, person } = await getAgent(tx, work.worker);
  await createAgent(tx, { id: review.reviewer, role: "reviewer", work: work.id, job: subject.job, audience, person });
  if (!presented) return review;
  const text = await briefOf(tx, work, presented, review.earlier);
  await post(tx, { agent: review.reviewer, audience, kind: "brief", text, urgency: "wake" });
  return review;
}

/** Its findings follow once the commands have been run. `lack` says why there has been no review. */
export async function endReading(
  tx: Tx,
  work: Work,
  review: Review,
  outcome: { claims: Claim[] } | { lack: string },
): Promise<void> {
  await retire(tx, review.reviewer);
  const read = { ...review, ...outcome };
  const commands = [...new Set([...(read.claims ?? []), ...read.earlier].flatMap(({ command }) => command ?? []))];
  if (commands.length === 0) return endReview(tx, work, read, NO_RUNS);
  const confirming = await startJob(tx, work, null, { kind: "confirm", commit: review.commit, commands });
  await updatePipeline(tx, work, { review: { ...read, confirming } });
}

export async function endReview(tx: Tx, work: Work, review: Review, runs: Runs): Promise<void> {
  const note: Finding = review.lack
    ? { kind: "unreviewed", text: `It has had no review: ${review.lack}.` }
    : { kind: "reviewed", text: await describeReviewer(tx, work, review.reviewer) };
  const findings = [...findingsFrom(review.claims ?? [], review.earlier, runs), note];
  const shown = review.claims?.filter((claim) => runs.failures.some(({ command }) => command === claim.command)) ?? [];
  const byCommand = new Map([...stillOpen(review.earlier, runs.passed), ...shown].map((each) => [each.command, each]));
  await updatePipeline(tx, work, { review: { ...review, findings, earlier: [...byCommand.values()] } });
}

async function retire(tx: Tx, reviewer: AgentId): Promise<void> {
  await dismiss(tx, reviewer, "the review has ended");
  await updateAgent(tx, await getAgent(tx, reviewer), { job: null });
}

/** From the calls that were made, so that it is never less independent than it says. */
async function describeReviewer(tx: Tx, work: Work, reviewer: AgentId): Promise<string> {
  const calls = await tx.db
    .selectFrom("modelCalls")
    .select(["agent", "role", "model", "inputTokens", "outputTokens"])
    .where("work", "=", work.id)
    .orderBy("seq")
    .execute();
  const [model = "", makers] = [reviewer, work.worker].map((id) => calls.findLast(({ agent }) => agent === id)?.model);
  const isOthers = makers !== undefined && makers.split("/")[0] !== model.split("/")[0];
  const tokens = calls
    .filter(({ role }) => role === "reviewer")
    .reduce((sum, { inputTokens, outputTokens }) => sum + inputTokens + outputTokens, 0);
  return `Reviewed by ${model}, ${isOthers ? "from another provider" : "with a fresh context"} (${count(tokens, "token")}).`;
}

/** It has none of the Worker's words, which could only lead it. */
async function briefOf(tx: Tx, work: Work, { base, stat, diff, guides }: Presented, earlier: Claim[]): Promise<string> {
  const corrections = await tx.db
    .selectFrom("mail")
    .select("text")
    .where("agent", "=", work.worker)
    .where("kind", "=", "correction")
    .orderBy("seq")
    .execute();
  const check = (await repoOfWork(tx, work))?.check;
  return paragraphs(
    `The task, ${work.id}: ${work.title}`,
    work.brief,
    corrections.length > 0 && "These messages came later, and outrank it:",
    ...corrections.map(({ text }) => fenced(text)),
    guides,
    check && check !== NO_COMMAND && `The repository's check, which shows how its code is run: ${asCode(check)}`,
    earlier.length > 0 &&
      lines(
        "An earlier commit was sent back for these. Code runs their commands again, so do not repeat them:",
        ...earlier.map(({ text }) => `- ${text}`),
      ),
    `The change, as from \`git diff ${base}\`:`,
    fenced(stat),
    fencedDiff(diff),
  );
}
