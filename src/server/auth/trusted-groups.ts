// The organisations and teams under `channels.FORGE.members`. Their people are members for as long as the forge says so.

import { forgeOf } from "../../channels/forge-access.ts";
import type { Channels } from "../../channels/registry.ts";
import { OWNER } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { ForgeName } from "../../core/forge.ts";
import { log } from "../../core/log.ts";
import { roomsOf } from "../../intake/common/cursors.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Store } from "../../store/store.ts";
import type { Members } from "./members.ts";

export const CHECK_GROUPS_MS = 5 * 60_000;
/** A message is judged by a list that is no older, while the forge answers. */
const FRESH_MS = 60_000;
const TRUST_LASTS_MS = 15 * 60_000;
const MOST_PEOPLE = 1000;

interface Parts {
  store: Store;
  config: Config;
  channels: Channels;
  members: Members;
}

export class TrustedGroups {
  readonly #parts: Parts;
  readonly #latest = new Map<ForgeName, { at: number; checking: Promise<void> }>();
  /** The groups whose trouble the owner has been told of. */
  readonly #failing = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** A forge that fails removes nobody, but renews nobody's trust either. */
  check(forge: ForgeName): Promise<void> {
    const latest = this.#latest.get(forge);
    if (latest && Date.now() - latest.at < FRESH_MS) return latest.checking;
    // In order, so that an older list never has the last word.
    const checking = Promise.resolve(latest?.checking)
      .then(() => this.#check(forge))
      .catch((error: unknown) => log.warn(`${forge}: its members could not be updated. ${messageOf(error)}`));
    this.#latest.set(forge, { at: Date.now(), checking });
    return checking;
  }

  async #check(forge: ForgeName): Promise<void> {
    const { store, config, members } = this.#parts;
    const until = new Date(Date.now() + TRUST_LASTS_MS);
    const lists = await Promise.all(config.channels[forge].members.map((group) => this.#list(forge, group)));
    const logins = [...new Set(lists.flatMap((list) => list ?? []))];
    await store.transact("conversation", (tx) =>
      members.trust(tx, forge, logins, { until, isWhole: !lists.includes(undefined) }),
    );
    await members.adopt();
  }

  async #list(forge: ForgeName, group: string): Promise<string[] | undefined> {
    const { store, channels } = this.#parts;
    const name = `${group} on ${forge}`;
    try {
      const repos = await store.transact("conversation", (tx) => roomsOf(tx, forge));
      const logins = await forgeOf(channels, { channel: forge }).membersOf(group, repos, MOST_PEOPLE);
      if (logins.length > MOST_PEOPLE)
        throw new Refusal("too_large", `It has over ${MOST_PEOPLE} people. Name teams instead.`);
      this.#failing.delete(name);
      return logins;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const lead = `Drover cannot tell who is in ${name}, so it trusts them for 15 more minutes at most. ${error.message}`;
      log.warn(lead);
      // The channel tells of its own outages.
      if (error.code === "unavailable" || this.#failing.has(name)) return undefined;
      this.#failing.add(name);
      await store.transact("work", async (tx) =>
        postNotice(tx, { kind: "blocked", to: await findPerson(tx, OWNER), topic: lead, lead }),
      );
      return undefined;
    }
  }
}
