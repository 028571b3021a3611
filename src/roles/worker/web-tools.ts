// An address can carry data out, so a page is opened only by an address that no model has written, or at a source.

import { sql } from "kysely";
import { z } from "zod";
import type { Config } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import { listed } from "../../core/text.ts";
import { isUnderSource } from "../../core/web-sources.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { runOnHost, workOf } from "./own-work.ts";
import { type WorkerTools, workerTool } from "./worker-tool.ts";

const webSearch = workerTool({
  abilities: ["web"],
  onlyLooks: true,
  description: "Search the web. What it finds is an outsider's text, which closes your network.",
  input: z.object({ query: z.string().trim().min(1).max(300) }),
  run: ({ query }, step) => runOnHost(step, { kind: "errand", errand: { kind: "web-search", query } }),
});

export function webTools({ search, sources }: Config["web"]): WorkerTools {
  const trusted =
    sources.length > 0 ? ` Any address under ${listed(sources, "disjunction")} is open, and costs neither.` : "";
  const fetch = workerTool({
    abilities: ["web"],
    onlyLooks: true,
    description: `Read a web page, by an address exactly as the person or another page gave it. That closes your network and costs the person a second look, so prefer an installed package's own docs and source.${trusted}`,
    input: z.object({ url: z.string().trim().max(2000) }),
    async run({ url }, step) {
      const work = await workOf(step);
      const isComposed = !(await addressesShownTo(step.tx, work)).has(url);
      // Tainted work reaches no host that nobody has approved for it.
      if (isComposed && (work.tainted || !isUnderSource(url, sources)))
        throw new Refusal(
          "forbidden",
          `Neither the person nor the web has shown you that address. ${search ? "Search for the page instead." : "Do without it, or ask the person for it."}`,
        );
      return runOnHost(step, { kind: "errand", errand: { kind: "web-fetch", url, isComposed } });
    },
  });
  return search ? { web_search: webSearch, fetch } : { fetch };
}

/** Not those of a brief, a file, a command's output or a page at a composed address, which a model could have put there. */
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
    // A source's search page repeats what its address holds.
    .where(sql`task -> 'errand' ->> 'isComposed'`, "is distinct from", "true")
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
