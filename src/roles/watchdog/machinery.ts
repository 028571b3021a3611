// Faults of the parts around the agents: providers, channels, the outbox, triage and the disk.

import { sql } from "kysely";
import { reclaimRested } from "../../cluster/resting.ts";
import { type Account, channelsIn } from "../../cluster/views.ts";
import type { Config } from "../../core/config-file.ts";
import type { LoggedError } from "../../core/errors.ts";
import { clip, count, oneLine } from "../../core/text.ts";
import { isHeld } from "../../notices/due.ts";
import { loadUnsent } from "../../notices/sending.ts";
import type { Tx } from "../../store/store.ts";
import type { Symptom } from "./symptom.ts";

const UNSENT_TOO_LONG_MS = 2 * 60_000;
const TRIAGE_TRIES = 6;
const ERRORS_TO_MATTER = 3;

export async function examineMachinery(tx: Tx, hosts: Account[], config: Config, now: Date): Promise<Symptom[]> {
  const outages = hosts.flatMap(({ readings }) => readings.outages ?? []);
  const channels = channelsIn(hosts);
  const full = hosts.filter(
    ({ readings: { freeMegabytes = Infinity } }) => freeMegabytes < config.watchdog.leastFreeMegabytes,
  );
  const broken = channels.filter(({ problem }) => problem);
  return [
    ...outages.map(
      ({ model, reason }): Symptom => ({
        fault: "provider",
        subject: model,
        text: `The model ${model} is failing (${reason}).`,
        isToldElsewhere: true,
      }),
    ),
    ...broken.map(
      ({ name, problem }): Symptom => ({
        fault: "channel",
        subject: name,
        text: `The channel ${name} is not working. ${problem}`,
        isToldElsewhere: true,
      }),
    ),
    ...(await stuckOutboxes(tx, config, now)).filter(({ subject }) => !broken.some(({ name }) => name === subject)),
    ...(await stuckTriage(tx)),
    ...full.map((host) => fullDisk(tx, host, now)),
  ];
}

async function stuckOutboxes(tx: Tx, config: Config, now: Date): Promise<Symptom[]> {
  const late = (await loadUnsent(tx)).filter(
    (notice) => +now - +notice.at > UNSENT_TOO_LONG_MS && !isHeld(notice, config, now),
  );
  return [...Map.groupBy(late, ({ address }) => address.channel)].map(([channel, notices]) => ({
    fault: "outbox",
    subject: channel,
    text: `${count(notices.length, "notice")} for ${channel} could not be sent yet.`,
    mark: notices[0]?.id,
    repair: () => tx.signal("notices"),
  }));
}

async function stuckTriage({ db }: Tx): Promise<Symptom[]> {
  const refused = db
    .selectFrom("events")
    .where("verdict", "=", "pending")
    .where("tainted", "=", false)
    .where("tries", ">=", TRIAGE_TRIES);
  const { total } = await refused.select(sql<number>`count(*)::int`.as("total")).executeTakeFirstOrThrow();
  const text = `Triage keeps giving no verdict on ${count(total, "message")}. \`drover why --only pending\` shows them; check \`models.triage\`.`;
  return total > 0 ? [{ fault: "triage", subject: "members", text }] : [];
}

function fullDisk(tx: Tx, { name, readings }: Account, now: Date): Symptom {
  return {
    fault: "disk",
    subject: name,
    text: `Only ${readings.freeMegabytes} MB are free on the disk of Drover's home on ${name}, whose idle workspaces are being reclaimed. Make more room.`,
    repair: () => reclaimRested(tx, now),
  };
}

/** An error that no rule knows matters if it has come several times, and is still coming. */
export function repeatedErrors(errors: LoggedError[], sinceLastRound: number, known: Set<string>): Symptom[] {
  const kinds = Map.groupBy(errors, ({ message }) => clip(oneLine(message).replace(/\b[a-z]{3}_\w+|\d+/g, "…"), 200));
  return [...kinds].flatMap(([subject, all]): Symptom[] => {
    const earlier = all.filter(({ at }) => at < sinceLastRound).length;
    const isNews = earlier >= ERRORS_TO_MATTER && all.length > earlier;
    const text = `An unexpected error keeps coming. ${all.at(-1)?.doing}: ${clip(oneLine(all.at(-1)?.message ?? ""), 300)}`;
    return isNews || known.has(subject) ? [{ fault: "error", subject, text }] : [];
  });
}
