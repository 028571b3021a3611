// Most guesses may end in silence, since they may be about nothing. Red CI on the default branch is a fact.

import { DAY_MS } from "../../core/durations.ts";
import { clip, lines, oneLine } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { postNotice, wasToldLately } from "../../notices/notices.ts";
import { getEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { followPerson } from "./addressing.ts";
import { guessOf } from "./guesses.ts";

const FINDINGS_SHOWN = 300;

/** For a guess that has ended. Each red run starts one, so a check is told of once a day at most. */
export async function tellIfStillRed(tx: Tx, work: Work, findings: string): Promise<void> {
  const { repo, tainted } = work;
  const guess = await guessOf(tx, work);
  if (!guess.check || guess.surfacedAt || (guess.outcome !== "unproven" && guess.outcome !== "stale")) return;
  const opening = `CI is red on the default branch of ${repo?.name} (${clip(oneLine(guess.check), 100)}), and Drover has no fix.`;
  const topic = `red CI ${repo?.path} ${guess.check}`;
  if (await wasToldLately(tx, topic, DAY_MS)) return;
  await followPerson(tx, work);
  const { url } = await getEvent(tx, work.origin.event);
  const lead = lines(`${opening} ${clip(oneLine(findings), FINDINGS_SHOWN)}`, url);
  await postNotice(tx, { kind: "blocked", to: work.origin, work: work.id, topic, lead, tainted });
}
