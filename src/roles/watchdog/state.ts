// The system as it is now, in figures and ids.

import { viewHosts } from "../../cluster/views.ts";
import type { Board } from "../../context/board.ts";
import { describeAmount, describeHost } from "../../core/api/describe.ts";
import { OWNER } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { lines, listed } from "../../core/text.ts";
import { zoneOf } from "../../core/time.ts";
import { OPEN_STATES } from "../../core/work.ts";
import { countWaiting } from "../../intake/triage-queue.ts";
import type { Budget } from "../../model/spending.ts";
import { limitOf, spentOn, today } from "../../model/spending.ts";
import type { Tx } from "../../store/store.ts";
import { USUAL_AT_ONCE } from "../../work/capacity.ts";
import { routerItems } from "../../work/router-mail.ts";
import { currentIncidents } from "./incidents.ts";

interface Limits {
  config: Config;
  budget: Budget;
}

export async function describeSystem(tx: Tx, limits: Limits): Promise<string> {
  const { title, time, rows } = await systemBoard(tx, limits);
  return lines(`## ${title} (${time})`, ...rows.map(({ text }) => text));
}

export async function systemBoard(tx: Tx, { config, budget }: Limits): Promise<Board> {
  const now = new Date();
  const timeZone = zoneOf(config, OWNER.id);
  const work = await tx.db
    .selectFrom("work")
    .select(["state", "waitingOn"])
    .where("state", "in", OPEN_STATES)
    .execute();
  const states = [...Map.groupBy(work, ({ state, waitingOn }) => (waitingOn ? `waiting (${waitingOn})` : state))];
  const open = (await currentIncidents(tx, now)).filter(({ clearedAt }) => !clearedAt);
  const day = today(budget);
  const rows = [
    [
      "uptime",
      `Up for ${Math.round(process.uptime() / 60)} minutes, with ${Math.round(process.memoryUsage.rss() / 1e6)} MB of memory`,
    ],
    [
      "work",
      `Open work: ${listed(states.map(([state, items]) => `${items.length} ${state}`)) || "none"}; ${config.workers.atOnce ?? `usually ${USUAL_AT_ONCE}`} may run at once, and fewer while memory is short or the provider is busy`,
    ],
    ...(await viewHosts(tx)).map((host) => [`host ${host.name}`, `Host ${describeHost(host)}`] as const),
    [
      "backlog",
      `Waiting for the Router: ${(await routerItems(tx, "waiting", "taken")).length}; for triage: ${await countWaiting(tx)}`,
    ],
    [
      "spending",
      `Spent today: ${describeAmount(await spentOn(tx, day))}. Caps: ${describeAmount(await limitOf(tx, budget, day))}`,
    ],
    ["incidents", open.length > 0 ? `Incidents that are open: ${open.length}` : "No incident is open"],
    ...open.map(({ id, text }) => [id, `Open incident: ${text} (${id})`] as const),
  ] as const;
  return {
    title: "State",
    time: `${now.toLocaleString("sv", { timeZone }).slice(0, 16)}, ${timeZone}`,
    rows: rows.map(([key, text]) => ({ key, text: `- ${text}` })),
  };
}
