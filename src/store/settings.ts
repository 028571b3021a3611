// Small values that all nodes share. Secrets go through vault.ts.

import type { Tx } from "./store.ts";

export type SettingName =
  | "instance"
  | "term"
  | "people"
  | "contacts"
  | "caps"
  | "backed up"
  | "restored"
  | "router held up on"
  | `sealed ${string}`;

export async function readSetting({ db }: Tx, name: SettingName): Promise<string | undefined> {
  const row = await db.selectFrom("settings").select("value").where("name", "=", name).executeTakeFirst();
  return row && Buffer.from(row.value).toString();
}

export async function saveSetting(tx: Pick<Tx, "db" | "signal">, name: SettingName, text: string): Promise<void> {
  const value = Buffer.from(text);
  await tx.db
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
  tx.signal("settings");
}
