// Each revision is seen before and after. That runs beside its offer and its delivery, and neither waits for it.

import { sql } from "kysely";
import { endJob, startJob } from "../../agent/jobs.ts";
import { replaceTaken } from "../../changes/downloads.ts";
import { addFindings } from "../../changes/writer.ts";
import type { RevisionId } from "../../core/ids.ts";
import type { FindingOf } from "../../core/jobs.ts";
import { captionsOf, SIDES } from "../../core/showing.ts";
import { asCode, clip, count, oneLine, shortCommit } from "../../core/text.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, getWork } from "../../store/work.ts";
import { type JobOf, jobHandler } from "../../work/job-handlers.ts";
import { endJobs, showingFor } from "./showings.ts";

type Task = JobOf<"capture">["task"];
type Captured = Omit<FindingOf<"capture">, "kind">;

const LABELS = { before: "Before", after: "After" };
const CURRENT = sql<RevisionId>`changes.status -> 'revision' ->> 'id'`;

export async function startCaptures(tx: Tx): Promise<void> {
  const due = await tx.db
    .updateTable("showings")
    .from("changes")
    .set({ revision: CURRENT })
    .whereRef("changes.work", "=", "showings.work")
    .where(CURRENT, "is not", null)
    .where("showings.revision", "is distinct from", CURRENT)
    .returning("showings.work")
    .execute();
  for (const { work: id } of due) {
    const work = await getWork(tx, id);
    const [revision, how] = [await currentRevision(tx, work), await showingFor(tx, work, "pictures")];
    await endJobs(tx, work, ["capture"], "there is a newer revision");
    await replaceTaken(tx, id, []);
    if (how && revision?.base && revision.files.length > 0)
      await startJob(tx, work, null, { kind: "capture", base: revision.base, commit: revision.commit, how });
  }
}

export const onCaptured = jobHandler("capture", {
  async onResult(tx, work, job, result) {
    await endJob(tx, job, result);
    const { task } = job;
    const captured = result.finding ?? { before: { contents: [] }, after: { contents: [], problem: result.text } };
    await replaceTaken(tx, work.id, filesOf(task, captured));
    await addFindings(tx, work, task.commit, [{ kind: "seen", text: describe(task, captured) }]);
  },
});

function filesOf({ commit, how }: Task, captured: Captured): Parameters<typeof replaceTaken>[2] {
  return captionsOf(how).flatMap((caption, index) =>
    SIDES.flatMap((side) => {
      const [content, number] = [captured[side].contents[index], index + 1];
      if (!content) return [];
      const path = `${number}-${side}.${how.port === undefined ? "txt" : "png"}`;
      return {
        path,
        content,
        caption: `${LABELS[side]}: ${clip(oneLine(caption), 300)}`,
        taken: { commit, side, number },
      };
    }),
  );
}

function describe({ commit, how }: Task, { before, after }: Captured): string {
  const brief = (problem = ""): string => clip(oneLine(problem), 400);
  const command = asCode(clip(oneLine(how.command), 200));
  const isOutput = how.port === undefined;
  if (after.contents.length === 0)
    return `Code could take no ${isOutput ? "output" : "pictures"} of ${command} on ${shortCommit(commit)}. ${brief(after.problem)}`;
  const what = isOutput ? "the output" : count(after.contents.length, "picture");
  const isSame = after.contents.every(
    (each, index) => before.contents[index] && Buffer.compare(each, before.contents[index]) === 0,
  );
  return [
    `Code took ${what} of ${command} on ${shortCommit(commit)}${before.contents.length > 0 ? " and on its base" : ""}.`,
    isSame && "They show no difference.",
    after.problem && `On the commit: ${brief(after.problem)}`,
    before.problem && `On the base: ${brief(before.problem)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
