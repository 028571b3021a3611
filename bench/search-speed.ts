// How fast 100,000 messages are indexed and searched, on the embedded database.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { adoptModel, newestWaiting, saveVectors } from "../src/context/search/backlog.ts";
import { indexDocuments } from "../src/context/search/index.ts";
import { search } from "../src/context/search/search.ts";
import { encode } from "../src/context/search/vectors.ts";
import type { Document } from "../src/core/search.ts";
import { openStore } from "../src/store/store.ts";
import { VACUUM_NEWLY_INDEXED } from "../src/store/vacuuming.ts";
import { atLeast, figure, latency } from "./report.ts";
import { percentile } from "./statistics.ts";

const MESSAGES = 100_000;
const MEMORIES = 500;
const VOCABULARY = 30_000;
const DIMENSIONS = 384;
const SEARCHES = 100;
const HALF_A_YEAR_MS = 182 * 86_400_000;
const NAMES = "Ada Bo Cyrus Dee Emil Fay Gus Hana Ivo Jun Kit Lena".split(" ");

let seed = 1;
function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const below = (bound: number) => Math.floor(random() * bound);

/** By Zipf's law, less the stop words at its head: the commonest is in a tenth of the messages. */
function word(): string {
  const rank = Math.floor(10 * (VOCABULARY / 10) ** random());
  return `k${[...rank.toString(20)].map((digit) => "bcdfghjklmnpqrtvwxzo"[Number.parseInt(digit, 20)]).join("")}`;
}
const sentence = (words: number) =>
  Array.from({ length: words }, (_, at) => (at % 2 ? `the ${word()}` : word())).join(" ");
const vector = () => encode(Array.from({ length: DIMENSIONS }, () => random() - 0.5));

/** Nineteen in twenty are in one private room, and the rest are the team's. */
function message(index: number): Document {
  const name = NAMES[below(NAMES.length)];
  const isTeams = index % 20 === 0;
  return {
    id: `evt_${below(2 ** 30).toString(36)}${index}`,
    kind: "message",
    text: sentence(3 + below(11)),
    at: new Date(Date.now() - HALF_A_YEAR_MS * (1 - index / MESSAGES)),
    audience: isTeams ? "team" : "room:busy",
    person: name.toLowerCase(),
    name,
    isOnApi: false,
    conversation: `${isTeams} ${Math.floor(index / 500)} ${below(5)}`,
  };
}

export async function fill(store: Store): Promise<number> {
  let spent = 0;
  for (let from = 0; from < MESSAGES; from += 200) {
    const batch = Array.from({ length: 200 }, (_, step) => message(from + step));
    const start = performance.now();
    await store.transact("work", (tx) => indexDocuments(tx, batch));
    spent += performance.now() - start;
  }
  const memory = { kind: "memory", audience: "team", conversation: null } as const;
  const memories = Array.from({ length: MEMORIES }, (_, index) => ({ ...message(index * 200), ...memory }));
  await store.transact("work", (tx) => indexDocuments(tx, memories));
  await store.transact("work", async (tx) => {
    await adoptModel(tx, "random");
    for (let batch = await newestWaiting(tx, 2000); batch.length > 0; batch = await newestWaiting(tx, 2000))
      await saveVectors(
        tx,
        batch.map((waiting) => ({ ...waiting, ...vector() })),
      );
  });
  // As the store does soon after indexing. It cannot be done inside a transaction.
  await store.transact("work", async ({ db }) => {
    for (const statement of ["commit", VACUUM_NEWLY_INDEXED, "begin"]) await sql.raw(statement).execute(db);
  });
  return MESSAGES / (spent / 1000);
}

export async function measure(store: Store) {
  const month = new Date(Date.now() - HALF_A_YEAR_MS / 2).toLocaleString("en", { month: "long" });
  const question = (index: number) =>
    [
      sentence(1 + below(3)),
      sentence(3 + below(6)),
      `What did ${NAMES[below(NAMES.length)]} say about ${sentence(3)} in ${month}?`,
    ][index % 3];
  const time = async (reader, queryOf, withVector = false) => {
    const samples: number[] = [];
    for (let index = 0; index < SEARCHES; index++) {
      const [query, meaning] = [{ limit: 10, ...queryOf(index) }, withVector ? vector() : undefined];
      await store.transact("conversation", async (tx) => {
        const start = performance.now();
        await search(tx, reader, query, meaning);
        samples.push(performance.now() - start);
      });
    }
    return samples;
  };
  const asked = (index: number) => ({ words: question(index) });
  latency("Search of 100,000 messages", await time("room:busy", asked), 100);
  latency("The same, with vectors", await time("room:busy", asked, true), 100);
  latency("The same, when 95% are hidden", await time("team", asked, true), 100);
  latency(
    "Search of one person's messages",
    await time("room:busy", (index) => ({ ...asked(index), person: "Ada" })),
    100,
  );
  latency("Search for a pasted page", await time("room:busy", () => ({ words: sentence(500) })), 100);
  const memories = await time("room:busy", () => ({ words: sentence(3 + below(20)), kinds: ["memory"], limit: 5 }));
  figure(
    `Search of ${MEMORIES} memories, median`,
    percentile(memories, 0.5),
    "ms",
    `p95 ${percentile(memories, 0.95).toFixed(1)}`,
  );
}

export async function searchSpeed() {
  const folder = mkdtempSync(join(tmpdir(), "drover-search-"));
  const store = await openStore({ folder: join(folder, "database") });
  try {
    atLeast("Messages indexed in batches of 200", await fill(store), 3000, "a second");
    await measure(store);
  } finally {
    await store.close();
    rmSync(folder, { recursive: true });
  }
}
