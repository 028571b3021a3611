// An address can carry data out, so a page is opened only by an address that no model has written.

import { sql } from "kysely";
import { z } from "zod";
import { NO_EFFECT } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { runOnHost, workOf } from "../worker/own-work.ts";
import type { WorkerTools } from "../worker/worker-tool.ts";
import { workerTool } from "../worker/worker-tool.ts";

export const WEB_TOOLS: WorkerTools = {
  web_search: workerTool({
    abilities: ["web"],
    onlyLooks: true,
    description: "Search the web. What it finds is an outsider's text.",
    input: z.object({ query: z.string().trim().min(1).max(300) }),
    effect: NO_EFFECT,
    run: ({ query }, step) => runOnHost(step, { kind: "errand", errand: { kind: "web-search", query } }),
  }),
  fetch: workerTool({
    abilities: ["web"],
    onlyLooks: true,
    description:
      "Read a public page, by an address exactly as it stands in the person's message, a search result or a page that you have read.",
    input: z.object({ url: z.string().trim().max(2000) }),
    effect: NO_EFFECT,
    async run({ url }, step) {
      if (!(await addressesShownTo(step.tx, await workOf(step))).has(url))
        throw new Refusal(
          "forbidden",
          "Neither the person nor the web has shown you that address. Search for the page instead.",
        );
      return runOnHost(step, { kind: "errand", errand: { kind: "web-fetch", url } });
    },
  }),
};

/** Not those of a brief, a file or a command's output, which a model could have put there. */
async function addressesShownTo({ db }: Tx, { id, origin, worker }: Work): Promise<Set<string>> {
  const corrections = db.selectFrom("mail").select("source").where("agent", "=", worker).$castTo<typeof origin.event>();
  const said = await db
    .selectFrom("events")
    .select("text")
    .where(({ or, eb }) => or([eb("id", "=", origin.event), eb("id", "in", corrections)]))
    .where("kind", "not in", ["timer", "recurring-timer"])
    .execute();
  const found = await db
    .selectFrom("jobs")
    .select("output as text")
    .where("work", "=", id)
    .where("ok", "=", true)
    .where(sql`task -> 'errand' ->> 'kind'`, "in", ["web-search", "web-fetch"])
    .execute();
  const typed = await db
    .selectFrom("mail")
    .select("text")
    .where("agent", "=", worker)
    .where("isTyped", "=", true)
    .execute();
  const addresses = [...said, ...typed, ...found].flatMap(
    ({ text }) => text.match(/https?:\/\/[^\s<>"`，。；！？）]+/g) ?? [],
  );
  return new Set(addresses.flatMap((address) => [address, address.replace(/[.,;:!?)\]']+$/, "")]));
}
