import { openJobs } from "../agent/jobs.ts";
import { textOfEntry } from "../context/window/window.ts";
import type { Transcript } from "../core/api/shapes.ts";
import type { Reader } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { clipMiddle } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { describeTask } from "../jobs/kinds.ts";
import type { Tx } from "../store/store.ts";
import { isInsider } from "./detail.ts";

const ENTRIES_SHOWN = 200;
const ENTRY_CHARACTERS = 2000;

export async function viewOfTranscript(tx: Tx, work: Work, reader: Reader): Promise<Transcript> {
  if (!isInsider(work, reader))
    throw new Refusal("forbidden", "The transcript can be read only by those who may read the original request.");
  const all = tx.db
    .selectFrom("entries")
    .innerJoin("agents", "agents.id", "entries.agent")
    .where("agents.work", "=", work.id)
    .where("checkpoint", "=", false);
  const { total } = await all.select(({ fn }) => fn.countAll().as("total")).executeTakeFirstOrThrow();
  const rows = await all
    .select(["entries.id", "agent", "body"])
    .orderBy("entries.seq", "desc")
    .limit(ENTRIES_SHOWN)
    .execute();
  return {
    omitted: Number(total) - rows.length,
    entries: rows.reverse().flatMap(({ id, agent, body }) => {
      if (body.kind === "checkpoint") return [];
      const text = clipMiddle(textOfEntry(body), ENTRY_CHARACTERS);
      return {
        id,
        kind: body.kind === "result" && !body.ok ? "error" : body.kind,
        bySubagent: agent !== work.worker,
        text,
      };
    }),
    running: (await openJobs(tx, { work: work.id })).map(({ id, task, output }) => ({
      id,
      title: describeTask(tx, task),
      output,
    })),
  };
}
