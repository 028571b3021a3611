import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fetchPage } from "../../src/channels/web/pages.ts";
import { isInForce, recordsTouchedBy } from "../../src/core/records.ts";
import { guardedAmong } from "../../src/features/governance/guard.ts";
import { DROVER_TOPICS } from "../../src/features/lessons/drover-topics.ts";
import { afterLesson, afterSkip } from "../../src/features/lessons/spacing.ts";
import { survivingProposal } from "../../src/features/pipelines/endings.ts";
import { readRecord } from "../../src/hosts/git/records.ts";
import { serveOnLoopback } from "../support/gate.ts";

const DATA = process.env.DROVER_TEST_DATA;

const SAMPLES = {
  "govuk-aws/0001": ["Record architecture decisions", "accepted"],
  "govuk-aws/0002": ["Hosting Platforms", "accepted"],
  "govuk-aws/0003": ["Networking Outline", "partly superseded"],
  "govuk-aws/0004": ["DNS definitions for hosts and services", "superseded"],
  "govuk-aws/0015": ["DNS infrastructure", "accepted"],
  "govuk-aws/0016": ["internal DNS zones", "accepted"],
  "govuk-aws/0018": ["Use RDS instead of provisioned EC2 databases", "accepted"],
  "govuk-aws/0019": ["Centralise MySQL Databases", "accepted"],
  "govuk-aws/0022": ["Remove the Elasticsearch proxy", "accepted"],
  "govuk-aws/0025": ["Use Elasticache for Redis", "accepted"],
  "govuk-aws/0033": ["Networking Outline", "pending"],
  "govuk-aws/0038": ["Mongo Replacement by DocumentDB", "approved"],
  "madr/0000": ["Use Markdown Architectural Decision Records", null],
  "madr/0001": ["Dual License the Work", null],
  "madr/0002": ["Do Not Use Numbers in Headings", null],
  "madr/0003": ["Write Own MADR Tooling", "on hold"],
  "madr/0005": ["Use Dashes in Filenames", null],
  "madr/0008": ["Add Status Field", null],
  "madr/0009": ["Support Links To Other ADRs Inside an ADR", null],
  "madr/0010": ["Support Categories", null],
  "madr/0013": ["Use YAML front matter for metadata", null],
  "madr/0016": ["Outcome before Detailed Pros and Cons", null],
};

test.skipIf(!DATA)("real records are read with their own title and status, however they were saved", () => {
  for (const save of [(text) => text, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
    const read = globSync("*/*.md", { cwd: join(DATA, "adr") }).map((path) => {
      const { title, status } = readRecord(path, save(readFileSync(join(DATA, "adr", path), "utf8")));
      return [/^[^/]+\/\d+/.exec(path)[0], [title, status]];
    });
    expect(Object.fromEntries(read)).toEqual(SAMPLES);
  }
});

test.each([
  ["# ADR-007: Use queues\n\n* Status: **Accepted** on 2024-01-02\n* Date: today", "accepted", true],
  ["Use queues\n===\n\n| Status | Rejected |\n|---|---|", "rejected", false],
  ["---\ntitle: Use queues\nStatus: superseded by ADR-9\n---\nText", "superseded", false],
  ["# Use queues\n\n## 状态\n\n已接受", "已接受", true],
  ["# Use queues\n\n## Context\n\nStatus: broken, as the dashboard says", null, true],
])("%j has the status %s", (text, status, isGuarded) => {
  const record = readRecord("adr/7.md", text);
  expect([record.title, record.status, isInForce(record)]).toEqual(["Use queues", status, isGuarded]);
});

test("an order touches a record by its number, its file or most of its title", () => {
  const records = [{ path: "adr/0025-cache.md", title: "Use Elasticache for Redis" }];
  const touches = (order) => recordsTouchedBy(order, records).length > 0;
  expect(
    ["see ADR-25", "per 0025-cache.md", "run Redis ourselves", "use tabs for indenting", "ADR 2"].map(touches),
  ).toEqual([true, true, true, false, false]);
});

test("a protected pattern covers hidden files and folders, and no mere namesake", () => {
  const changed = ["billing/.env", "billing-old/a", "db/.x/1.sql", "LICENSE", "docs/LICENSE"];
  expect(guardedAmong(changed, [], ["/billing/", "db/**/*.sql", "/LICENSE"])).toEqual(
    ["billing/.env", "db/.x/1.sql", "LICENSE"].map((path) => `the protected path ${path}`),
  );
});

test.each([
  [["*.sql"], "db/old/1.sql", true],
  [["billing/"], "src/billing/a.ts", true],
  [["*.env"], "app/.env", true],
  [["app/[id]/"], "app/[id]/page.ts", true],
  [["db\\old\\"], "db/old/1.sql", true],
  [["./*.sql"], "db/1.sql", false],
  [["db/*.sql"], "src/db/1.sql", false],
  [["*.sql", "!seed.sql"], "db/seed.sql", false],
  [["billing/", "!billing/README.md"], "billing/README.md", false],
  [["billing/", "!billing/README.md"], "billing/a.ts", true],
  [["billing/"], "billing", true],
  [["./billing"], "billing/a.ts", true],
  [["app/[id]/*.ts"], "app/[id]/page.ts", true],
  [["v[12]/"], "v2/a.ts", true],
  [["*.{sql,prisma}"], "db/schema.prisma", true],
  [["{{name}}/"], "{{name}}/a.ts", true],
  [["*.@(sql|prisma)"], "db/1.sql", true],
  [["app/(shop)/"], "app/(shop)/page.ts", true],
  [["app/(shop)/"], "app/blog/page.ts", false],
  [["#notes"], "#notes", true],
  [["/"], "a.ts", true],
])("as in .gitignore, %j protects %s: %s", (patterns, file, isProtected) => {
  expect(guardedAmong([file], [], patterns).length > 0).toBe(isProtected);
});

test("only a proposal whose latest review has passed is an amendment", () => {
  const after = (...endings) =>
    survivingProposal({
      endings: endings.map((ending) => ({
        role: ending.replace("!", ""),
        passed: !ending.endsWith("!"),
        text: ending,
      })),
    });
  expect([
    after("architect", "critic", "developer"),
    after("architect", "critic!"),
    after("architect", "critic", "architect"),
    after("critic"),
  ]).toEqual(["architect", undefined, undefined, undefined]);
});

test("skips, wrong answers and overconfidence bring a topic back sooner, and success spaces it out", () => {
  const now = new Date(0);
  const due = (score, rating) => +afterLesson(null, score, rating, now).dueAt;
  expect([
    due(1, 1) < due(2, 3),
    due(2, 5) < due(2, 3),
    due(2, 3) < due(3, 3),
    afterSkip(2, now) < afterSkip(0, now),
  ]).toEqual([true, true, true, true]);
  const first = afterLesson(null, 3, 3, now);
  expect(afterLesson(JSON.parse(JSON.stringify(first.card)), 3, 3, first.dueAt).dueAt - first.dueAt).toBeGreaterThan(
    first.dueAt - now,
  );
});

test("the lessons on Drover cite pages that exist", () => {
  const cited = DROVER_TOPICS.flatMap(({ course }) => course.questions.flatMap(({ cites }) => cites));
  expect(cited.filter((path) => existsSync(join(import.meta.dirname, "../..", path)))).toHaveLength(6);
});

test("a page is read as text with its links, and a redirect to a file is refused", async () => {
  const server = await serveOnLoopback(({ url }) => {
    if (url.endsWith("/page"))
      return new Response('<p>Caf&eacute;</p><a href="next#top">On</a>', { headers: { "content-type": "text/html" } });
    return Response.redirect(url.endsWith("/moved") ? `${server.url}/page` : "file:///nowhere");
  });
  onTestFinished(server.stop);
  const visit = { sources: [`${server.url}/`], beforeLeaving: async () => {} };
  expect(await fetchPage(`${server.url}/moved`, visit)).toMatch(
    new RegExp(`^Café.*Its links:\n${server.url}/next$`, "s"),
  );
  await expect(fetchPage(`${server.url}/file`, visit)).rejects.toThrow("Only plain http");
  await expect(fetchPage(`${server.url.replace("127.0.0.1", "localhost")}/page`, visit)).rejects.toThrow("private IP");
});
