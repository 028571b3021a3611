import { privateTo } from "../../core/authority.ts";
import type { Work } from "../../core/work.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { moveOrigin } from "../../work/writer.ts";

/** A private guess has no conversation of its own, and its person may have turned up elsewhere since it began. */
export async function followPerson(tx: Tx, work: Work): Promise<void> {
  const { origin } = work;
  if (origin.audience === privateTo(origin.person))
    await moveOrigin(tx, work, { ...origin, ...(await findPerson(tx, origin.person)) });
}
