// The accounts of the settings, each with whose it is.

import type { AccountConfig, Holdings } from "../../core/accounts.ts";
import type { ConfigFile } from "../../core/config-file.ts";
import { keepSecret } from "../../core/secrets.ts";
import { personNamed } from "../../core/team-config.ts";
import type { Account, LoginSources } from "./account.ts";
import { openAccount } from "./account.ts";

/** With no `person` it is Drover's own. */
export type HeldAccount = Account & Pick<AccountConfig, "feed" | "dns" | "pollSeconds"> & { person: string | null };

export function openAccounts({ config, faultAt }: ConfigFile, sources: LoginSources): HeldAccount[] {
  return Object.entries(config.accounts).map(([name, entry]) => {
    const { feed, dns, pollSeconds } = entry;
    const person = entry.person === undefined ? null : personNamed(config.people, entry.person)?.id;
    if (person === undefined) throw faultAt(["accounts", name, "person"], "must be a name under `people`, or `owner`.");
    keepSecret(feed);
    return { ...openAccount(name, entry, sources), feed, dns, pollSeconds, person };
  });
}

/** Their own mailbox if it can send, or else Drover's. */
export function senderFor(accounts: HeldAccount[], person: string | null): HeldAccount | undefined {
  const senders = accounts.filter(({ smtp }) => smtp);
  return senders.find((each) => each.person === person) ?? senders.find((each) => each.person === null);
}

export function holdingsOf(accounts: HeldAccount[]): Holdings {
  const holders = (has: (account: HeldAccount) => unknown): string[] =>
    accounts.filter(has).flatMap(({ person }) => person ?? []);
  return {
    hasPersonal: accounts.some(({ person }) => person !== null),
    canSend: accounts.some(({ smtp }) => smtp),
    inboxes: holders(({ imap }) => imap),
    calendars: holders(({ caldav, feed }) => caldav ?? feed),
    senderFor: (person) => senderFor(accounts, person)?.address,
  };
}
