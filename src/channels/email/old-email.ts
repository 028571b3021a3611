// What a search finds is stored as history, so that it has an id to be recalled by, and its files can be opened.

import { defuse } from "../../context/window/inline.ts";
import type { EmailQuery } from "../../core/errands.ts";
import { clip, lines } from "../../core/text.ts";
import { describeTime, parseTime, zoneOf } from "../../core/time.ts";
import { plainWords } from "../../intake/common/hooks.ts";
import { receiveArrivals } from "../../intake/receive.ts";
import type { AccountParts } from "../accounts/parts.ts";
import { arrivalOf, matterOf } from "./arrivals.ts";
import { searchMailbox } from "./mailbox/search.ts";
import { MAX_EMAIL_BYTES, readEmail } from "./reading/read.ts";

const MOST_FOUND = 10;
const SHOWN_CHARACTERS = 800;

/** A paragraph for each email. */
export async function searchOldEmail(person: string, query: EmailQuery, parts: AccountParts): Promise<string[]> {
  const { store, surroundings, accounts } = parts;
  const zone = zoneOf(surroundings.config, person);
  const [since, before] = [query.since, query.before].map((day) => (day ? parseTime(day, zone) : undefined));
  const found: string[] = [];
  for (const account of accounts.filter((each) => each.person === person && each.imap)) {
    const matches = await searchMailbox(account, {
      ...query,
      since,
      before,
      limit: MOST_FOUND,
      maxBytes: MAX_EMAIL_BYTES,
    });
    for (const { raw, receivedAt } of matches) {
      const email = await readEmail(raw).catch(() => undefined);
      if (!email) continue;
      const arrival = { ...arrivalOf(email, false, account, receivedAt, plainWords.in(store)), ...matterOf(email) };
      const [id] = await store.transact("work", (tx) => receiveArrivals(tx, [arrival], surroundings, true));
      const files = email.files.map(({ name }) => name).join(", ");
      found.push(
        defuse(
          lines(
            `${id}, ${describeTime(receivedAt, zone)}`,
            clip(arrival.text, SHOWN_CHARACTERS),
            files && `Files: ${files}`,
          ),
        ),
      );
    }
    if (matches.length === MOST_FOUND) found.push("There may be more. Narrow the search, or go on with `before`.");
  }
  return found;
}
