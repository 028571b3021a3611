// A channel's way in. It fetches what an arrival still needs from the platform, which no transaction may wait for, and stores it.

import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { RoomAddress } from "../core/authority.ts";
import type { Arrival, Channel, Inbox } from "../core/channel.ts";
import { requireRoom } from "../core/disk.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import { type ForgeName, isForge } from "../core/forge.ts";
import { log } from "../core/log.ts";
import { threadAt } from "../core/messages.ts";
import { lines, oneLine } from "../core/text.ts";
import { readCursor, roomsOf, saveCursor } from "../intake/common/cursors.ts";
import type { Surroundings } from "../intake/common/surroundings.ts";
import type { Landed } from "../intake/intake.ts";
import { listIdentities, personWith } from "../intake/people.ts";
import { needsNoRoom, portionsOf, receiveArrivals } from "../intake/receive.ts";
import { settingsOf, strangerOf } from "../intake/rooms.ts";
import type { Outbox } from "../notices/outbox.ts";
import type { Priority, Store } from "../store/store.ts";
import type { ChannelHealth } from "./health.ts";

const EARLIER_MESSAGES = 100;
/** A platform wants its acknowledgement within seconds, and a request is worth more than its context. */
const HISTORY_WAIT_MS = 2500;
const GROUPS_WAIT_MS = 4000;
const FILES_AT_MOST = 20;

export interface InboxParts {
  store: Store;
  surroundings: Surroundings;
  health: ChannelHealth;
  /** Brings up to date who is a member by being in an organisation or a team. */
  checkGroups(forge: ForgeName): Promise<void>;
  /** On the node that sends. */
  outbox?: Outbox;
}

export class ChannelInbox implements Inbox {
  readonly #name: string;
  readonly #channel: Channel;
  readonly #parts: InboxParts;
  /** A member's message that is still being fetched for must not be overtaken by their next. */
  readonly #membersInOrder = new PQueue({ concurrency: 1 });

  constructor(name: string, channel: Channel, parts: InboxParts) {
    this.#name = name;
    this.#channel = channel;
    this.#parts = parts;
  }

  async receive(arrivals: Arrival[]): Promise<void> {
    const { store, surroundings, outbox } = this.#parts;
    if (arrivals.length === 0) return;
    if (arrivals.some(({ sender }) => !sender.isBot)) await this.#checkGroups();
    const { people, channels } = surroundings.config;
    const identities = await store.transact("dispatch", (tx) => listIdentities(tx, people));
    const isMembers = ({ sender }: Arrival): boolean =>
      !sender.isBot && personWith(identities, people, this.#name, sender.id) !== undefined;
    if (arrivals.some(({ sender, isMarked }) => sender.isSelf && !sender.isBot && !isMarked))
      await outbox?.settled(this.#name);

    const land = async (): Promise<void> => {
      const landed: Landed[] = [];
      for (const arrival of arrivals) {
        if (isMembers(arrival) && arrival.isAddressed) await this.#readEarlier(arrival);
        const isTrusted =
          isMembers(arrival) || strangerOf(arrival, settingsOf(channels, this.#name)).trust === "source";
        landed.push(await withFiles(arrival, isTrusted));
      }
      await this.#store(landed, arrivals.some(isMembers) ? "conversation" : "work", false);
    };
    await (arrivals.some(isMembers) ? this.#membersInOrder.add(land) : land());
  }

  /** Returns how many messages were read. */
  async importHistory(address: RoomAddress, limit: number): Promise<number> {
    if (!this.#channel.history) throw new Refusal("invalid", `${this.#name} does not let a bot read earlier messages.`);
    const arrivals = await this.#channel.history(address, limit);
    await this.#store(arrivals, "work", true);
    return arrivals.length;
  }

  cursor(name: string): Promise<string | undefined> {
    return this.#parts.store.transact("work", (tx) => readCursor(tx, this.#name, name));
  }

  saveCursor(name: string, value: string): Promise<void> {
    return this.#parts.store.transact("work", (tx) => saveCursor(tx, this.#name, name, value));
  }

  rooms(): Promise<string[]> {
    return this.#parts.store.transact("work", (tx) => roomsOf(tx, this.#name));
  }

  async isPerson(account: string): Promise<boolean> {
    const { people } = this.#parts.surroundings.config;
    const identities = await this.#parts.store.transact("dispatch", (tx) => listIdentities(tx, people));
    return personWith(identities, people, this.#name, account) !== undefined;
  }

  report(problem?: string): void {
    this.#parts.health.report(this.#name, "receiving", problem);
  }

  /** Without an answer in time, the last one counts until it lapses. */
  async #checkGroups(): Promise<void> {
    const { surroundings, checkGroups } = this.#parts;
    if (!isForge(this.#name) || surroundings.config.channels[this.#name].members.length === 0) return;
    await Promise.race([checkGroups(this.#name), sleep(GROUPS_WAIT_MS, undefined, { ref: false })]);
  }

  /** When Drover is first addressed in a thread. */
  async #readEarlier({ address, post, key }: Arrival): Promise<void> {
    const name = `read ${threadAt(address)}`;
    if (!this.#channel.history || address.thread === undefined || address.thread === post || (await this.cursor(name)))
      return;
    const reading = this.#channel.history(address, EARLIER_MESSAGES).then(async (arrivals) => {
      await this.#store(
        arrivals.filter((each) => each.key !== key),
        "conversation",
        true,
      );
      await this.saveCursor(name, key);
    });
    const failing = (error: unknown): void =>
      log.warn(`${this.#name}: a thread's earlier messages could not be read. ${messageOf(error)}`);
    await Promise.race([reading.catch(failing), sleep(HISTORY_WAIT_MS, undefined, { ref: false })]);
  }

  async #store(arrivals: Landed[], priority: Priority, isHistory: boolean): Promise<void> {
    const { store, surroundings } = this.#parts;
    // It is not acknowledged then, so the platform gives it again.
    if (!store.isShared && !arrivals.every(({ text }) => needsNoRoom(text))) requireRoom(surroundings.home.root);
    for (const some of portionsOf(arrivals)) {
      await store.transact(priority, (tx) => receiveArrivals(tx, some, surroundings, isHistory));
    }
  }
}

/** A file that is not fetched is named in the text, with the reason. */
async function withFiles(arrival: Arrival, isTrusted: boolean): Promise<Landed> {
  const contents: NonNullable<Landed["contents"]> = [];
  const missing: string[] = [];
  for (const [index, { name, load }] of (arrival.files ?? []).entries()) {
    try {
      if (!isTrusted) throw new Error("an outsider's files are not fetched");
      if (index >= FILES_AT_MOST) throw new Error(`a message may hold ${FILES_AT_MOST} files`);
      contents.push({ name, content: await load() });
    } catch (error) {
      missing.push(`[The file ${oneLine(name)} is left out: ${messageOf(error)}]`);
    }
  }
  return { ...arrival, contents, text: lines(arrival.text, ...missing) };
}
