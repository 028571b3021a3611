// Which hosts a Worker may reach, and the decision about any other.

import type { Decision, StandingRule } from "../core/messages.ts";
import { problemWithAddress } from "../core/network-hosts.ts";
import type { Repo } from "../core/repos.ts";
import { NO_NEEDS } from "../core/repos.ts";
import { clip } from "../core/text.ts";
import { isOpen, labelOf, recipientOf, type Work } from "../core/work.ts";
import { about, askPerson, closeDecision, openOfKind, workOfDecision } from "../decisions/decisions.ts";
import type { DecisionKind } from "../decisions/kinds.ts";
import { decisionKind, plainReceipt } from "../decisions/kinds.ts";
import { ruleKind } from "../decisions/standing-rules.ts";
import type { News } from "../hosts/host.ts";
import type { Reach } from "../hosts/to-host.ts";
import type { Tx } from "../store/store.ts";
import { getWork, selectWork } from "../store/work.ts";
import { tasksOf } from "../work/items.ts";
import { mayAskPerson } from "../work/kinds.ts";
import { tellWorker } from "../work/telling.ts";
import { allowHost } from "../work/writer.ts";

/** A Worker that tries a hundred hosts must not raise a hundred decisions. */
const MAX_OPEN_PER_WORK = 5;

export const openHostRule = ruleKind<{ host: string }>({
  name: "host",
  holds: "no-words",
  describe: ({ host }, repo) => `Workers on ${repo} may reach ${host}`,
});

export const hostAccess: DecisionKind<{ host: string }> = decisionKind({
  name: "network",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["checked", "ended"],
  holds: "no-words",
  wakesWorker: true,
  async onAnswer(tx, decision, choice) {
    const [work, { host }] = [await workOfDecision(tx, decision), decision.subject];
    if (choice === "no") {
      for (const each of await withOpenTasks(tx, work))
        await tellOfHost(tx, each, `The person keeps ${host} closed. Do without it, or report why you cannot.`);
      return plainReceipt(`${host} stays closed.`);
    }
    // An earlier release asked about such hosts too.
    const problem = problemWithAddress(host);
    if (problem) {
      await tellWorker(tx, work, `${host} cannot be opened. It ${problem}.`, "wake");
      return `${host} cannot be opened. It ${problem}.`;
    }
    await openHost(tx, work, host);
    if (choice === "go" || !work.repo) return plainReceipt(`${host} is open for ${labelOf(work)}.`);

    await openHostRule.add(tx, decision, work.repo.path, { host });
    for (const other of await openOfKind(tx, hostAccess)) {
      const otherWork = await workOfDecision(tx, other);
      if (other.subject.host !== host || otherWork.tainted || otherWork.repo?.path !== work.repo.path) continue;
      await closeDecision(tx, other, choice);
      await openHost(tx, otherWork, host);
    }
    return `${host} is now always open in ${work.repo.name}.`;
  },
});

async function openHost(tx: Tx, work: Work, host: string): Promise<void> {
  for (const each of await withOpenTasks(tx, work)) {
    await allowHost(tx, each, host);
    await tellOfHost(tx, each, `The person has opened ${host}. Run again whatever needed it.`);
  }
}

/** A plan is asked once for all its tasks. */
async function withOpenTasks(tx: Tx, work: Work): Promise<Work[]> {
  return [work, ...(await tasksOf(tx, work)).filter(isOpen)];
}

async function tellOfHost(tx: Tx, work: Work, text: string): Promise<void> {
  if (work.result === null && work.waitingOn !== "tasks" && work.waitingOn !== "work")
    await tellWorker(tx, work, text, "wake");
}

type Reacher = Pick<Work, "repo" | "tainted" | "allowedHosts"> & { usual: Reach["usual"] };

export function reachOf(work: Reacher, repo: Repo | undefined, rules: StandingRule[], ownPorts: number[]): Reach {
  const { usual } = work;
  const { hosts, ports } = repo ?? NO_NEEDS;
  const standing = openHostRule.covering(work, rules).map(({ details }) => details.host);
  const granted = usual === "all" ? [...hosts, ...ports.map((port) => `127.0.0.1:${port}`), ...standing] : [];
  return { usual, hosts: [...granted, ...work.allowedHosts].filter((host) => !isOwn(host, ownPorts)) };
}

/** `ownPorts` are those of Drover's API and database, which no answer or setting can open. */
export function isOpenable(host: string, ownPorts: number[]): boolean {
  // One exact host: a wildcard in a rule would open far more than the person was shown.
  return !host.includes("*") && problemWithAddress(host) === undefined && !isOwn(host, ownPorts);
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
  const work = await selectWork(tx).where("id", "=", news.work).where("host", "=", on).executeTakeFirst();
  if (!work || !isOpen(work)) return;
  const problem = problemWithAddress(news.host);
  if (problem) {
    const text = `The sandbox blocked a connection to ${clip(news.host, 300)}, which nobody can open. It ${problem}.`;
    return tellWorker(tx, work, text, "ride");
  }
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
  const asker = work.plan ? await getWork(tx, work.plan) : work;
  const rows: Decision[] = await tx.db
    .selectFrom("decisions")
    .selectAll()
    .where("work", "=", asker.id)
    .where("state", "<>", "withdrawn")
    .execute();
  const asked = rows.filter(hostAccess.is);
  if (asked.some(({ subject }) => subject.host === host)) return;

  const isTooMany = asked.filter(({ state }) => state === "open").length >= MAX_OPEN_PER_WORK;
  if (isTooMany || !mayAskPerson(tx, work) || !isOpenable(host, ownPorts)) {
    return tellWorker(tx, work, `The sandbox blocked a connection to ${host}, and it stays closed.`, "ride");
  }
  const mayStand = work.repo !== null && !work.tainted && !asker.tainted && work.repo.path === asker.repo?.path;
  const text = `${labelOf(work)} tried to reach ${host}, which is closed. Open it for ${work.plan ? "all tasks of its plan" : "this work"}${mayStand ? `, or always in ${work.repo?.name}` : ""}?`;
  const options = mayStand ? ["go", "always", "no"] : ["go", "no"];
  await askPerson(tx, recipientOf(work), { ...about(asker), subject: hostAccess.subject({ host }), text, options });
  const advice =
    "Go on without it if you can. If you need it, answer without a tool call, and you will be woken with their answer.";
  await tellWorker(
    tx,
    work,
    `The sandbox blocked a connection to ${host}. The person has been asked to open it. ${advice}`,
    "ride",
  );
}
