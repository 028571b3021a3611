// A transcript that will not load, or that a provider would refuse, is given a checkpoint of what is still sound.

import { z } from "zod";
import { callsIn } from "../context/window/window.ts";
import type { Agent, Entry } from "../core/agents.ts";
import { newId } from "../core/ids.ts";
import type { Tx } from "../store/store.ts";
import { halt, updateAgent } from "./agents.ts";
import { startWindow, transcriptOf } from "./transcript.ts";

const MENDED =
  "[Part of this transcript was damaged, and has been taken out. Check the state of things before you go on.]";

const parts = z.array(z.looseObject({ type: z.string() }));
const entry = z.discriminatedUnion("kind", [
  z.looseObject({ kind: z.literal("mail"), mail: z.string(), text: z.string() }),
  z.looseObject({
    kind: z.literal("answer"),
    message: z.looseObject({ role: z.literal("assistant"), content: z.string().or(parts) }),
  }),
  z.looseObject({ kind: z.literal("result"), call: z.string(), tool: z.string(), ok: z.boolean(), text: z.string() }),
]);
const checkpoint = z.object({ kind: z.literal("checkpoint"), entries: z.array(entry) });

/** Of an agent with several transcripts, this looks at that of `agent.audience`. */
export async function isDamaged(tx: Tx, agent: Agent): Promise<boolean> {
  const stored = await loadAsStored(tx, agent);
  return soundPartOf(stored, agent.calls.length).length < stored.length;
}

export async function mend(tx: Tx, { id, audience }: Agent): Promise<void> {
  const agent = await halt(tx, id);
  const transcript = { ...agent, audience };
  const note: Entry = { id: newId("ent"), kind: "mail", mail: "note", text: MENDED };
  await startWindow(tx, transcript, [...soundPartOf(await loadAsStored(tx, transcript), 0), note]);
  // The result of a job that it was waiting for now comes as mail.
  if (agent.audience === audience) await updateAgent(tx, agent, { calls: [], awaiting: null, due: true });
  tx.wake(id);
}

/** From the latest checkpoint that is whole. A damaged one only copied entries, which are still there. */
async function loadAsStored(tx: Tx, agent: Agent): Promise<unknown[]> {
  const transcript = transcriptOf(tx, agent);
  const checkpoints = transcript.select(["seq", "body"]).where("checkpoint", "=", true).orderBy("seq", "desc").limit(2);
  const start = (await checkpoints.execute()).find(({ body }) => checkpoint.safeParse(body).success);
  const rows = await transcript
    .select(["id", "seq", "checkpoint", "body"])
    .where("seq", ">=", start?.seq ?? 0)
    .orderBy("seq")
    .execute();
  // With no work item, the damaged checkpoint may be the one that threw an outsider's text away.
  const last = agent.work ? 0 : (rows.findLast((row) => row.checkpoint)?.seq ?? 0);
  return rows
    .filter(({ seq }) => seq === start?.seq || seq >= last)
    .flatMap(({ id, seq, body }): unknown[] =>
      seq === start?.seq && body.kind === "checkpoint" ? body.entries : [{ id, ...body }],
    );
}

/** An answer stays only with all its results. The last may lack those of its `openCalls`. */
function soundPartOf(stored: unknown[], openCalls: number): Entry[] {
  const entries = stored.filter((each): each is Entry => entry.safeParse(each).success);
  return entries.flatMap((first, index) => {
    if (first.kind !== "answer") return first.kind === "mail" ? [first] : [];
    const calls = callsIn(first.message);
    const results = entries.slice(index + 1, index + 1 + calls.length);
    const isWhole = results.length === calls.length || results.length + openCalls === calls.length;
    const isInOrder = results.every((each, position) => each.kind === "result" && each.call === calls[position]?.id);
    return isWhole && isInOrder ? [first, ...results] : [];
  });
}
