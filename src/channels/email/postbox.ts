// Takes each email in: reads it, checks its sender, and stores it. One that cannot be taken holds up no other.

import { hash } from "node:crypto";
import type { Person } from "../../core/authority.ts";
import { OWNER } from "../../core/authority.ts";
import { DAY_MS } from "../../core/durations.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { EventId } from "../../core/ids.ts";
import { findByPost } from "../../intake/common/events.ts";
import { plainWords } from "../../intake/common/hooks.ts";
import type { Landed } from "../../intake/intake.ts";
import { listIdentities, personWith } from "../../intake/people.ts";
import { receiveArrivals } from "../../intake/receive.ts";
import { postNotice } from "../../notices/notices.ts";
import { noticesIn } from "../../notices/sending.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import type { HeldAccount } from "../accounts/holdings.ts";
import type { AccountParts } from "../accounts/parts.ts";
import type { Mailbox } from "./arrivals.ts";
import { arrivalOf, matterOf, refusalOf } from "./arrivals.ts";
import type { OfferedEmail } from "./mailbox/watch.ts";
import type { Email } from "./reading/read.ts";
import { MAX_EMAIL_BYTES, readEmail } from "./reading/read.ts";
import { verifySender } from "./reading/verify.ts";

/** How long a member's email waits for DNS to answer. */
const DNS_PATIENCE_MS = 10 * 60_000;
/** Anybody can claim to be a member, and must not get much of their attention that way. */
const TELL_AGAIN_AFTER_MS = DAY_MS;

type Checks = Pick<HeldAccount, "trustResultsOf" | "dns"> & { address?: string };

/** Takes an email's calendar part. Returns nothing if that is no invitation, reply or cancellation. */
export interface Invitations {
  takeMessage(
    person: string,
    ics: string | Uint8Array,
    sender: { address: string; isVerified: boolean },
  ): Promise<EventId[] | undefined>;
}

export class Postbox {
  readonly #parts: AccountParts;
  readonly #invitations: Invitations;
  readonly #toldAt = new Map<string, number>();
  #dnsFailingSince: number | undefined;

  constructor(parts: AccountParts, invitations: Invitations) {
    this.#parts = parts;
    this.#invitations = invitations;
  }

  takerFor(account: HeldAccount): (offered: OfferedEmail) => Promise<void> {
    return async (offered) => {
      if ("tooLarge" in offered) {
        const reason = `it is over ${MAX_EMAIL_BYTES / 2 ** 20} MB; send a link to its files instead`;
        return void (await this.#refuse(offered, account, reason, true));
      }
      const { raw, receivedAt } = offered;
      const email = await readEmail(raw).catch((error: unknown) => messageOf(error));
      if (typeof email !== "string") await this.#take(raw, email, account, receivedAt, true);
      else await this.#refuse({ id: hash("sha256", raw), from: "", subject: "" }, account, email, false);
    };
  }

  /** No server has vouched for a file, whatever its headers say. */
  async takeFile(raw: Uint8Array): Promise<EventId[]> {
    const email = await readEmail(raw);
    const own = this.#parts.accounts.find(({ person, address }) => !person && email.recipients.includes(address));
    const mailbox = own ? { ...own, trustResultsOf: undefined } : { name: "files", person: OWNER.id };
    return this.#take(raw, email, mailbox, new Date(), false);
  }

  async #take(raw: Uint8Array, email: Email, mailbox: Mailbox & Checks, at: Date, isLive: boolean): Promise<EventId[]> {
    const { person, address, trustResultsOf, dns } = mailbox;
    const check = await verifySender(raw, email, { recipient: person ? undefined : address, trustResultsOf, dns });
    const arrival = arrivalOf(email, check.isVerified, mailbox, at, plainWords.in(this.#parts.store));
    if (person) {
      const sender = { address: email.from, isVerified: check.isVerified };
      const scheduled = email.calendar && (await this.#invitations.takeMessage(person, email.calendar, sender));
      return scheduled || this.#store({ ...arrival, ...(!email.automatic && matterOf(email)) });
    }

    const member = await this.#memberAt(email.from);
    if (check.isVerified) {
      this.#dnsFailingSince = undefined;
      return this.#store({ ...arrival, ...(member && !email.automatic && matterOf(email, raw)) });
    }
    if (member && check.mayPass && isLive) {
      this.#dnsFailingSince ??= Date.now();
      if (Date.now() - this.#dnsFailingSince < DNS_PATIENCE_MS) throw new Refusal("unavailable", check.reason);
    }
    const reason = `its sender is not verified: ${check.reason}`;
    return this.#refuse({ ...email, id: arrival.key }, mailbox, reason, isLive && !email.automatic);
  }

  /** It is never answered by email, since the sender may not be who it names. */
  async #refuse(
    email: { id: string; from: string; subject: string },
    mailbox: Mailbox,
    reason: string,
    tells: boolean,
  ): Promise<EventId[]> {
    const ids = await this.#store(refusalOf(email, mailbox, reason));
    const member = tells && !mailbox.person && (await this.#memberAt(email.from));
    if (!member || Date.now() - (this.#toldAt.get(member.id) ?? 0) < TELL_AGAIN_AFTER_MS) return ids;
    this.#toldAt.set(member.id, Date.now());
    const lead = `An email in your name was not taken, because ${reason}.`;
    await this.#parts.store.transact("work", async (tx) =>
      postNotice(tx, { kind: "failure", to: await findPerson(tx, member, "email"), lead }),
    );
    return ids;
  }

  async #memberAt(address: string): Promise<Person | undefined> {
    const { store, surroundings } = this.#parts;
    const { people } = surroundings.config;
    return personWith(await store.transact("dispatch", (tx) => listIdentities(tx, people)), people, "email", address);
  }

  #store(arrival: Landed): Promise<EventId[]> {
    const { store, surroundings } = this.#parts;
    return store.transact("work", async (tx) => receiveArrivals(tx, [await inKnownThread(tx, arrival)], surroundings));
  }
}

/** Some mail programs name only the email that they answer, and not the one that began the thread. */
async function inKnownThread(tx: Tx, arrival: Landed): Promise<Landed> {
  const { address, replyTo } = arrival;
  if (!replyTo) return arrival;
  const [parent] = [...(await noticesIn(tx, address, replyTo)), ...(await findByPost(tx, address, replyTo))];
  return { ...arrival, address: { ...address, thread: parent?.address.thread ?? address.thread } };
}
