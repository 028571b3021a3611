// A hint from intake waits here until it has been weighed, so a crash loses none.

import type { Generated } from "kysely";
import { wordsIn } from "../../context/words.ts";
import type { Hint } from "../../intake/common/hooks.ts";
import type { Tx } from "../../store/store.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    hints: { seq: Generated<number>; hint: Hint };
  }
}

declare module "../../store/signals.ts" {
  interface FeatureSignals {
    hints: true;
  }
}

const AT_ONCE = 50;

export async function keepHints(tx: Tx, hints: Hint[]): Promise<void> {
  await tx.db
    .insertInto("hints")
    .values(hints.map((hint) => ({ hint })))
    .execute();
  tx.signal("hints");
}

/** The oldest few. */
export async function takeHints({ db }: Tx): Promise<Hint[]> {
  const oldest = db.selectFrom("hints").select("seq").orderBy("seq").limit(AT_ONCE);
  const taken = await db.deleteFrom("hints").where("seq", "in", oldest).returningAll().execute();
  return taken.sort((a, b) => a.seq - b.seq).map(({ hint }) => hint);
}

export const HINT_WORDS = wordsIn("hints", { hint: ["title"] }, { goesWith: "nothing" });
