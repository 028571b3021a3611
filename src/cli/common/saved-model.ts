import type { Home } from "../../core/home.ts";
import type { Query } from "../../store/dump.ts";
import { Vault } from "../../store/vault.ts";

/** The model that was connected in the console, as it is stored, from a database that no server has open. */
export async function savedModelIn(query: Query): Promise<string | undefined> {
  const [saved] = await query(
    "select convert_from(value, 'utf8') as value from drover.settings where name in ('sealed model', 'model')",
  );
  return saved?.value;
}

/** Its variables, as JSON. */
export function openSavedModel(home: Home, stored: string | undefined): string | undefined {
  return stored && new Vault(home, process.env).open("model", stored);
}
