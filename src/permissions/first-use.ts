// The one question about a repository: all that its setup and check lack in the sandbox.

import type { Finding } from "../core/jobs.ts";
import { isEmpty, type Needs } from "../core/repos.ts";
import { lines, oneLine } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { recipientOf } from "../core/work.ts";
import { about, askPerson, GO_OR_NO, openOfKind } from "../decisions/decisions.ts";
import { decisionKind } from "../decisions/kinds.ts";
import type { Tx } from "../store/store.ts";
import { failWork } from "../work/ending.ts";
import { workWaitingOn } from "../work/items.ts";
import { mayAskPerson } from "../work/kinds.ts";
import { requeue } from "../work/queue.ts";
import { knownRepos, learn } from "../work/repos.ts";
import { applyToWork } from "../work/writer.ts";
import { isOpenable } from "./network.ts";

export const repositoryNeeds = decisionKind<{ repo: string; needs: Needs }>({
  name: "needs",
  mayAnswer: "person-or-owner",
  // Other work may wait for it.
  withdrawnWhen: [],
  holds: "no-words",
  async onAnswer(tx, { subject: { repo, needs } }, choice) {
    await learn(tx, repo, choice === "go" ? needs : {}, true);
    for (const work of await workWaitingOn(tx, "repository")) if (work.repo?.path === repo) await requeue(tx, work);
    return choice === "go"
      ? "Saved, and the work goes on. `drover repos` shows the settings."
      : "The work goes on without them.";
  },
});

/** All work on the repository waits behind one decision. */
export async function askForNeeds(
  tx: Tx,
  work: Work,
  finding: Finding & { kind: "lacking" },
  ownPorts: number[],
): Promise<void> {
  if (!mayAskPerson(tx, work)) return failWork(tx, work, `\`${finding.failed}\` needs what only a person can grant.`);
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

  await applyToWork(tx, work, { type: "blocked", on: "repository" });
  if ((await openOfKind(tx, repositoryNeeds)).some(({ subject }) => subject.repo === repo.path)) return;
  const text = lines(
    `Give Workers on ${repo.name} what its tests need? Without it, \`${oneLine(finding.failed)}\` fails in the sandbox.`,
    ...describeNeeds(needs).map((line) => `- ${line}`),
    "\nA go saves these as its settings. After a no, the work goes on without them.",
  );
  await askPerson(tx, recipientOf(work), {
    ...about(work),
    subject: repositoryNeeds.subject({ repo: repo.path, needs }),
    text,
    options: GO_OR_NO,
  });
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
