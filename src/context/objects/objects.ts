// Any object by its id: its text, its neighbours, and who may see it.

import type { Reader } from "../../core/authority.ts";
import { mayRead } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { clip } from "../../core/text.ts";
import { numberIn } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import type { Described, View } from "./described.ts";
import { objectKinds } from "./described.ts";
import { describeMeeting, describeMemory } from "./kept.ts";
import { describeAttachment, describeEvent, describeNotice, describeThread } from "./said.ts";
import { describeEntry, describeSummary, describeTranscript } from "./transcripts.ts";
import { describeDecision, describeJob, describeReport, describeWork } from "./work.ts";

const TITLES_GIVEN = 40;
const WHOLE = { offset: 0, characters: 50_000, held: new Set<string>() };

export type StoredObject = Omit<Described, "links"> & { id: string; links(): Promise<string[]> };

/** Nothing, for an object that the reader may not see, exactly as for one that does not exist. */
export async function lookUp(
  tx: Tx,
  id: string,
  reader: Reader,
  view?: Partial<View>,
): Promise<StoredObject | undefined> {
  const found = await describe(tx, id, { ...WHOLE, ...view, reader });
  if (!found || !mayRead(reader, found.audience, found.from)) return undefined;
  return { ...found, id, links: async () => [...new Set((await found.links()).flatMap((link) => link ?? []))] };
}

/** People name work by its number. */
export async function findObject(tx: Tx, name: string, reader: Reader, view?: Partial<View>): Promise<StoredObject> {
  const number = numberIn(name);
  const work = number && (await tx.db.selectFrom("work").select("id").where("number", "=", number).executeTakeFirst());
  const found = await lookUp(tx, work ? work.id : name, reader, view);
  if (!found)
    throw new Refusal("not_found", `There is nothing with the id ${clip(name, 40)}. Ids look like wrk_7k2m9xq4ab.`);
  return found;
}

export async function titlesOf(tx: Tx, links: string[], reader: Reader): Promise<Record<string, string>> {
  const titles: Record<string, string> = {};
  // A transcript or a file is costly to read, and its first line says little.
  for (const id of links.filter((link) => !isId("agt", link) && !isId("fil", link)).slice(0, TITLES_GIVEN)) {
    const found = await lookUp(tx, id, reader, { characters: 1 });
    if (found) titles[id] = found.kind === "thread" ? found.title : clip(found.text.split("\n", 1)[0] ?? "", 150);
  }
  return titles;
}

/** It checks nobody's right to read. */
export async function describe(
  tx: Tx,
  id: string,
  view: View = { ...WHOLE, reader: "public" },
): Promise<Described | undefined> {
  if (isId("evt", id)) return describeEvent(tx, id, view);
  if (isId("thr", id)) return describeThread(tx, id, view);
  if (isId("fil", id)) return describeAttachment(tx, id);
  if (isId("ntc", id)) return describeNotice(tx, id);
  if (isId("wrk", id)) return describeWork(tx, id);
  if (isId("rpt", id)) return describeReport(tx, id);
  if (isId("dec", id)) return describeDecision(tx, id);
  if (isId("job", id)) return describeJob(tx, id);
  if (isId("agt", id)) return describeTranscript(tx, id, view);
  if (isId("ent", id)) return describeEntry(tx, id);
  if (isId("sum", id)) return describeSummary(tx, id);
  if (isId("mem", id)) return describeMemory(tx, id);
  if (isId("mtg", id)) return describeMeeting(tx, id);
  for (const kind of objectKinds.in(tx)) if (isId(kind.prefix, id)) return kind.describe(tx, id, view);
  return undefined;
}
