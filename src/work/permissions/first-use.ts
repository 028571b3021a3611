// The one question about a repository: all that its setup and check lack in the sandbox.

import type { Finding } from "../../core/jobs.ts";
import type { Subject } from "../../core/messages.ts";
import { isEmpty, type Needs } from "../../core/repos.ts";
import { lines, oneLine } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { about, askPerson, GO_OR_NO, openDecisions } from "../../decisions/decisions.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../addressing.ts";
import { moveTo, workWaitingOn } from "../items.ts";
import { requeue } from "../queue.ts";
import { knownRepos, learn } from "../repos.ts";
import { isOpenable } from "./network.ts";

/** All work on the repository waits behind one decision. */
export async function askForNeeds(
  tx: Tx,
  work: Work,
  finding: Finding & { kind: "lacking" },
  ownPorts: number[],
): Promise<void> {
  const repo = work.repo && (await knownRepos(tx)).get(work.repo.path);
  if (!repo) throw new Error(`${work.id} has no repository`);
  const { hosts, ports } = finding.needs;
  const needs = {
    ...finding.needs,
    hosts: hosts.filter((host) => isOpenable(host, ownPorts)),
    ports: ports.filter((port) => !ownPorts.includes(port)),
  };
  await learn(tx, repo.path, finding.commands, isEmpty(needs));
  // It may have been answered while this work item was still looking.
  if (repo.surveyed || isEmpty(needs)) return requeue(tx, work);

  await moveTo(tx, work, "waiting", "repository");
  if ((await openDecisions(tx)).some(({ subject }) => subject.kind === "needs" && subject.repo === repo.path)) return;
  const text = lines(
    `Give Workers on ${repo.name} what its tests need? Without it, \`${oneLine(finding.failed)}\` fails in the sandbox.`,
    ...describeNeeds(needs).map((line) => `- ${line}`),
    "\nA go saves these as its settings. After a no, the work goes on without them.",
  );
  await askPerson(tx, recipientOf(work), {
    ...about(work),
    subject: { kind: "needs", repo: repo.path, needs },
    text,
    options: GO_OR_NO,
  });
}

export async function answerNeeds(
  tx: Tx,
  { repo, needs }: Subject & { kind: "needs" },
  isGranted: boolean,
): Promise<string> {
  await learn(tx, repo, isGranted ? needs : {}, true);
  const waiting = await workWaitingOn(tx, "repository");
  for (const work of waiting) if (work.repo?.path === repo) await requeue(tx, work);
  return isGranted
    ? "Saved, and the work goes on. `drover repos` shows the settings."
    : "The work goes on without them.";
}

function describeNeeds({ hosts, copy, services, ports }: Needs): string[] {
  const item = (what: string, items: (string | number)[]): string[] =>
    items.length > 0 ? [`${what} ${items.join(", ")}`] : [];
  return [
    ...item("Reach", hosts),
    ...item(
      "Copy from your checkout, where models can read it:",
      copy.map((pattern) => pattern.replace(/^\//, "")),
    ),
    ...item(
      "Start an empty PostgreSQL server of their own, in place of yours on port",
      Object.values(services).flatMap(({ port }) => port ?? []),
    ),
    ...item("Reach what runs on this machine on port", ports),
  ];
}
