// Carries out the forgettings that have been begun, oldest first, on the node that leads.

import { eraseJob } from "../../agent/scrubbing.ts";
import { shownIn } from "../../context/held.ts";
import { Phrases } from "../../context/phrases.ts";
import type { Forgotten } from "../../context/scrubbing.ts";
import { ofWork } from "../../context/spread.ts";
import { tableWords } from "../../context/words.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Forgetting } from "../../store/forgettings.ts";
import type { Signal } from "../../store/signals.ts";
import type { Store } from "../../store/store.ts";
import type { Service } from "../../store/sweeper.ts";
import { Sweeper } from "../../store/sweeper.ts";
import { erasePerson } from "./people.ts";
import { Slices } from "./slices.ts";
import { deleteRows, strikeTable } from "./striking.ts";

/** For what has waited, and for the pages that show what has changed. */
const SIGNALS: Signal[] = [
  "forgetting",
  "messages",
  "memories",
  "work",
  "decisions",
  "notices",
  "summaries",
  "watchdog",
];

export function startEraser(store: Store): Service {
  const shutdown = new AbortController();
  const sweeper: Sweeper = new Sweeper("Forgetting", store, ["forgetting"], async () => {
    const oldest = await store.transact("work", ({ db }) =>
      db.selectFrom("forgettings").selectAll().orderBy("seq").limit(1).executeTakeFirst(),
    );
    if (!oldest) return;
    await carryOut(store, oldest, new Slices(store, oldest, shutdown.signal)).catch((error: unknown) => {
      if (!shutdown.signal.aborted) throw error;
    });
  });
  return {
    stop() {
      shutdown.abort();
      return sweeper.stop();
    },
  };
}

async function carryOut(store: Store, forgetting: Forgetting, slices: Slices): Promise<void> {
  const { seq, person } = forgetting;
  const tables = tableWords.in(store);
  const goingWith = (what: string) => tables.filter(({ goesWith }) => goesWith === what);
  if (person) {
    await erasePerson(slices, seq, person);
    for (const words of goingWith("person")) await deleteRows(slices, words, { person });
  }
  const { forgotten, emptied, erased } = await gatherTraces(slices, forgetting);
  for (const words of goingWith("work")) await deleteRows(slices, words, { work: erased });
  if (forgotten) for (const words of tables) await strikeTable(slices, words, forgotten, "early");
  await slices.transact(async (tx) => {
    await tx.db.updateTable("forgettings").set({ isLate: true }).where("seq", "=", seq).execute();
    SIGNALS.forEach(tx.signal);
  });

  for (const words of goingWith("transcript")) await deleteRows(slices, words, { work: emptied });
  if (emptied.length > 0)
    await slices.each("emptied jobs", { table: "jobs", where: ofWork(emptied, "work"), isIndexed: true }, eraseJob);
  if (forgotten) for (const words of tables) await strikeTable(slices, words, forgotten, "late");
  await slices.transact(async (tx) => {
    await tx.db.deleteFrom("forgettings").where("seq", "=", seq).execute();
    SIGNALS.forEach(tx.signal);
  });
}

/** A person may have said a great deal, so even this takes many transactions. */
async function gatherTraces(
  slices: Slices,
  { seq, work, progress }: Forgetting,
): Promise<{ forgotten?: Forgotten; emptied: WorkId[]; erased: WorkId[] }> {
  const [ids, files, phrases] = [new Set<string>(), new Set<string>(), new Phrases([])];
  const [emptied, erased]: [WorkId[], WorkId[]] = [[], []];
  let since = Infinity;
  const after = (last: number) =>
    slices.transact(({ db }) => {
      const all = db.selectFrom("traces").selectAll().where("forgetting", "=", seq);
      return all.where("seq", ">", last).orderBy("seq").limit(4).execute();
    });
  for (let rows = await after(0); rows.length > 0; rows = await after(rows.at(-1)?.seq ?? 0))
    for (const { traces } of rows) {
      for (const id of traces.ids) ids.add(id);
      for (const file of traces.files) files.add(file);
      phrases.add(traces.quotes);
      emptied.push(...traces.emptied);
      erased.push(...traces.erased);
      since = Math.min(since, traces.since ?? Infinity);
    }
  if (since === Infinity) return { emptied, erased };
  // An outsider's message stands by its id in many places, which its deletion must not empty.
  const idsIn = work ? shownIn : (text: string): string[] => text.match(/\b[a-z]{3}_[a-z0-9]{10}\b/g) ?? [];
  const isNamedIn = (text: string): boolean => idsIn(text).some((id) => ids.has(id));
  const spread = { since: new Date(since), work: work ?? undefined };
  return { forgotten: { isNamedIn, phrases, files, spread, notes: progress.notes }, emptied, erased };
}
