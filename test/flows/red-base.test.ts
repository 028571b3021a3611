import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { Repo } from "../support/repo.ts";
import { bash, done, write } from "../support/scripted-model.ts";

let drover;
const testFile = (name, passes) => `require("node:test")("${name}", () => require("node:assert").ok(${passes}));\n`;
shareDrover({ files: { "old.test.js": testFile("an old fault", false) }, repo: { check: "node --test" } }, (shared) => {
  drover = shared;
});

test("a failure that the base commit has too does not block, is shown with both outputs, and is never called a pass", async () => {
  const work = await drover.ask("Unrelated", [write("new.test.js", testFile("handles errors", true)), done()]);
  await drover.reaches(work, "go");
  expect(drover.model.requestsOf("Unrelated")[0].text).toContain("It already fails on the base commit");
  expect((await drover.converse("go all")).text).toContain("No change of yours");
  await drover.decide(work, "go", /FAILS, as it already does on the base commit/);

  const { text } = await drover.resultOf(work);
  expect(text).toMatch(/Branch `drover\/unrelated-.*FAILS.*With the change.*On the base commit:/s);
  expect(text).not.toContain("passed");
  expect((await drover.cli(["show", work.id])).stdout).toMatch(
    /fails with the change:.*an old fault.*And on the base commit:.*an old fault/s,
  );
});

test("a new failure beside the old one is refused and named, and no go in advance covers the old one", async () => {
  const steps = [
    write("new.test.js", testFile("a new fault", false)),
    done(),
    bash("git rm -q new.test.js; touch a.txt"),
    done(),
  ];
  const work = await drover.reaches(await drover.ask("Breaks more", steps, { go: true }), "go");
  expect([work.branch, (await drover.get(`/work/${work.id}`)).evidence.risk]).toEqual([undefined, "sensitive"]);
  const [, named] = drover.model
    .resultsOf("Breaks more")[1]
    .split("It fails on the base commit too, but not with these:");
  expect(named).toContain("a new fault");
});

test.runIf(process.env.ALL_TESTS)(
  "a Worker that changed nothing is asked once whether the old failure was its task",
  async () => {
    const work = await drover.ask(
      "Fix the old fault",
      [done(), write("old.test.js", testFile("an old fault", true)), done()],
      { go: true },
    );
    expect(await drover.checksOf(work)).toEqual([{ by: "repository", command: "node --test", failsOnBase: false }]);
    expect(drover.model.resultsOf("Fix the old fault")[0]).toContain("You have changed nothing");
  },
);

test.each([
  ["a chain", "test:\n\t@printf '1..1\\nnot ok 1 - old\\n'; false\n\ttest ! -e a.txt\n", "chain"],
  ["no report of its tests", "test:\n\t@echo FAIL: old; false\n", "no-report"],
])("an old failure in a check with %s takes a go on the commit", async (_, Makefile, doubt) => {
  const repo = new Repo(join(drover.folder, doubt), { Makefile });
  await drover.converse(`add repository ${repo.path}`);
  const work = await drover.ask(`Hidden, ${doubt}`, [write("a.txt"), done()], { go: true, repo: doubt });
  await drover.reaches(work, "go");
  expect((await drover.get(`/work/${work.id}`)).checks).toMatchObject([{ doubt }]);
  expect(repo.branches()).toEqual([]);
});

test.runIf(process.env.ALL_TESTS)(
  "a test that failed by chance on the base is no excuse for breaking it, and a flaky one is named and remembered",
  async () => {
    // The first run is on the base commit, at first use.
    const moods = ["bad", "good", "good", "good", "bad", "good"];
    const server = createServer((_, response) => response.end(moods.shift())).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const host = `127.0.0.1:${server.address().port}`;
    const check = `echo 1..1; [ $(curl -s http://${host}) = good -a ! -e broken ] && echo ok moody || { echo not ok moody; false; }`;
    const own = await startDrover({ repo: { hosts: [host], check } });
    const work = await own.ask("Unlucky", [write("broken"), done(), bash("mv broken a"), done()], { go: true });
    await own.reaches(work, "done");
    expect(own.model.resultsOf("Unlucky")[1]).toContain("The repository's check failed");
    expect((await own.get(`/work/${work.id}`)).checks).toMatchObject([{ flaky: ["moody"] }]);
    await own.ask("Next", []);
    await own.model.hears("Next", "known to fail by chance: moody");
  },
);
