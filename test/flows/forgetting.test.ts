import { expect, test } from "vitest";
import { readFiles } from "../../src/app.ts";
import { tableWords } from "../../src/context/words.ts";
import { homeOf } from "../../src/core/home.ts";
import { layoutOf } from "../../src/intake/forgetting/catalogue.ts";
import { forgetEvent } from "../../src/intake/forgetting/forget.ts";
import { shareDrover } from "../support/fixtures.ts";
import { dumpOf, tablesIn } from "../support/forgetting.ts";
import { bash, call, obedientRouter, report, say } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";
import { PEOPLE, signIn } from "../support/team.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { until } from "../support/until.ts";

let drover;
shareDrover({ config: { people: PEOPLE } }, (shared) => {
  drover = shared;
});

async function whereIs(marker) {
  let found;
  await drover.whileDown(async (db) => {
    found = await dumpOf(db, marker);
  });
  return found;
}

async function remembers(text, speak) {
  await drover.settles();
  drover.model.router = ({ items: [item] }) => (item ? call("remember", { cause: item.id, text }) : say("Kept."));
  await drover.answerTo(await speak());
  drover.model.router = obedientRouter;
  return (await drover.get("/memories")).find((memory) => memory.text === text);
}

test("every table, a feature's too, says what it holds of people's words", async () => {
  const store = await emptyStore();
  store.registry.register(readFiles(homeOf({ DROVER_HOME: temporaryFolder() }), {}).additions);
  const declared = tableWords.in(store);
  await store.transact("work", async (tx) => {
    const tables = (await tablesIn(tx.db)).map((name) => name.replace(/_(.)/g, (_, next) => next.toUpperCase()));
    expect(declared.map(({ table }) => table).sort(), "Declare a new table with `wordsIn`").toEqual(tables.sort());
    for (const { table, columns, goesWith } of declared) {
      const layout = await layoutOf(tx, table);
      expect(layout.columns).toEqual(expect.arrayContaining(Object.keys(columns)));
      if (goesWith) expect(layout.key, `Forgetting goes through ${table} by its primary key`).not.toEqual([]);
      for (const column of layout.key) expect(columns[column], `${table}.${column} is a key`).not.toBe("words");
    }
  });
});

test("a marker that came in by every route is in no table once it is forgotten, even over a crash", async () => {
  const line = (route) => `the ${route} is called ZEBRAMARK`;
  const ops = await signIn(drover, "ops");

  // A memory that is corrected twice.
  const first = await remembers(line("first wording"), () => drover.say(`remember that ${line("first wording")}`));
  const second = await drover.api("POST", `/memories/${first.id}`, { text: line("second wording") });
  const third = await drover.api("POST", `/memories/${second.body.id}`, { text: "It has no name." });

  // Somebody else's memory that ops corrects.
  const shared = await remembers("Deploys are on Mondays.", () => drover.post("dev", "note it", { mention: true }));
  await ops("POST", `/memories/${shared.id}`, { text: line("correction") });

  // Talk that the owner makes a request of, and that the Watchdog reads and retells.
  const talk = await drover.post("ops", `ZEBRAMARK?\n${line("overruled request")}`);
  await drover.judged(talk);
  await drover.api("POST", `/events/${talk}/verdict`, { verdict: "request" });
  await drover.model.hears("router", "overruled request");
  drover.model.watchdog = ({ results }) =>
    results.length ? say("They said ZEBRAMARK.") : call("recall", { id: talk });
  await drover.api("POST", "/watchdog", { text: `what of "${line("overruled request")}"?` });
  await until("its answer", async () => (await drover.get("/watchdog")).consultations[0].answer);

  // A request whose Worker prints it, writes it, shows it and reports it.
  const said = line("staging key");
  drover.model.router = (request) =>
    request.items[0]?.id.startsWith("evt_") && request.items[0].text.includes(said)
      ? call("start_work", { cause: request.items[0].id, title: "Copy", brief: said, intent: "think" })
      : obedientRouter(request);
  drover.model.script("Copy", [
    bash(`echo ${said} | tee ~/note.txt key.txt`),
    call("show", { path: "key.txt", caption: said }),
    bash("rm key.txt"),
    report("answer", said, { lessons: [{ text: said }] }),
  ]);
  const request = await drover.post("dev", said, { mention: true });
  const copy = await drover.workTitled("Copy");
  await drover.resultOf(copy);
  await drover.settles();
  drover.model.router = obedientRouter;

  // Private work, with a question and its answer.
  drover.model.script("ZEBRAMARK plan", [
    bash("echo ZEBRAMARK > plan.txt; cat plan.txt"),
    call("show", { path: "plan.txt", caption: "ZEBRAMARK" }),
    report("question", "ZEBRAMARK?", { options: ["ZEBRAMARK", "no"] }),
  ]);
  await drover.post("ops", "start: ZEBRAMARK plan", { private: true });
  const plan = await drover.reaches(await drover.workTitled("ZEBRAMARK plan"), "question");
  await drover.settles();
  expect([drover.hasWorkspace(copy), drover.hasWorkspace(plan)]).toEqual([true, true]);

  // It is begun, and the server ends before a single copy has been looked for.
  await drover.whileDown(async (db, tx) => {
    expect(Object.keys(await dumpOf(db, "ZEBRAMARK"))).toEqual(
      expect.arrayContaining(["consultations", "decisions", "downloads", "entries", "jobs", "memories", "reports"]),
    );
    await forgetEvent(tx, await db.selectFrom("events").selectAll().where("id", "=", request).executeTakeFirst());
  });
  await drover.answerTo(await drover.post("dev", "what was it?", { mention: true }));
  expect(drover.model.requestsOf("router").at(-1).text).not.toContain(said);

  expect((await drover.cli(["forget", third.body.id])).stdout).toContain("It is forgotten.");
  expect(JSON.stringify(await drover.get("/memories"))).not.toContain("wording");
  const { ops: _, ...others } = PEOPLE;
  drover.configure({ people: others });
  await drover.restart();
  expect((await drover.cli(["forget", "ops", "--yes"])).stdout).toContain("Forgot 2 messages, and 1 from memory.");
  expect([drover.hasWorkspace(copy), drover.hasWorkspace(plan)]).toEqual([false, false]);
  expect(await whereIs("ZEBRAMARK")).toEqual({});
  expect((await drover.converse("still there?")).text).toBe("Heard: still there?");
});
