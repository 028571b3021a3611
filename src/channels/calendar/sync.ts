// Asks a calendar what has changed. The first time, what is already in it is no news.

import PQueue from "p-queue";
import { batchesOf } from "../../core/batches.ts";
import type { Inbox } from "../../core/channel.ts";
import { nap } from "../../core/durations.ts";
import { explain } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import type { CalendarSource } from "../../core/meetings.ts";
import { markVersion, meetingsIn, saveUnreadable, unreadableIn } from "../../intake/common/meetings.ts";
import type { Store } from "../../store/store.ts";
import type { HeldAccount } from "../accounts/holdings.ts";
import { stayConnected } from "../common/connection.ts";
import type { Diary } from "./diary.ts";
import { readCalendar } from "./ical/read.ts";
import { caldavSource } from "./sources/caldav.ts";
import { feedSource } from "./sources/feed.ts";

const FETCHED_AT_ONCE = 100;

type Calendar = HeldAccount & { person: string };

export class CalendarSync {
  readonly account: Calendar;
  readonly #store: Store;
  readonly #diary: Diary;
  readonly #source: CalendarSource;
  /** Also of resources that hold no meeting, which would otherwise be fetched every time. */
  readonly #seen = new Map<string, string>();
  readonly #oneAtATime = new PQueue({ concurrency: 1 });

  constructor(account: Calendar, store: Store, diary: Diary) {
    this.account = account;
    this.#store = store;
    this.#diary = diary;
    this.#source = account.feed ? feedSource(account.feed) : caldavSource(account.caldav ?? "", account.login);
  }

  keepInStep(report: Inbox["report"], signal: AbortSignal): void {
    stayConnected(`the calendar ${this.account.name}`, { report }, signal, async (working) => {
      await this.catchUp();
      await this.#diary.extendSeries();
      working();
      await nap(this.account.pollSeconds * 1000, signal);
    });
  }

  catchUp(): Promise<void> {
    return this.#oneAtATime.add(() => this.#catchUp());
  }

  async #catchUp(): Promise<void> {
    const [store, diary, source, seen] = [this.#store, this.#diary, this.#source, this.#seen];
    const { name, person } = this.account;
    const versions = await source.list();
    const wereUnreadable = await store.transact("work", (tx) => unreadableIn(tx, name));
    const announces = wereUnreadable !== undefined;
    const unreadable = new Set(wereUnreadable?.filter((href) => versions.has(href)));
    const stored = await store.transact("work", (tx) => meetingsIn(tx, name));
    for (const { href, version } of stored) if (href && version && !seen.has(href)) seen.set(href, version);
    for (const { href, version } of stored) if (href && !version) seen.delete(href);

    const changed = [...versions].flatMap(([href, version]) => (seen.get(href) === version ? [] : href));
    const fetched = new Map<string, { version: string; holds(uid: string): boolean }>();
    for (const some of batchesOf(changed, FETCHED_AT_ONCE)) {
      for (const { href, version, ics } of await source.fetch(some)) {
        const { meetings, problems } = readOrExplain(ics);
        for (const problem of problems.slice(0, 3)) log.warn(`The calendar ${name}: ${problem}`);
        if (problems.length > 0) unreadable.add(href);
        else unreadable.delete(href);
        await diary.takeEntries(person, meetings, { account: name, href }, announces);
        const uids = new Set(meetings.map(({ uid }) => uid));
        // A meeting that cannot be read just now has not been cancelled.
        const unread = problems.length > 0 ? ics.replace(/\r?\n[ \t]/g, "") : "";
        fetched.set(href, { version, holds: (uid) => uids.has(uid) || unread.includes(uid) });
      }
    }

    for (const { id, uid, href } of await store.transact("work", (tx) => meetingsIn(tx, name)))
      if (href && (!versions.has(href) || fetched.get(href)?.holds(uid) === false))
        await diary.takeRemoval(id, announces);
    // Before the versions, since what has its version is not read again.
    if (wereUnreadable?.join() !== [...unreadable].join())
      await store.transact("work", (tx) => saveUnreadable(tx, name, [...unreadable]));
    for (const href of seen.keys()) if (!versions.has(href)) seen.delete(href);
    for (const [href, { version }] of fetched) {
      await store.transact("work", (tx) => markVersion(tx, name, href, version));
      seen.set(href, version);
    }
  }
}

function readOrExplain(ics: string): Omit<ReturnType<typeof readCalendar>, "method"> {
  try {
    return readCalendar(ics);
  } catch (error) {
    return { meetings: [], problems: [explain(error)] };
  }
}
