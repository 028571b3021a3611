import { FORGOTTEN } from "../../core/messages.ts";
import type { Tx } from "../../store/store.ts";

/** Advice retells what a Worker has done, so it goes when that Worker's transcript has gone. */
export async function eraseOrphanedAdvice({ db }: Tx): Promise<void> {
  const erased = db
    .selectFrom("work")
    .select("id")
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("entries").select("seq").whereRef("entries.agent", "=", "work.worker"))),
    );
  await db.updateTable("interventions").set({ text: FORGOTTEN }).where("work", "in", erased).execute();
}
