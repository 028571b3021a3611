// What the trial's Drover can say of itself. It has seen nothing of the user's, so all of it may go into a trace.

import type { Trial } from "../../core/api/shapes.ts";
import { type Home, readHomeFile } from "../../core/home.ts";
import { ROUTER } from "../../core/ids.ts";
import { orNothing } from "../../hosts/system/program.ts";
import type { Client } from "../common/client.ts";

export async function spendingOf({ api }: Client): Promise<Pick<Trial, "spent" | "cachedShare">> {
  // Two days, since it may run past midnight.
  const { people, inputTokens, cachedTokens } = await api("GET /spending", { query: { days: 2 } });
  const total = (unit: "usd" | "tokens"): number => people.reduce((sum, { spent }) => sum + spent[unit], 0);
  return {
    spent: { usd: total("usd"), tokens: total("tokens") },
    cachedShare: inputTokens > 0 ? cachedTokens / inputTokens : undefined,
  };
}

export async function recordsOf(client: Client, home: Home): Promise<object> {
  const log = readHomeFile(home.log);
  return { log, ...((await client.isRunning()) && (await orNothing(askForRecords(client)))) };
}

async function askForRecords({ api }: Client): Promise<object> {
  const work = (await api("GET /work")).items.map(async ({ id }) => ({
    ...(await api("GET /work/:id", { params: { id } })),
    host: undefined,
    ...(await api("GET /work/:id/diff", { params: { id } })),
    transcript: await api("GET /work/:id/transcript", { params: { id } }),
  }));
  return {
    work: await Promise.all(work),
    ...(await api("GET /diagnostics")),
    conversation: (await api("GET /conversation")).items,
    router: (await orNothing(api("GET /objects/:id", { params: { id: ROUTER } })))?.text,
  };
}
