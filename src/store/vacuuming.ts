// The embedded database has no autovacuum.

import { log } from "../core/log.ts";

const EVERY_MS = 10 * 60_000;
const AFTER_INDEXING_MS = 2000;

/**
 * One statement for each table that needs it, by autovacuum's own thresholds, since each holds everything up.
 * Cleaning a large table's indexes means reading all of them, so it waits until a fifth of the table is dead.
 * A crash clears the counts, and the times of the last runs with them.
 */
const DUE = `select statement from pg_stat_user_tables join pg_class on oid = relid, lateral (values
    (format('vacuum (index_cleanup %s) %s',
        case when pg_indexes_size(relid) < 8e6 or n_dead_tup > reltuples / 5 then 'auto' else 'off' end, relid::regclass),
      n_dead_tup + n_ins_since_vacuum > 0 or last_vacuum is null),
    (format('analyze %s', relid::regclass),
      n_mod_since_analyze > 50 + reltuples / 10 or (last_analyze is null and reltuples > 50))
  ) as upkeep (statement, is_due) where is_due
  union all select format('vacuum %s', relid::regclass) from pg_stat_sys_tables
    where schemaname = 'pg_catalog' and (n_dead_tup > 50 or last_vacuum is null)`;
/** Until then, a search must check each new posting against its table. This reads only the new pages. */
export const VACUUM_NEWLY_INDEXED = "vacuum (index_cleanup off) search_postings, search_documents, search_vectors";

export interface Vacuuming {
  onIndexed(): void;
  stop(): void;
}

/** `run` waits for a moment between transactions. */
export function startVacuuming(run: (statement: string) => Promise<{ rows: { statement: string }[] }>): Vacuuming {
  const complain = (error: unknown): void => log.error("Vacuuming", error);
  const queue = (statement: string): void => void run(statement).catch(complain);
  const regular = setInterval(() => {
    run(DUE).then(({ rows }) => {
      for (const { statement } of rows) queue(statement);
    }, complain);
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
