// The embedded database has no autovacuum.

import { log } from "../core/log.ts";

const EVERY_MS = 10 * 60_000;
const AFTER_INDEXING_MS = 10_000;

/**
 * By autovacuum's own threshold, since a large table holds everything up for a good part of a second. A crash clears
 * the count of changes, and `last_analyze` with it.
 */
const ANALYSE_CHANGED = `do $$ declare changed regclass; begin
  for changed in select relid from pg_stat_user_tables join pg_class on oid = relid
    where n_mod_since_analyze > 50 + reltuples / 10 or (last_analyze is null and reltuples > 50)
  loop execute format('analyze %s', changed); end loop;
end $$`;
/** Until then, a search must check each new posting against its table. This reads only the new pages. */
export const VACUUM_NEWLY_INDEXED = "vacuum (index_cleanup off) search_postings, search_documents, search_vectors";

export interface Vacuuming {
  onIndexed(): void;
  stop(): void;
}

/** `run` waits for a moment between transactions. */
export function startVacuuming(run: (statement: string) => Promise<unknown>): Vacuuming {
  const queue = (statement: string): void =>
    void run(statement).catch((error: unknown) => log.error("Vacuuming", error));
  const regular = setInterval(() => {
    queue("vacuum");
    queue(ANALYSE_CHANGED);
  }, EVERY_MS);
  let soon: NodeJS.Timeout | undefined;
  return {
    onIndexed() {
      soon ??= setTimeout(() => {
        soon = undefined;
        queue(VACUUM_NEWLY_INDEXED);
      }, AFTER_INDEXING_MS).unref();
    },
    stop() {
      clearInterval(regular);
      clearTimeout(soon);
    },
  };
}
