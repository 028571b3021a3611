// Which host a work item goes to.

import type { HostRow } from "../core/hosts.ts";
import type { Repo, RepoRef } from "../core/repos.ts";
import { OPEN_STATES } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { knownRepos } from "../work/repos.ts";
import { listHosts } from "./roster.ts";

type Candidate = Pick<HostRow, "name" | "state" | "readings"> & { load: number };

/** Any node can clone a URL or make a scratch folder. A path is on the nodes that say so. */
export function canServe({ readings }: Pick<HostRow, "readings">, repo: Repo | undefined): boolean {
  return !repo || repo.url !== null || (readings.repos?.includes(repo.path) ?? false);
}

/** One that can serve it is worth waiting for, unless it is lost. Then comes one that is there, with the least to do. */
function bestAmong(nodes: Candidate[], repo: Repo | undefined): Candidate | undefined {
  const demerits = (node: Candidate): number[] =>
    [node.state === "lost", !canServe(node, repo), node.state !== "present", node.load].map(Number);
  return nodes.toSorted((a, b) => {
    const [mine, theirs] = [demerits(a), demerits(b)];
    return mine.map((each, index) => each - (theirs[index] ?? 0)).find(Boolean) ?? 0;
  })[0];
}

export async function chooseNode(tx: Tx, repo: Repo | undefined): Promise<Candidate | undefined> {
  const nodes = (await listHosts(tx)).filter(({ kind }) => kind === "node");
  const open = tx.db.selectFrom("work").where("state", "in", OPEN_STATES).groupBy("host");
  const loads = nodes.length > 1 ? await open.select(({ fn }) => ["host", fn.countAll().as("load")]).execute() : [];
  const loadOf = (name: string): number => Number(loads.find(({ host }) => host === name)?.load ?? 0);
  return bestAmong(
    nodes.map((node) => ({ ...node, load: loadOf(node.name) })),
    repo,
  );
}

export async function chooseHost(tx: Tx, ref: RepoRef | null): Promise<string> {
  const repo = ref ? (await knownRepos(tx)).get(ref.path) : undefined;
  return repo?.host ?? (await chooseNode(tx, repo))?.name ?? "";
}
