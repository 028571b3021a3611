// The nodes and the devices, as the database knows them.

import { hash, randomBytes } from "node:crypto";
import { Refusal } from "../core/errors.ts";
import { type HostRow, isConnected, type Readings } from "../core/hosts.ts";
import type { Tx } from "../store/store.ts";

const UNSEEN = { state: "away", node: null, link: null, life: null, readings: {} } as const;

export function listHosts({ db }: Tx): Promise<HostRow[]> {
  return db.selectFrom("hosts").selectAll().orderBy("kind", "desc").orderBy("name").execute();
}

export function findHost({ db }: Tx, name: string): Promise<HostRow | undefined> {
  return db.selectFrom("hosts").selectAll().where("name", "=", name).executeTakeFirst();
}

export async function connectedNodes(tx: Tx): Promise<HostRow[]> {
  return (await listHosts(tx)).filter((host) => host.kind === "node" && isConnected(host));
}

/** Whom a token was made for: a device, or the owner, if a node that is there was started with it. */
export async function holderOfToken(tx: Tx, token: string, kind: HostRow["kind"]): Promise<HostRow | undefined> {
  const hosts = kind === "node" ? await connectedNodes(tx) : await listHosts(tx);
  return hosts.find((host) => host.kind === kind && host.digest === hash("sha256", token));
}

/** At each start. */
export async function enrolNode(tx: Tx, name: string, token: string, declared: string[]): Promise<void> {
  await upsert(tx, { name, kind: "node", person: null, digest: hash("sha256", token), declared });
}

/** Returns its token. Any earlier one for this name stops working. */
export async function pairDevice(tx: Tx, name: string, person: string): Promise<string> {
  if ((await findHost(tx, name))?.kind === "node")
    throw new Refusal("conflict", `${name} is a node. Choose another name.`);
  const token = randomBytes(32).toString("base64url");
  await upsert(tx, { name, kind: "device", person, digest: hash("sha256", token), declared: [] });
  return token;
}

export async function updateHost(tx: Tx, name: string, changes: Partial<HostRow>): Promise<void> {
  const since = changes.state && { since: new Date() };
  await tx.db
    .updateTable("hosts")
    .set({ ...changes, ...since })
    .where("name", "=", name)
    .execute();
  if (changes.state) tx.trace(`The host ${name} is ${changes.state}.`);
  tx.signal("hosts");
}

/** Tells nobody if nothing but the free space has changed. */
export async function saveReadings(tx: Tx, name: string, readings: Readings): Promise<void> {
  const gist = ({ problems, channels }: Readings = {}): string => JSON.stringify([problems, channels]);
  if (gist((await findHost(tx, name))?.readings) !== gist(readings)) tx.signal("hosts");
  await tx.db.updateTable("hosts").set({ readings }).where("name", "=", name).execute();
}

export async function deleteHost(tx: Tx, name: string): Promise<void> {
  await tx.db.deleteFrom("hosts").where("name", "=", name).execute();
  tx.signal("hosts");
}

async function upsert(tx: Tx, fields: Omit<HostRow, keyof typeof UNSEEN | "since">): Promise<void> {
  await tx.db
    .insertInto("hosts")
    .values({ ...UNSEEN, since: new Date(), ...fields })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(fields))
    .execute();
  tx.signal("hosts");
}
