// Memory on its way into a Worker, and out of one.

import { post } from "../agent/mailbox.ts";
import { findMemory, relevantMemories, remember } from "../context/memory.ts";
import { explain } from "../core/errors.ts";
import { isId } from "../core/ids.ts";
import { lines, oneLine } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { readerOf } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { rewordWork } from "./writer.ts";

export async function briefOnMemories(tx: Tx, work: Work): Promise<void> {
  const { audience } = work.origin;
  const memories = await relevantMemories(tx, readerOf(work), lines(work.title, work.brief), work.repo?.name ?? null);
  if (memories.length === 0) return;
  const text = lines(
    "From Drover's memory. Heed what bears on your task; where it differs from your brief, the brief wins.",
    ...memories.map(
      ({ id, kind, by, at, text: said }) =>
        `- ${id} (${kind}, ${by}, ${at.toISOString().slice(0, 10)}): ${oneLine(said)}`,
    ),
  );
  await post(tx, { agent: work.worker, audience, kind: "memories", text, urgency: "ride" });
}

/** Once the work is finished. What has read an outsider's text teaches nothing. */
export async function keepTips(tx: Tx, work: Work): Promise<void> {
  const { id, number, origin, repo, tips, tainted } = work;
  if (tips.length === 0) return;
  await rewordWork(tx, work, { tips: [] });
  for (const { text, replaces } of tainted || !repo ? [] : tips) {
    const { audience, person } = origin;
    const named = replaces ? await findMemory(tx, replaces, audience).catch(explain) : undefined;
    // A Worker overrules only another Worker.
    const isOutdated =
      typeof named === "object" && isId("wrk", named.source) && named.audience === audience && !named.supersededBy;
    const fields = {
      kind: "lesson",
      text,
      repo: repo?.name ?? null,
      audience,
      person: person.id,
      by: `#${number}`,
      source: id,
    } as const;
    await remember(tx, fields, isOutdated ? named : undefined);
  }
}
