import type { Query } from "../../store/dump.ts";

/** The variables of the model that was connected in the console, as JSON, from a database that no server has open. */
export async function savedModelIn(query: Query): Promise<string | undefined> {
  const [saved] = await query("select convert_from(value, 'utf8') as value from drover.settings where name = 'model'");
  return saved?.value;
}
