// Which hosts a Worker may reach, and the decision about any other.

import { isSpeculative } from "../../core/guesses.ts";
import type { StandingRule } from "../../core/messages.ts";
import type { Repo } from "../../core/repos.ts";
import { NO_NEEDS } from "../../core/repos.ts";
import { clip } from "../../core/text.ts";
import { isOpen, labelOf, type Work } from "../../core/work.ts";
import { about, askPerson } from "../../decisions/decisions.ts";
import { rulesFor } from "../../decisions/standing-rules.ts";
import type { News } from "../../hosts/host.ts";
import type { Reach } from "../../hosts/orders.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../addressing.ts";
import { tellWorker } from "../telling.ts";

/** A Worker that tries a hundred hosts must not raise a hundred decisions. */
const MAX_OPEN_PER_WORK = 5;
/** One exact host: a wildcard in a rule would open far more than the person was shown. */
const PLAIN_HOST = /^[a-z0-9]([a-z0-9._-]{0,251}[a-z0-9])?:\d{1,5}$/;

type Reacher = Pick<Work, "repo" | "tainted" | "allowedHosts"> & {
  isGuess: boolean;
  /** Until its Worker's first step, only the repository's own setup has run in a guess. */
  isSettingUp: boolean;
};

export function reachOf(work: Reacher, repo: Repo | undefined, rules: StandingRule[], ownPorts: number[]): Reach {
  const usual = work.isSettingUp ? "all" : work.tainted ? "none" : work.isGuess ? "registries" : "all";
  const { hosts, ports } = repo ?? NO_NEEDS;
  const standing = rulesFor(work, rules).flatMap((rule) => rule.host ?? []);
  const granted = usual === "all" ? [...hosts, ...ports.map((port) => `127.0.0.1:${port}`), ...standing] : [];
  return { usual, hosts: [...granted, ...work.allowedHosts].filter((host) => !isOwn(host, ownPorts)) };
}

/** `ownPorts` are those of Drover's API and database, which no answer or setting can open. */
export function isOpenable(host: string, ownPorts: number[]): boolean {
  return PLAIN_HOST.test(host) && !isOwn(host, ownPorts);
}

function isOwn(host: string, ownPorts: number[]): boolean {
  return ownPorts.some((port) => host.endsWith(`:${port}`));
}

/** A sandbox on the host `on` has been refused a connection. */
export async function takeBlocked(
  tx: Tx,
  on: string,
  news: News & { kind: "blocked" },
  ownPorts: number[],
): Promise<void> {
  const work = await tx.db
    .selectFrom("work")
    .selectAll()
    .where("id", "=", news.work)
    .where("host", "=", on)
    .executeTakeFirst();
  if (!work || !isOpen(work)) return;
  if (news.mayOpen) return askForHost(tx, work, news.host, ownPorts);
  const remedy =
    "Only its owner can open that, under `hosts` in its daemon.yaml. If you need it, report `blocked` and say so.";
  await tellWorker(
    tx,
    work,
    `The device ${on} does not lend ${clip(news.host, 300)}, so it was blocked. ${remedy}`,
    "ride",
  );
}

async function askForHost(tx: Tx, work: Work, host: string, ownPorts: number[]): Promise<void> {
  const rows = await tx.db
    .selectFrom("decisions")
    .selectAll()
    .where("work", "=", work.id)
    .where("state", "<>", "withdrawn")
    .execute();
  const asked = rows.flatMap(({ subject, state }) => (subject.kind === "network" ? { host: subject.host, state } : []));
  if (asked.some((decision) => decision.host === host)) return;

  const isTooMany = asked.filter(({ state }) => state === "open").length >= MAX_OPEN_PER_WORK;
  if (isTooMany || isSpeculative(work) || !isOpenable(host, ownPorts)) {
    return tellWorker(tx, work, `The sandbox blocked a connection to ${host}, and it stays closed.`, "ride");
  }
  const mayStand = work.repo !== null && !work.tainted;
  const text = `${labelOf(work)} tried to reach ${host}, which is closed. Open it for this work${mayStand ? `, or always in ${work.repo?.name}` : ""}?`;
  const options = mayStand ? ["go", "always", "no"] : ["go", "no"];
  await askPerson(tx, recipientOf(work), { ...about(work), subject: { kind: "network", host }, text, options });
  const advice =
    "Go on without it if you can. If you need it, answer without a tool call, and you will be woken with their answer.";
  await tellWorker(
    tx,
    work,
    `The sandbox blocked a connection to ${host}. The person has been asked to open it. ${advice}`,
    "ride",
  );
}
