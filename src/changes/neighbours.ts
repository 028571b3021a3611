// Changes that touch the same files.

import { sql } from "kysely";
import { mayRead } from "../core/authority.ts";
import { listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { canDeliver, isOpen, OPEN_STATES, readerOf } from "../core/work.ts";
import { hasPull, REQUESTED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { tellWorker } from "../work/telling.ts";
import { addNeighbour, setTouched } from "./writer.ts";

const MOST_FILES = 500;

/** Of work that is open or in review. Both Workers hear of it, as far as each may know of the other. No person is disturbed. */
export async function noteChanged(tx: Tx, work: Work, files: string[]): Promise<void> {
  const { touched } = work.change;
  const fresh = files.filter((file) => !touched.includes(file));
  if (!canDeliver(work) || fresh.length === 0 || touched.length >= MOST_FILES) return;
  await setTouched(tx, work, [...touched, ...fresh].slice(0, MOST_FILES));
  for (const other of await neighboursOf(tx, work)) {
    const shared = other.change.touched.filter((file) => fresh.includes(file)).slice(0, 10);
    for (const [hearer, about] of shared.length > 0 ? [[work, other] as const, [other, work] as const] : []) {
      if (!isOpen(hearer) || !mayRead(readerOf(hearer), about.audience)) continue;
      const text = `${about.id} (#${about.number}) is changing ${listed(shared)} too. Keep your change there small, so that both can be merged.`;
      await tellWorker(tx, hearer, text, "ride");
      await addNeighbour(tx, hearer, about.number);
    }
  }
}

async function neighboursOf(tx: Tx, work: Work): Promise<Work[]> {
  if (work.standing !== "requested") return [];
  const files = sql`array(select jsonb_array_elements_text(${work.change.touched}::text::jsonb))`;
  return selectWork(tx)
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), hasPull("open")]))
    .where("id", "<>", work.id)
    .where(REQUESTED)
    .where(sql<boolean>`repo ->> 'path' = ${work.repo?.path}`)
    .where(sql<boolean>`(select jsonb_exists_any(touched, ${files}) from changes where changes.work = work.id)`)
    .execute();
}
