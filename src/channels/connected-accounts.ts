// Mailboxes and calendars at work. It is loaded only when there are any, or a file is handed in.

import type { EmailAction, MeetingAction } from "../core/actions.ts";
import type { EmailQuery } from "../core/errands.ts";
import { readCursor, saveCursor } from "../intake/common/cursors.ts";
import type { AccountParts } from "./accounts/parts.ts";
import { performMeetingAction } from "./calendar/actions.ts";
import { Diary } from "./calendar/diary.ts";
import { CalendarSync } from "./calendar/sync.ts";
import type { Once } from "./email/actions.ts";
import { performEmailAction } from "./email/actions.ts";
import { watchMailbox } from "./email/mailbox/watch.ts";
import { searchOldEmail } from "./email/old-email.ts";
import { Postbox } from "./email/postbox.ts";
import { MAX_EMAIL_BYTES } from "./email/reading/read.ts";
import type { ChannelHealth } from "./health.ts";

export class ConnectedAccounts {
  readonly diary: Diary;
  readonly postbox: Postbox;
  readonly #parts: AccountParts;
  readonly #calendars: CalendarSync[];

  constructor(parts: AccountParts) {
    this.#parts = parts;
    this.diary = new Diary(parts);
    this.postbox = new Postbox(parts, this.diary);
    this.#calendars = parts.accounts.flatMap(({ person, ...account }) =>
      person && (account.caldav ?? account.feed)
        ? new CalendarSync({ ...account, person }, parts.store, this.diary)
        : [],
    );
  }

  listen(health: ChannelHealth, signal: AbortSignal): void {
    const { store, accounts } = this.#parts;
    const reporter = (channel: string) => {
      health.add(channel);
      return (problem?: string): void => health.report(channel, "receiving", problem);
    };
    for (const account of accounts.filter(({ imap }) => imap)) {
      const { name, person } = account;
      const watcher = {
        maxBytes: MAX_EMAIL_BYTES,
        cursor: () => store.transact("work", (tx) => readCursor(tx, "email", name)),
        saveCursor: (value: string) => store.transact("work", (tx) => saveCursor(tx, "email", name, value)),
        take: this.postbox.takerFor(account),
        report: reporter(person ? labelOf("inbox", name) : "email"),
      };
      watchMailbox(account, watcher, signal);
    }
    for (const calendar of this.#calendars)
      calendar.keepInStep(reporter(labelOf("calendar", calendar.account.name)), signal);
  }

  /** Returns a line that says what was done. */
  async perform(action: EmailAction | MeetingAction, person: string, once: Once): Promise<string> {
    if ("letter" in action) return performEmailAction(action, person, this.#parts.accounts, once);
    // The meeting may have come into the calendar, or changed there, since it was last asked.
    for (const calendar of this.#calendars)
      if (calendar.account.person === person && !calendar.account.feed) await calendar.catchUp();
    return performMeetingAction(action, person, { ...this.#parts, diary: this.diary, once });
  }

  search(person: string, query: EmailQuery): Promise<string[]> {
    return searchOldEmail(person, query, this.#parts);
  }
}

/** People often name an account for what it is. */
function labelOf(kind: string, name: string): string {
  return name === kind ? kind : `${kind} ${name}`;
}
