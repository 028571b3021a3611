// Rows that last only a moment, so that no story can leave them behind. They are written as the release writes them.
import { expect, inject, test } from "vitest";
import { openStore } from "../../src/store/store.ts";
import { createDatabase, query } from "../support/postgres.ts";

const literal = (value) => `$json$${JSON.stringify(value)}$json$`;

/** Resolves to a function that queries the database, which has been migrated with these rows in it. */
async function migrated(tables) {
  const url = await createDatabase(inject("backend").server);
  await (await openStore({ url }, { upTo: "0001-schema" })).close();
  for (const [table, rows] of Object.entries(tables))
    for (const row of rows) {
      const columns = Object.keys(row).map((column) => `"${column}"`);
      await query(
        url,
        `insert into drover.${table} (${columns}) select ${columns} from json_populate_record(null::drover.${table}, ${literal(row)})`,
      );
    }
  await (await openStore({ url })).close();
  return (sql) => query(url, sql);
}

const work = (id, number, fields) => ({
  ...{ id, number, title: id, brief: "", intent: "execute", host: "node", worker: "agt_1", cause: "evt_1", lead: id },
  ...{ origin: {}, start: {}, audience: "team", state: "running", prepared: true, repairs: 0 },
  ...{ tainted: false, go: false, urgent: false, is_public: false },
  ...{ allowed_hosts: [], troubles: [], lessons: [], records: [], changed: [], overlaps_with: [] },
  ...fields,
});
const agent = (id) => ({
  id,
  role: "worker",
  depth: 0,
  audience: "team",
  epoch: 0,
  calls: [],
  due: false,
  steps: 0,
  warned: false,
});
const entry = (id, agent, body) => ({ id, agent, audience: "team", checkpoint: false, body });
const result = (tool, ok, text) => ({ kind: "result", call: "call_1", tool, ok, text });
const submission = (commit) => ({ commit, files: ["a"], stat: "", diff: `+${commit}`, checks: [] });

test("results, a lesson's look-up, a guess's draft and approvals get their new shapes", async () => {
  const course = { overview: "Hi", questions: [{ cites: ["a", "b"] }, { cites: ["c"] }] };
  const draft = { deed: { kind: "email" }, what: "send it", words: "Dear all" };
  const select = await migrated({
    work: [
      work("wrk_lesson", 1, { pipeline: { name: "lesson" } }),
      work("wrk_guess", 2, { guess: { deed: draft, outcome: null, surfacedAt: null } }),
      work("wrk_seen", 3, { go: true, approved_commit: "c1", submission: submission("c1") }),
      work("wrk_unseen", 4, {
        go: true,
        approved_commit: "c1",
        submission: submission("c2"),
        delivered: { commit: "c1" },
        delivered_submission: submission("c1"),
      }),
    ],
    agents: [agent("agt_1"), agent("agt_2")],
    jobs: [{ id: "job_1", work: "wrk_lesson", task: { kind: "cite", course }, state: "queued", output: "" }],
    entries: [
      entry("ent_1", "agt_1", result("report", false, "Skipped, not run: a message came.")),
      entry("ent_2", "agt_1", result("bash", true, "Skipped, not run: 3 tests")),
      entry("ent_3", "agt_1", result("coding_agent", true, "It goes on, having called edit: a.txt")),
      entry("ent_4", "agt_1", result("coding_agent", true, "It has ended its turn, and says:\nFixed.")),
      entry("ent_5", "agt_2", result("coding_agent", true, "It has ended its turn with nothing changed, and says:\n")),
    ],
  });

  expect((await select("select body from drover.entries order by seq")).map(({ body }) => body)).toEqual([
    { ...result("report", false, "Skipped, not run: a message came."), isSkipped: true },
    result("bash", true, "Skipped, not run: 3 tests"),
    { ...result("coding_agent", true, "It goes on, having called edit: a.txt"), found: "agent-edited" },
    { ...result("coding_agent", true, "Fixed."), found: "turn-ended" },
    { ...result("coding_agent", true, "It said nothing."), found: "turn-ended-unchanged" },
  ]);
  expect(await select("select task from drover.jobs")).toEqual([
    { task: { kind: "hash-files", paths: ["a", "b", "c"], note: course } },
  ]);
  expect(await select("select guess -> 'action' as held from drover.guesses")).toEqual([
    { held: { action: { kind: "email" }, what: "send it", words: "Dear all" } },
  ]);
  const [seen, delivered, unseen] = await select("select id, commit from drover.revisions order by work, seq");
  expect(
    await select("select status, approvals, delivered from drover.changes where approvals <> '{}' order by work"),
  ).toEqual([
    { status: { name: "checked", revision: seen }, approvals: { task: seen, commit: seen }, delivered: null },
    {
      status: { name: "checked", revision: unseen },
      approvals: { task: "in advance", commit: delivered },
      delivered: { commit: "c1", revision: delivered.id },
    },
  ]);
});
