// What working ahead has brought, and what it has cost.

import type { GuessReport } from "../../core/api/shapes.ts";
import { POLICIES } from "../../core/api/shapes.ts";
import type { Reader } from "../../core/authority.ts";
import { mayRead } from "../../core/authority.ts";
import { DAY_MS } from "../../core/durations.ts";
import { spentOnGuesses } from "../../model/spending.ts";
import type { Tx } from "../../store/store.ts";
import type { GuessedWork } from "./guesses.ts";
import { guessesSince } from "./guesses.ts";
import { backsOffUntil } from "./worth.ts";

export const TALLIED_MS = 30 * DAY_MS;
const LATEST_SHOWN = 50;

export async function tallyGuesses(tx: Tx, reader: Reader, now: number): Promise<GuessReport> {
  const since = new Date(now - TALLIED_MS);
  const visible = (await guessesSince(tx, since)).filter((work) => mayRead(reader, work.audience, work.origin));
  const spent = await spentOnGuesses(tx, since);
  const sum = (items: GuessedWork[], of: (work: GuessedWork) => number | boolean): number =>
    items.reduce((total, work) => total + Number(of(work)), 0);

  const policies = POLICIES.map((policy) => {
    const items = visible.filter(({ guess }) => guess.policy === policy);
    return {
      policy,
      made: items.length,
      surfaced: sum(items, ({ guess }) => guess.surfacedAt !== null),
      accepted: sum(items, ({ guess }) => guess.outcome === "taken"),
      wasted: sum(items, ({ guess }) => ![null, "taken", "told"].includes(guess.outcome)),
      spent: {
        usd: sum(items, ({ id }) => spent.get(id)?.usd ?? 0),
        tokens: sum(items, ({ id }) => spent.get(id)?.tokens ?? 0),
      },
      savedSeconds: Math.round(sum(items, savedMs) / 1000),
    };
  });
  const places = Map.groupBy(visible, ({ guess }) => `${guess.policy} ${guess.room}`).values();
  const resting = [...places].flatMap((items) => {
    const [{ guess }] = items as [GuessedWork];
    const until = backsOffUntil(items.map((work) => work.guess)) ?? 0;
    return until > now ? { policy: guess.policy, room: guess.room, until: new Date(until).toISOString() } : [];
  });
  const latest = visible
    .slice(-LATEST_SHOWN)
    .reverse()
    .map(({ id, number, title, guess }) => ({ id, number, title, outcome: guess.outcome ?? undefined }));
  return { policies, resting, latest };
}

/** The work that was already behind it when a person took it. */
function savedMs({ guess: { outcome, begunAt, readyAt, settledAt } }: GuessedWork): number {
  return outcome === "taken" && begunAt && settledAt ? (readyAt ?? settledAt) - begunAt : 0;
}
