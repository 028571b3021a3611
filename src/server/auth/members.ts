// The people of the settings, with what the console has changed about them. That is kept in the database, for all nodes.

import { OWNER, type Person } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import { type ForgeName, isForge } from "../../core/forge.ts";
import { entryOf, type People, personNamed, plainName } from "../../core/team-config.ts";
import { clip, listed } from "../../core/text.ts";
import { zoneOf } from "../../core/time.ts";
import { intakeHooks } from "../../intake/common/hooks.ts";
import { countKept } from "../../intake/forgetting/people.ts";
import { listIdentities, type Member } from "../../intake/people.ts";
import { saveContacts } from "../../notices/whereabouts.ts";
import { isForgetting } from "../../store/forgettings.ts";
import type { Store, Tx } from "../../store/store.ts";
import { currentNames, enrol, formerMembers, seeOffFormerMembers, seeOffMember } from "./former-members.ts";
import { issue } from "./sessions.ts";

export class Members {
  readonly #store: Store;
  readonly #config: Config;
  readonly #declared: People;
  readonly #channels: string[];

  /** All parts share `config.people`, so that very object is kept up to date. `channels` are those that are connected. */
  constructor(store: Store, config: Config, channels: string[]) {
    this.#store = store;
    this.#config = config;
    this.#declared = structuredClone(config.people);
    this.#channels = channels;
  }

  /** At each start, before anything runs. */
  async join(tx: Tx, node: string): Promise<void> {
    // Once the settings name somebody, taking that name out again must remove them.
    for (const { person, standing } of await readMembers(tx))
      if (standing === "invited" && personNamed(this.#declared, person)) await save(tx, person, { standing: null });
    await seeOffFormerMembers(tx, node, await this.#saveContacts(tx));
    await this.#adopt(tx);
  }

  /** After a change has committed, on this node or another. */
  adopt(): Promise<void> {
    return this.#store.transact("conversation", (tx) => this.#adopt(tx));
  }

  /** Returns the code of their sign-in link. */
  async invite(tx: Tx, name: string, { mayReadAsMembers }: { mayReadAsMembers: boolean }): Promise<string> {
    const taken = [OWNER.id, ...(await currentNames(tx))].find((each) => each.toLowerCase() === name.toLowerCase());
    if (taken) throw new Refusal("conflict", `${taken} is in the team already. Choose another name.`);
    // Whoever has the link reads all that is private to the name.
    if (await isForgetting(tx, "at all"))
      throw new Refusal("conflict", "Drover is forgetting something just now. Try again in a moment.");
    if (!mayReadAsMembers && (await hasLeftAnything(tx, name)))
      throw new Refusal(
        "conflict",
        `${name} was a member, and the link would open what was private to them. Have that forgotten first, or choose another name.`,
      );
    await save(tx, name, { standing: personNamed(this.#declared, name) ? null : "invited" });
    await enrol(tx, name);
    await this.#saveContacts(tx);
    return issue(tx, "link", name);
  }

  async remove(tx: Tx, name: string): Promise<void> {
    const person = personNamed(withMembers(this.#declared, await readMembers(tx)), name);
    if (!person)
      throw new Refusal("not_found", `There is no member "${clip(name, 60)}". \`drover people\` lists them.`);
    if (person.trust === "owner") throw new Refusal("forbidden", "The owner cannot be removed.");
    const accounts = Object.entries(this.#config.accounts).flatMap(([key, each]) => (each.person === name ? key : []));
    if (accounts.length > 0)
      throw new Refusal(
        "conflict",
        `Drover would go on reading ${name}'s mail or calendar. Take ${listed(accounts)} out of \`accounts\` in config.yaml, and start Drover again.`,
      );
    // Their accounts are about to be unlinked, and a trusted group would then let them in under a new name.
    for (const { channel, account, person: whose, isLinked } of await listIdentities(tx, this.#config.people))
      if (isLinked && whose === name && isForge(channel) && this.#config.channels[channel].members.length > 0)
        await save(tx, `${account}@${channel}`, { standing: "removed" });
    await save(tx, name, { standing: "removed", timezone: null });
    await this.#saveContacts(tx);
    await seeOffMember(tx, name);
  }

  /**
   * Makes members of the `logins` that a forge has just vouched for, but for accounts that are somebody's already.
   * If the list `isWhole`, the others that it vouched for before have left.
   */
  async trust(
    tx: Tx,
    forge: ForgeName,
    logins: string[],
    { until, isWhole }: { until: Date; isWhole: boolean },
  ): Promise<void> {
    const members = new Map((await readMembers(tx)).map(({ person, standing }) => [person, standing]));
    // The settings' own accounts count even for a member who was removed, so that the removal holds.
    const taken = new Set(
      (await listIdentities(tx, withMembers(this.#declared, await readMembers(tx)))).flatMap(
        ({ channel, account, person, isLinked }) =>
          isLinked && channel === forge && person !== `${account}@${forge}` ? account : [],
      ),
    );
    for (const entry of Object.values(this.#declared)) taken.add(plainName(entry[forge] ?? ""));
    const names = logins
      .filter((login) => !taken.has(login))
      .map((login) => `${login}@${forge}`)
      .filter((name) => !personNamed(this.#declared, name) && (members.get(name) ?? "trusted") === "trusted");
    const known = [...members.keys()].filter((name) => members.get(name) === "trusted" && name.endsWith(`@${forge}`));
    const joining = names.filter((name) => !members.get(name));
    const leaving = isWhole ? known.filter((name) => !names.includes(name)) : [];

    for (const name of joining) await save(tx, name, { standing: "trusted" });
    if (joining.length > 0) await enrol(tx, ...joining);
    if (names.length > 0)
      await tx.db.updateTable("members").set({ trustedUntil: until }).where("person", "in", names).execute();
    if (joining.length + leaving.length === 0) return;
    for (const name of leaving) await tx.db.deleteFrom("members").where("person", "=", name).execute();
    await this.#saveContacts(tx);
    for (const name of leaving) await seeOffMember(tx, name);
    tx.signal("settings");
  }

  async setZone(tx: Tx, { id }: Person, timezone: string | null): Promise<void> {
    await save(tx, id, { timezone });
    const zone = timezone ?? zoneOf({ ...this.#config, people: this.#declared }, id);
    for (const hooks of intakeHooks.in(tx)) await hooks.onZoneChanged?.(tx, id, zone);
  }

  async #saveContacts(tx: Tx): Promise<People> {
    const people = withMembers(this.#declared, await readMembers(tx));
    await saveContacts(tx, people, this.#channels);
    return people;
  }

  async #adopt(tx: Tx): Promise<void> {
    const members = await readMembers(tx);
    const { people } = this.#config;
    for (const name of Object.keys(people)) delete people[name];
    Object.assign(people, withZones(withMembers(this.#declared, members), members));
  }
}

function withMembers(declared: People, members: Member[]): People {
  const people = { ...declared };
  for (const { person, standing } of members) {
    const trust = personNamed(declared, person)?.trust;
    if (standing === "invited" && !trust) people[person] = { role: "member" };
    const [login, forge = ""] = person.split("@");
    if (standing === "trusted" && !trust) people[person] = { role: "member", [forge]: login };
    if (standing === "removed" && trust === "member") delete people[person];
  }
  return people;
}

function withZones(named: People, members: Member[]): People {
  const people = { ...named };
  for (const { person, timezone } of members) {
    // An owner who works alone need not be in the settings.
    const [name, entry] = entryOf(named, person) ?? [person, person === OWNER.id && ({ role: "owner" } as const)];
    if (timezone && entry) people[name] = { ...entry, timezone };
  }
  return people;
}

async function hasLeftAnything(tx: Tx, name: string): Promise<boolean> {
  if (!(await formerMembers(tx)).includes(name)) return false;
  const meeting = await tx.db
    .selectFrom("meetings")
    .select("id")
    .where("person", "=", name)
    .limit(1)
    .executeTakeFirst();
  return meeting !== undefined || (await countKept(tx, name)).total > 0;
}

function readMembers({ db }: Tx): Promise<Member[]> {
  return db.selectFrom("members").selectAll().orderBy("person").execute();
}

async function save(tx: Tx, person: string, changes: Partial<Omit<Member, "person">>): Promise<void> {
  await tx.db
    .insertInto("members")
    .values({ person, ...changes })
    .onConflict((conflict) => conflict.column("person").doUpdateSet(changes))
    .execute();
  tx.signal("settings");
}
