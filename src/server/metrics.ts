// Prometheus text. `drover_node_…` and `process_…` are this node's own; the rest are the same on every node.

import { sql } from "kysely";
import { Counter, Gauge, Registry } from "prom-client";
import { viewHosts } from "../cluster/views.ts";
import { isConnected } from "../core/hosts.ts";
import { countWaiting } from "../intake/triage-queue.ts";
import { limitOf, spentOn, today } from "../model/spending.ts";
import type { Tx } from "../store/store.ts";
import { routerItems } from "../work/router-mail.ts";
import type { ServerParts } from "./routes/handlers.ts";

type Sample = { value: number } & Record<string, string | number>;

interface Metric {
  name: string;
  help: string;
  samples: Sample[] | number;
}

const COUNTS = {
  drover_work: [
    "Work items",
    sql`select state, coalesce(waiting_on, '') as waiting_on, count(*) as value from work group by 1, 2`,
  ],
  drover_jobs_open: [
    "Jobs that have not ended",
    sql`select state, count(*) as value from jobs where state <> 'ended' group by 1`,
  ],
  drover_agents_running: ["Agents that a node is running", sql`select node, count(*) as value from rings group by 1`],
  drover_decisions_open: [
    "Questions that wait for a person",
    sql`select count(*) as value from decisions where state = 'open'`,
  ],
  drover_notices_unsent: ["Notices in the outbox", sql`select count(*) as value from notices where state <> 'sent'`],
  drover_incidents_open: [
    "Faults that the Watchdog is treating",
    sql`select count(*) as value from incidents where cleared_at is null`,
  ],
  drover_events_total: ["Events stored", sql`select coalesce(max(seq), 0) as value from events`],
  drover_router_oldest_wait_seconds: [
    "How long the Router's oldest unhandled mail has waited",
    sql`select coalesce(extract(epoch from now() - min(at)), 0) as value from mail where agent = 'agt_router' and state in ('waiting', 'taken')`,
  ],
} as const;

export async function renderMetrics(parts: ServerParts): Promise<{ text: string; contentType: string }> {
  const registry = new Registry();
  const shared = await parts.store.transact("work", (tx) => sharedMetrics(tx, parts));
  for (const { name, help, samples } of [...shared, ...ownMetrics(parts)]) {
    const all: Sample[] = typeof samples === "number" ? [{ value: samples }] : samples;
    const labelNames = Object.keys(all[0] ?? {}).filter((key) => key !== "value");
    const metric = new (name.endsWith("_total") ? Counter : Gauge)({ name, help, labelNames, registers: [registry] });
    for (const { value, ...labels } of all) metric.inc(labels, Number(value));
  }
  return { text: await registry.metrics(), contentType: registry.contentType };
}

async function sharedMetrics(tx: Tx, { budget }: ServerParts): Promise<Metric[]> {
  const metrics: Metric[] = [];
  for (const [name, [help, query]] of Object.entries(COUNTS))
    metrics.push({ name, help, samples: (await query.execute(tx.db.withoutPlugins())).rows as Sample[] });
  const day = today(budget);
  const [spent, limit] = [await spentOn(tx, day), await limitOf(tx, budget, day)];
  const calls = await sql<Sample>`select role, coalesce(outcome, 'open') as outcome, count(*) as value
    from model_calls where day = ${day} group by 1, 2`.execute(tx.db);
  const inUnits = (amount: typeof spent): Sample[] => Object.entries(amount).map(([unit, value]) => ({ unit, value }));
  const hosts = (await viewHosts(tx)).map((host) => ({
    host: host.name,
    kind: host.kind,
    value: Number(isConnected(host)),
  }));
  return [
    ...metrics,
    {
      name: "drover_router_waiting",
      help: "Mail that the Router has yet to handle",
      samples: (await routerItems(tx, "waiting", "taken")).length,
    },
    { name: "drover_triage_waiting", help: "Messages that wait for triage", samples: await countWaiting(tx) },
    { name: "drover_model_calls_today", help: "Model calls since midnight", samples: calls.rows },
    { name: "drover_spent_today", help: "Spending since midnight", samples: inUnits(spent) },
    { name: "drover_cap_today", help: "Today's caps", samples: inUnits(limit) },
    { name: "drover_host_up", help: "Whether a host is connected", samples: hosts },
  ];
}

function ownMetrics({ store: { totals } }: ServerParts): Metric[] {
  const { user, system } = process.cpuUsage();
  return [
    { name: "drover_node_transactions_total", help: "Transactions committed", samples: totals.transactions },
    {
      name: "drover_node_transaction_seconds_total",
      help: "Time in them. Near 1 a second, the database is the limit",
      samples: totals.seconds,
    },
    { name: "process_cpu_seconds_total", help: "Processor time", samples: (user + system) / 1e6 },
    { name: "process_resident_memory_bytes", help: "Memory", samples: process.memoryUsage.rss() },
  ];
}
