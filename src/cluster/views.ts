// The hosts as people see them, and what is wrong on any of them.

import type { HostView } from "../core/api/shapes.ts";
import { type HostRow, isConnected, type Readings } from "../core/hosts.ts";
import { OPEN_STATES } from "../core/work.ts";
import { readSetting } from "../store/settings.ts";
import type { Tx } from "../store/store.ts";
import { listRepos } from "../work/repos.ts";
import { listHosts } from "./roster.ts";

export type Account = Pick<HostRow, "name" | "readings">;

/** A node that is lost shows only while it still has work. */
export async function viewHosts(tx: Tx): Promise<HostView[]> {
  const { db } = tx;
  const open = db.selectFrom("work").where("state", "in", OPEN_STATES).groupBy("host");
  const loads = await open.select(({ fn }) => ["host", fn.countAll().as("total")]).execute();
  const [leader] = (await readSetting(tx, "term"))?.split(" ") ?? [];
  const repos = await listRepos(tx);
  const views = (await listHosts(tx)).map((host) => ({
    name: host.name,
    kind: host.kind,
    state: host.state,
    since: host.since.toISOString(),
    person: host.person ?? undefined,
    isLead: host.name === leader && isConnected(host),
    repos: repos.filter((repo) => repo.host === host.name).map(({ name }) => name),
    openWork: Number(loads.find((load) => load.host === host.name)?.total ?? 0),
  }));
  return views.filter(({ state, openWork }) => state !== "lost" || openWork > 0);
}

/** Those of the hosts that are there. This node's own are fresher than the ones that it has stored. */
export async function currentReadings(tx: Tx, node: string, own: Readings): Promise<Account[]> {
  const others = (await listHosts(tx)).filter((host) => isConnected(host) && host.name !== node);
  return [{ name: node, readings: own }, ...others];
}

/** A channel is as bad as the worst that any node knows of it. */
export function channelsIn(accounts: Account[]): NonNullable<Readings["channels"]> {
  const all = accounts.flatMap(({ readings }) => readings.channels ?? []);
  return [...Map.groupBy(all, ({ name }) => name)].map(([name, each]) => ({
    name,
    problem: each.find(({ problem }) => problem)?.problem,
  }));
}

export function problemsIn([own, ...others]: Account[]): string[] {
  const here = own?.readings.problems ?? [];
  const elsewhere = others.flatMap(({ name, readings: { problems = [], settings } }) => [
    ...problems.filter((problem) => !here.includes(problem)).map((problem) => `On ${name}: ${problem}`),
    ...(settings && settings !== own?.readings.settings
      ? [
          `${name} has other settings or roles than ${own?.name}, so caps and rights depend on the node. Give all the same.`,
        ]
      : []),
  ]);
  const channels = channelsIn(own ? [own, ...others] : []).filter(({ problem }) => problem);
  return [
    ...here,
    ...elsewhere,
    ...channels.map(({ name, problem }) => `The channel ${name} is not working. ${problem}`),
  ];
}
