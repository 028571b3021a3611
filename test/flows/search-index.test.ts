import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { Embeddings } from "../../src/context/search/embeddings.ts";
import { indexDocuments, removeDocuments } from "../../src/context/search/index.ts";
import { search } from "../../src/context/search/search.ts";
import { mayRead, OWNER_BY_API } from "../../src/core/authority.ts";
import { keepSecret } from "../../src/core/secrets.ts";
import * as fc from "../support/fast-check.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { emptyStore } from "../support/store.ts";
import { configFileOf } from "../support/temporary.ts";
import { until } from "../support/until.ts";

const NOON = new Date("2023-05-08T12:00:00Z");
const later = (seconds) => new Date(NOON.getTime() + seconds * 1000);
const USUAL = {
  kind: "message",
  at: NOON,
  audience: "team",
  person: null,
  name: null,
  isOnApi: false,
  conversation: null,
};

async function openIndex() {
  const store = await emptyStore();
  const texts = new Map();
  const run = (change) => store.transact("work", change);
  return {
    store,
    run,
    texts,
    /** By id: a text, or a document's fields. */
    add(given, shared = {}) {
      const documents = Object.entries(given).map(([id, each]) => ({
        id,
        ...USUAL,
        ...shared,
        ...(typeof each === "string" ? { text: each } : each),
      }));
      for (const { id, text } of documents) texts.set(id, text);
      return run((tx) => indexDocuments(tx, documents));
    },
    remove: (...ids) => run((tx) => removeDocuments(tx, ids)),
    async find(words, { reader = "team", vector = undefined, ...query } = {}) {
      const hits = await run((tx) => search(tx, reader, { words, limit: 10, ...query }, vector));
      return hits.map(({ id }) => id);
    },
    /** Every row of the index, as text. */
    dump: () =>
      run(async ({ db }) => {
        const tables = await sql`select tablename from pg_tables where tablename like 'search%'`.execute(db);
        const rows = [];
        for (const { tablename } of tables.rows)
          rows.push(...(await sql`select t::text as row from ${sql.table(tablename)} t`.execute(db)).rows);
        return rows.map(({ row }) => row).join("\n");
      }),
  };
}

test("words, identifiers, paths, versions and Chinese are found as an engineer expects, and any query is safe", async () => {
  const { add, find } = await openIndex();
  await add({
    camel: "After a long afternoon of reading logs we saw that parseConfig drops every comment in the settings file",
    snake: "parse_config",
    prose: "parse the config, parse the config",
    code: "It died with ERR_42 again",
    otherCode: "ERR_43 is an err in line 42",
    path: "See src/core/retry.ts:17.",
    otherPath: "See test/retry.ts",
    version: "Upgraded to v1.2.3",
    otherVersion: "Stay on 3.2.1",
    pull: "Merged #12",
    number: "12 apples",
    bought: "She bought two printers",
    chinese: "我们决定把重试逻辑放在数据库里，我的猫同意了",
    otherChinese: "这是很重要的数学题",
  });
  expect(await find("parseConfig")).toEqual(["camel", "snake", "prose"]);
  expect(await find("parse_config")).toEqual(["snake", "camel", "prose"]);
  expect(await find("configs")).toContain("camel");
  expect(await find("ERR_42")).toEqual(["code", "otherCode"]);
  expect((await find("core/retry.ts"))[0]).toBe("path");
  expect((await find("retry.ts")).sort()).toEqual(["otherPath", "path"]);
  expect(await find("1.2.3")).toEqual(["version"]);
  expect(await find("1.2")).toEqual(["version"]);
  expect(await find("#12")).toEqual(["pull", "number"]);
  expect(await find("Who is buying a printer?")).toEqual(["bought"]);
  for (const words of ["重试", "为什么要用数据库？", "猫"]) expect(await find(words)).toEqual(["chinese"]);

  for (const words of [
    "the of and",
    "?!… ()",
    "'; truncate search_postings; --",
    '\0\ud800 "{\\',
    "in 9999-99-99 on 39 May",
  ])
    expect([await find(words), await find("printer", { person: words })]).toEqual([[], []]);
  const page = Array.from({ length: 20_000 }, (_, index) => `word${index}x`).join(" ");
  expect(await find(`printers ${page}`)).toEqual(["bought"]);
  await add({ log: `first ${page.slice(0, 99_000)} ${"x".repeat(500)} panicked` }, { kind: "output" });
  expect(await find("first panic")).toEqual(["log"]);
  expect((await find("panic", { kinds: ["memory"] })).length).toBe(0);
});

test("an answer is found by its question, and a name, a date or a filter picks among equals", async () => {
  const { add, find } = await openIndex();
  const room = { conversation: "room" };
  await add({ answer: { text: "Postgres, because we know it", at: later(2), person: "bo", name: "Bo Chen" } }, room);
  await add(
    {
      question: { text: "Which database shall we take?", at: later(1) },
      nextWeek: { text: "Lunch?", at: later(7 * 86_400) },
    },
    room,
  );
  await add({ elsewhere: { text: "Coffee", at: later(1) } }, { conversation: "kitchen" });
  expect(await find("database")).toEqual(["question", "answer"]);

  const october = new Date(Date.UTC(new Date().getUTCFullYear() - 1, 9, 20));
  await add(
    {
      ada: { person: "ada", name: "Ada Okafor", at: later(10) },
      bo: { person: "bo", name: "Bo Chen", at: later(20) },
      wei: { person: "wei", name: "张伟", at: later(5) },
      october: { at: october },
      recent: { at: new Date(october.getTime() + 60 * 86_400_000) },
    },
    { text: "Retry three times" },
  );
  expect((await find("retry"))[0]).toBe("recent");
  expect((await find("What was Ada's retry idea?"))[0]).toBe("ada");
  expect((await find("张伟说的 retry"))[0]).toBe("wei");
  expect((await find("retry in October"))[0]).toBe("october");
  expect((await find("retry on 8 May 2023")).slice(0, 3)).toEqual(["bo", "ada", "wei"]);
  expect(await find("What did Bo say on 8 May 2023?")).toEqual(["bo", "answer"]);
  for (const person of ["ada", "Ada Okafor", "okafor"]) expect(await find("retry", { person })).toEqual(["ada"]);
  expect(await find("retry", { since: later(10), before: later(20) })).toEqual(["ada"]);
  expect(await find("", { before: later(20), limit: 3 })).toEqual(["ada", "wei", "answer"]);
  expect(await find("", { person: "bo" })).toEqual(["bo", "answer"]);
});

test("an old message is found behind more matches than a search reads, and behind any number of hidden ones", async () => {
  const { add, find } = await openIndex();
  const many = (prefix) =>
    Object.fromEntries(
      Array.from({ length: 700 }, (_, n) => [`${prefix}${n}`, { text: "deploy", at: later(3e6 + n * 60) }]),
    );
  await add({
    old: "deploy walrus",
    rival: { text: "walrus tusk", at: later(9e6) },
    dated: { text: "deploy", at: later(-9e6) },
  });
  await add(many("team"));
  await add(many("private"), { audience: "room:private", at: later(8e6) });
  // The more terms a query has, the fewer postings of each are read.
  const padding = Array.from({ length: 40 }, (_, n) => `${1000 + n}`).join(" ");
  expect((await find(`deploy walrus ${padding}`))[0]).toBe("old");
  expect((await find(`deploy in January 2023 ${padding}`))[0]).toBe("dated");
  await add({ open: "deploy" }, { audience: "public" });
  expect(await find(`deploy ${padding}`, { reader: "public" })).toEqual(["open"]);
});

test("a reader finds all that they may read, and nothing of or through any other document", async () => {
  const { add, find, remove, dump } = await openIndex();
  const audiences = ["public", "team", "room:a", "room:b", "person:ada", "person:owner"];
  const document = fc.record({
    audience: fc.constantFrom(...audiences),
    person: fc.constantFrom(null, "ada", "bo", "owner"),
    isOnApi: fc.boolean(),
    conversation: fc.constantFrom(null, "room"),
  });
  const property = fc.asyncProperty(fc.array(document, { minLength: 6, maxLength: 10 }), async (documents) => {
    const all = documents.map((each, n) => ({ ...each, id: `d${n}`, text: `common ${100 + n}` }));
    // What an earlier run left is replaced, which moves it to other audiences.
    await add(Object.fromEntries(all.map((each) => [each.id, each])));
    await remove(...[6, 7, 8, 9].filter((n) => n >= all.length).map((n) => `d${n}`));
    for (const reader of [...audiences, OWNER_BY_API]) {
      const { true: open = [], false: hidden = [] } = Object.groupBy(all, ({ audience, person, isOnApi }) =>
        mayRead(reader, audience, { person: { id: person }, address: { channel: isOnApi ? "api" : "slack" } }),
      );
      for (const words of ["common", ""])
        expect((await find(words, { reader })).sort()).toEqual(open.map(({ id }) => id));
      const secrets = hidden.map(({ text }) => text.split(" ")[1]);
      expect(await find(`nothing ${secrets.join(" ")}`, { reader })).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 8 });

  await remove(...Array.from({ length: 10 }, (_, n) => `d${n}`));
  expect(await dump()).toBe("");
});

/** An embedding model that knows two subjects. */
async function serveEmbeddings() {
  const server = { inputs: [], status: 200, onRequest: async () => {}, url: "" };
  const subjects = [/cat|kitten/, /invoice|bill/];
  const served = await serveOnLoopback(async (request) => {
    const { input } = await request.json();
    server.inputs.push(...input);
    await server.onRequest();
    const status = input.includes("poison") ? 400 : server.status;
    const data = input.map((text) => {
      const known = subjects.map((subject) => Number(subject.test(text)));
      return { embedding: [...known, Number(!known.includes(1))].flatMap((value) => Array(8).fill(value)) };
    });
    return Response.json(status === 200 ? { data, usage: { prompt_tokens: 7 } } : { error: { message: "No" } }, {
      status,
    });
  });
  onTestFinished(served.stop);
  return Object.assign(server, { url: served.url });
}

test("embeddings find by meaning, are counted and capped, survive a failing model and leave nothing behind", async () => {
  const { store, run, texts, add, find, remove, dump } = await openIndex();
  const server = await serveEmbeddings();
  const open = async (embedding, caps = {}) => {
    const file = configFileOf(JSON.stringify({ models: { embedding }, providers: { own: { url: server.url } } }));
    const budget = { ...file.config.budget, timezone: "UTC", ...caps };
    const embeddings = await Embeddings.open({ store, file, env: {}, budget, textsOf: async () => new Map(texts) });
    embeddings.workOffBacklog();
    onTestFinished(() => embeddings.stop());
    return embeddings;
  };
  const rowsOf = (table) => run(({ db }) => db.selectFrom(table).selectAll().execute());
  const caughtUp = () => until("the backlog to empty", async () => (await rowsOf("searchBacklog")).length === 0);

  keepSecret("Hunter2-Swordfish-Key");
  await add({
    pet: { text: "Our kitten sleeps", at: later(300) },
    money: "The invoice is late, Hunter2-Swordfish-Key",
    bad: { text: "poison", at: later(-1) },
  });
  await add(
    { private: { text: "A secret kitten", at: later(200), person: "ada", name: "Okafor" } },
    { audience: "room:private" },
  );
  let embeddings = await open("own/small");
  const byMeaning = async (words) => {
    await embeddings.prepare(words);
    return find(words, { vector: embeddings.vectorOf(words) });
  };
  await caughtUp();
  expect(server.inputs.slice(0, 2)).toEqual(["Our kitten sleeps", "A secret kitten"]);
  expect(`${server.inputs} ${await dump()}`).not.toMatch(/swordfish/i);
  expect(await find("cat")).toEqual([]);
  expect(await byMeaning("cat")).toEqual(["pet"]);
  expect(await byMeaning("late cat")).toEqual(expect.arrayContaining(["pet", "money"]));
  expect(embeddings.problem()).toBeUndefined();
  expect(await rowsOf("modelCalls")).toContainEqual(
    expect.objectContaining({ role: "embedding", model: "own/small", inputTokens: 7 }),
  );

  // Neither a restart nor indexing the same text again costs a call.
  await embeddings.stop();
  server.inputs.length = 0;
  embeddings = await open("own/small");
  await add({ pet: "Our kitten sleeps" });
  await caughtUp();
  expect(server.inputs).toEqual([]);

  // A text that changes while the model is at work does not get the old text's vector.
  server.onRequest = async () => {
    server.onRequest = async () => {};
    await add({ pet: "The bill came" });
  };
  await add({ pet: "Another kitten" });
  await caughtUp();
  expect(await byMeaning("cat")).toEqual([]);

  server.status = 503;
  await add({ pet: "The kitten is back" });
  await until("the outage to show", () => embeddings.problem()?.includes("HTTP 503"));
  expect(await byMeaning("kitten")).toEqual(["pet"]);
  server.status = 200;
  await caughtUp();
  expect([await byMeaning("cat"), embeddings.problem()]).toEqual([["pet"], undefined]);

  await remove("private");
  expect(await dump()).not.toMatch(/okafor|private|ada/);
  expect(await rowsOf("searchVectors")).toHaveLength(2);

  await embeddings.stop();
  server.inputs.length = 0;
  embeddings = await open("own/large", { dayTokens: 10 });
  await until("the cap to show", () => embeddings.problem()?.includes("spending cap"));
  expect([server.inputs, await rowsOf("searchVectors")]).toEqual([[], []]);

  await embeddings.stop();
  embeddings = await open("local/some/model");
  await until("the missing package to show", () => embeddings.problem()?.includes("@huggingface/transformers"));
  await expect(open("nobody/model")).rejects.toThrow("models.embedding");
});

test("the planner's samples, which outlast their rows, are of ids and categories and never of anybody's words", async () => {
  const { run } = await openIndex();
  const { rows } = await run(({ db }) =>
    sql`select distinct attname::text as name from pg_attribute join pg_class on oid = attrelid
      where relnamespace = 'drover'::regnamespace and relkind = 'r' and attstattarget is distinct from 0
        and atttypid = any('{text, jsonb, bytea, varbit}'::regtype[]) order by 1`.execute(db),
  );
  expect(rows.map(({ name }) => name).join(" ")).toMatchInlineSnapshot(
    `"agent audience cause channel conversation day digest event group host id intent joins key kind meeting model node notice part_of passes_on person plan post reply_to repo role room scope source state superseded_by thread topic urgency verdict waiting_on work"`,
  );
});
