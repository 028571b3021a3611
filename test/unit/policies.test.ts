import { APICallError } from "ai";
import { describe, expect, test } from "vitest";
import { clearance } from "../../src/changes/clearance.ts";
import { delivery } from "../../src/changes/go.ts";
import { isCoveredByGoRule } from "../../src/changes/go-rules.ts";
import { describeWork } from "../../src/core/api/describe.ts";
import { mayAct, mayDecide, readableBy } from "../../src/core/authority.ts";
import { lentAs, pathOnDevice } from "../../src/core/hosts.ts";
import { branchNameOf } from "../../src/core/work.ts";
import { bind } from "../../src/intake/commands/binding.ts";
import { parseCommand } from "../../src/intake/commands/parse.ts";
import { classifyFault } from "../../src/model/faults.ts";
import { countWords, preview } from "../../src/notices/density.ts";
import { choosePrivately } from "../../src/notices/whereabouts.ts";
import { hostAccess } from "../../src/permissions/network.ts";
import { describeOnBoard } from "../../src/roles/router/board.ts";

describe("authority", () => {
  const cause = (trust, more) => ({ kind: "event", origin: { person: { trust } }, tainted: false, ...more });
  const ACTS = ["reply", "start", "steer", "stop", "configure"];

  test.each([
    ["the owner's message", cause("owner"), ACTS],
    ["a member's message", cause("member"), ["reply", "start", "steer", "stop"]],
    ["a source", cause("source"), []],
    ["an outsider", cause("outsider"), []],
    ["tainted text", cause("owner", { tainted: true }), ["reply", "start"]],
    ["a report on that work", cause("owner", { kind: "report", work: "wrk_a" }), ["reply", "start", "steer", "stop"]],
    ["a report on other work", cause("owner", { kind: "report", work: "wrk_b" }), ["reply", "start"]],
  ])("%s allows only its own acts", (_, cited, allowed) => {
    expect(ACTS.filter((kind) => mayAct(cited, { kind, work: "wrk_a" }).allowed)).toEqual(allowed);
  });

  test("a wider audience reads nothing of a narrower one, and one person nothing of another's", () => {
    expect(readableBy("public")).toEqual(["public"]);
    expect(new Set(readableBy("team"))).toEqual(new Set(["public", "team"]));
    expect(readableBy("person:a")).toEqual(["public", "team", "person:a", "room:relay:a"]);
    expect(readableBy("room:relay:a")).toEqual(["public", "team", "room:relay:a"]);
  });

  test("a decision is its person's or the owner's", () => {
    const people = [
      ["owner", "owner"],
      ["a", "member"],
      ["b", "member"],
      ["a", "outsider"],
    ];
    expect(people.map(([id, trust]) => mayDecide({ id, trust }, { person: "a" }))).toEqual([true, true, false, false]);
  });
});

describe("the go", () => {
  test.each([
    [{ go: false }, "src/a.ts", "needs-go"],
    [{ go: true }, "src/a.ts", "deliver"],
    [{ go: true }, "docs/.github/workflows/x.yml", "deliver"],
    [{ go: true }, ".GitHub/Workflows/ci.yml", "needs-go-on-commit"],
    [{ go: true }, ".gitlab-ci.yml", "needs-go-on-commit"],
    [{ go: true }, ".husky/pre-push", "needs-go-on-commit"],
    [{ go: true, tainted: true }, "src/a.ts", "needs-go-on-commit"],
    [{ go: true, tainted: true, approvedCommit: "older" }, "src/a.ts", "needs-go-on-commit"],
    [{ go: true, tainted: true, approvedCommit: "this" }, ".gitlab-ci.yml", "deliver"],
  ])("%j changing %s: %s", ({ go, tainted, approvedCommit }, file, verdict) => {
    const approvals = { task: go ? "in advance" : undefined, commit: approvedCommit && { commit: approvedCommit } };
    expect(clearance(approvals, { commit: "this", files: [file], checks: [], findings: [] }, tainted).verdict).toBe(
      verdict,
    );
  });

  test.each([
    [undefined, "deliver"],
    ["chain", "needs-go-on-commit"],
    ["cut-short", "needs-go-on-commit"],
  ])("with a go, and a check that fails on the base commit too and is in doubt as %s: %s", (doubt, verdict) => {
    const checks = [{ command: "npm test", output: "1 failed", baseOutput: "1 failed", doubt }];
    expect(clearance({ task: { commit: "this" } }, { commit: "this", files: [], checks, findings: [] }).verdict).toBe(
      verdict,
    );
  });

  test("a standing rule covers only untainted work that a person asked for in its repository", () => {
    const work = { repo: { path: "/a" }, tainted: false, cause: "evt_1", origin: { event: "evt_1" } };
    const variants = [{}, { tainted: true }, { cause: "rpt_1" }, { repo: { path: "/b" } }];
    expect(
      variants.map((change) => isCoveredByGoRule({ ...work, ...change }, [{ kind: "go", repo: "/a", details: {} }])),
    ).toEqual([true, false, false, false]);
    expect(isCoveredByGoRule(work, [{ kind: "host", repo: "/a", details: { host: "example.com:443" } }])).toBe(false);
  });
});

describe("commands", () => {
  test.each([
    [" Go! ", { kind: "answer", choice: "go", which: "only" }],
    ["ok 3, #4 and 5", { choice: "go", which: { numbers: [3, 4, 5] } }],
    ["ｇｏ　３", { choice: "go", which: { numbers: [3] } }],
    ["好的。", { choice: "go" }],
    [
      "go all, except #7 and 9–11",
      {
        which: {
          ranges: [[0, Infinity]],
          except: [
            [7, 7],
            [9, 11],
          ],
        },
      },
    ],
    ["go 3 9 - 5", { which: { numbers: [3], ranges: [[5, 9]] } }],
    ["Take back the go for #3", { kind: "hold", targets: ["3"] }],
    ["draft 3", { kind: "draft", targets: ["3"] }],
    ["no 2", { choice: "no", which: { numbers: [2] } }],
    ["/stop everything", { kind: "stop", targets: "all" }],
    ["stop #3", { kind: "stop", targets: ["3"] }],
    ["status?", { kind: "status" }],
    ["Always go in shop", { kind: "always-go", repo: "shop" }],
  ])("%j is a command", (text, command) => {
    expect(parseCommand(text)).toMatchObject(command);
  });

  test.each([
    "stop using tabs",
    "go ahead and rename it",
    "go?",
    "lgtm but rename it",
    "sounds good?",
    "no, the other one",
    "ok so what now",
    "always go with the flow",
    "37",
    "go all except the last",
    "draft a reply",
    "ok thanks",
    "nice work",
  ])("%j is conversation", (text) => expect(parseCommand(text)).toBeUndefined());
});

describe("what a word answers", () => {
  const [first, second, theirs] = ["owner", "owner", "bo"].map((person, index) => ({
    id: `dec_${index + 1}`,
    number: index + 1,
    person,
    subject: { kind: "delivery" },
    text: "Deliver?",
  }));
  const kindOf = ({ subject }) => [delivery, hostAccess].find(({ name }) => name === subject.kind);
  const usual = {
    kindOf,
    sender: "owner",
    people: { bo: {} },
    here: [],
    ready: [first, second],
    justAsked: null,
    isAddressed: true,
  };
  const outcomeOf = (text, facts) => {
    const binding = bind(parseCommand(text), { ...usual, open: [first, second, theirs], ...facts });
    return binding.decisions?.map(({ number }) => number) ?? binding.text ?? binding.verdict;
  };

  test.each([
    ["go all", {}, [1, 2]],
    ["go all", { ready: [second] }, [2]],
    ["go all except 1", {}, [2]],
    ["go all except 7", {}, expect.stringContaining("no open decision 7")],
    ["go 2-9", {}, [2]],
    ["go 3 1-2 except 2", {}, [1, 3]],
    ["go 3", {}, [3]],
    ["Nice, ship it!", { here: [second], isAddressed: false, isReply: true }, [2]],
    ["Nice, ship it!", {}, "route"],
    ["go", { here: [theirs] }, [3]],
    ["go", { open: [first, theirs] }, [1]],
    ["go", { open: [theirs] }, expect.stringContaining("- 3 (bo's)")],
    ["ok", { open: [theirs] }, "route"],
    ["ok", { justAsked: second.id }, expect.stringMatching(/^Which one.*\n- 2: .*\n- 1: .*$/)],
    ["LGTM, ship it!", { open: [first] }, [1]],
    ["👍🏽", { here: [second] }, [2]],
    [":+1:", { open: [first], justAsked: first.id }, [1]],
    ["Sounds good.", { here: [first] }, [1]],
    ["sounds good", { open: [first] }, "route"],
    ["sounds good", { here: [theirs] }, "route"],
    ["sounds good", { here: [first], routerAsked: true }, "route"],
    ["lgtm", { here: [{ ...first, subject: { kind: "network" } }] }, "route"],
  ])("%j, case %#", (text, facts, outcome) => expect(outcomeOf(text, facts)).toEqual(outcome));

  test("go all says what it has left open, and whose that is", () => {
    expect(bind(parseCommand("go all"), { ...usual, open: [first, theirs] }).note).toContain("- 3 (bo's)");
  });
});

test.each([
  [undefined, undefined, "slack"],
  ["api", "api", "api"],
  [undefined, "api", "api"],
  [undefined, "slack", "slack"],
  [undefined, "github", "slack"],
  ["api", "slack", "slack"],
  ["api", "github", "api"],
  ["telegram", "slack", "telegram"],
])("who last wrote in private on %s, and at all on %s, is reached on %s", (inPrivate, anywhere, reached) => {
  const on = (channel) => channel && { channel };
  expect(choosePrivately(on(inPrivate), on(anywhere), [on("slack"), on("email")], false)?.channel ?? "api").toBe(
    reached,
  );
});

test("the board names a host that is away, and says why finished work is open again", () => {
  const work = {
    id: "wrk_a",
    number: 1,
    title: "One",
    state: "running",
    phase: { name: "working" },
    round: { kind: "repair" },
    change: { status: { name: "draft" }, approvals: {}, troubles: [] },
  };
  expect(describeOnBoard(work, false)).toContain("reopened for a repair");
  const pull = { number: 4, state: "open", head: "new" };
  const troubles = [
    { commit: "old", name: "conflict" },
    { commit: "new", name: "lint" },
  ];
  expect(describeOnBoard({ ...work, change: { ...work.change, pull, troubles } }, false)).toContain(
    "pull request 4 open, fails CI)",
  );
  expect(
    describeOnBoard({ ...work, change: { ...work.change, approvals: { task: "in advance" } }, waitingOn: "go" }, false),
  ).toContain("this commit needs one of its own");
  expect(describeOnBoard({ ...work, round: { kind: "comment" } }, false)).toContain("reopened by a comment");
  expect(describeOnBoard({ ...work, state: "done" }, false)).not.toContain("reopened");
  expect(describeOnBoard({ ...work, state: "waiting", waitingOn: "host", host: "laptop" }, false)).toContain(
    "laptop is away",
  );
});

test("work that is still being set up says so", () => {
  const work = { number: 1, title: "One", state: "running", isPreparing: true, spent: { usd: 0, tokens: 0 } };
  expect(describeWork(work)).toContain("preparing its workspace");
  const setupSince = new Date(Date.now() - 14 * 60_000).toISOString();
  expect(describeWork({ ...work, setupSince })).toMatch(/waiting for its repository's setup since 1\d minutes ago/);
});

describe("density", () => {
  test.each([
    ["It's fixed in src/cart/total.ts - see `parseConfig`.", 6],
    ["我们今天修复了问题。", 5],
    ["问题在 parseConfig 里", 4],
    ["x".repeat(6000), 100],
  ])("%.40s has %i words", (text, words) => {
    expect(countWords(text)).toBe(words);
  });

  test("a preview closes the code block that it cuts", () => {
    expect(preview(`\`\`\`\`diff\n${"+ ``` line\n".repeat(100)}\`\`\`\``)).toMatch(/…\n````$/);
  });
});

describe("a provider's faults", () => {
  const now = Date.parse("2027-01-01T00:00:00Z");
  const classify = (statusCode, message, responseHeaders) =>
    classifyFault(new APICallError({ statusCode, message, responseHeaders, url: "" }), now);

  test.each([
    [400, "prompt is too long: 250000 tokens > 200000 maximum", { kind: "window-full" }],
    [400, "Your input exceeds the context window of this model.", { kind: "window-full" }],
    [400, "The input token count (2000000) exceeds the maximum number of tokens allowed", { kind: "window-full" }],
    [400, "request (9000 tokens) exceeds the available context size (8192 tokens)", { kind: "window-full" }],
    [400, "Your credit balance is too low", { kind: "unavailable", remedy: expect.stringContaining("Add credit") }],
    [402, "Insufficient Balance", { kind: "unavailable", remedy: expect.stringContaining("Add credit") }],
    [529, "Overloaded", { kind: "unavailable", remedy: undefined }],
    [400, "Unknown parameter", { kind: "rejected" }],
  ])("%i %s", (status, message, fault) => {
    expect(classify(status, message)).toMatchObject(fault);
  });

  test.each([
    ["90", 90_000],
    ["Fri, 01 Jan 2027 00:02:00 GMT", 120_000],
    ["soon", undefined],
  ])("Retry-After: %s", (header, wait) => {
    expect(classify(429, "Slow down", { "retry-after": header }).retryAfterMs).toBe(wait);
  });
});

test.each([
  ["Fix the café's totals!", "drover/fix-the-cafe-s-totals-wxyz"],
  ["--force ../main.lock", "drover/force-main-lock-wxyz"],
  ["修复问题", "drover/work-wxyz"],
])("the branch for %j is %s", (title, branch) => {
  expect(branchNameOf({ id: "wrk_abcdefwxyz", title })).toBe(branch);
});

test.each([
  [pathOnDevice("laptop", "app"), ["site"], undefined],
  [pathOnDevice("laptop", "app", true), ["site"], "site"],
  [pathOnDevice("laptop", "app", true), ["site", "app"], "app"],
  [pathOnDevice("laptop", "~/code/site/"), ["site", "app"], "site"],
])("%s, of a device that lends %j, is %s", (path, names, expected) => {
  const lent = names.map((name) => ({ name, path: `/home/dev/code/${name}`, fromHome: `~/code/${name}` }));
  expect(lentAs(path, lent)?.name).toBe(expected);
});
