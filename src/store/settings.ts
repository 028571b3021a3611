// Small values that all nodes share. They are stored as bytes, which keeps a secret among them from being redacted.

import type { Tx } from "./store.ts";

export type SettingName =
  | "instance"
  | "term"
  | "model"
  | "contacts"
  | "caps"
  | "backed up"
  | "restored"
  | "router held up on"
  | `grant ${string}`;

export async function readSetting({ db }: Tx, name: SettingName): Promise<string | undefined> {
  const row = await db.selectFrom("settings").select("value").where("name", "=", name).executeTakeFirst();
  return row && Buffer.from(row.value).toString();
}

export async function saveSetting(tx: Tx, name: SettingName, text: string): Promise<void> {
  const value = Buffer.from(text);
  await tx.db
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
  tx.signal("settings");
}
