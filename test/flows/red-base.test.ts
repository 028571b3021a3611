import { join } from "node:path";
import { expect, test } from "vitest";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { Repo, writeFiles } from "../support/repo.ts";
import { bash, done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { serveFolder } from "../support/web-server.ts";

let drover;
const testFile = (name, passes) => `require("node:test")("${name}", () => require("node:assert").ok(${passes}));\n`;
shareDrover({ files: { "old.test.js": testFile("an old fault", false) }, repo: { check: "node --test" } }, (shared) => {
  drover = shared;
});

test("a failure that the base commit has too does not block, is shown with both outputs, and is never called a pass", async () => {
  const work = await drover.ask("Unrelated", [write("new.test.js", testFile("handles errors", true)), done()]);
  await drover.reaches(work, "go");
  expect(drover.model.requestsOf("Unrelated")[0].text).toContain("It already fails on the base commit");
  await drover.decide(work, "go", /FAILS, as it already does on the base commit/);

  const { text } = await drover.resultOf(work);
  expect(text).toMatch(/Branch `drover\/unrelated-.*FAILS.*With the change.*On the base commit:/s);
  expect(text).not.toContain("passed");
  expect((await drover.cli(["show", work.id])).stdout).toMatch(
    /fails with the change:.*an old fault.*And on the base commit:.*an old fault/s,
  );
});

test("a new failure beside the old one is refused, and named", async () => {
  const steps = [
    write("new.test.js", testFile("a new fault", false)),
    done(),
    bash("git rm -q new.test.js; touch a.txt"),
    done(),
  ];
  await drover.reaches(await drover.ask("Breaks more", steps, { go: true }), "done");
  const [, named] = drover.model
    .resultsOf("Breaks more")[1]
    .split("It fails on the base commit too, but not with these:");
  expect(named).toContain("a new fault");
});

test("a Worker that changed nothing is asked once whether the old failure was its task", async () => {
  const work = await drover.ask(
    "Fix the old fault",
    [done(), write("old.test.js", testFile("an old fault", true)), done()],
    { go: true },
  );
  expect(await drover.checksOf(work)).toEqual([{ by: "repository", command: "node --test", failsOnBase: false }]);
  expect(drover.model.resultsOf("Fix the old fault")[0]).toContain("You have changed nothing");
});

test("an old failure early in a script's chain takes a go on the commit, and so does one whose output was not all kept", async () => {
  const noisy = "yes line | head -c 1500000; echo; echo FAIL: old; exit 1";
  for (const [name, Makefile, reason] of [
    ["chained", "test:\n\tgrep -q nothing Makefile.missing\n\ttest ! -e a.txt\n", /fails early on the base commit/],
    ["noisy", "test:\n\t@./noise\n", /was not seen to its end/],
  ]) {
    const repo = new Repo(join(drover.folder, name), { Makefile, noise: `#!/bin/sh\n${noisy}\n` });
    await drover.converse(`add repository ${repo.path}`);
    const work = await drover.ask(`Hidden, ${name}`, [write("a.txt"), done()], { go: true, repo: name });
    await drover.decision(({ work: id, text }) => id === work.id && reason.test(text));
    expect(repo.branches()).toEqual([]);
  }
});

test("a flaky base is tried again, so its failure is known for its own", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { mood: "good" });
  const host = await serveFolder(folder);
  const own = await startDrover({
    repo: { hosts: [host], check: `curl -fsS http://${host}/mood | grep good || { echo FAIL: moody; exit 1; }` },
  });
  const turnBad = () => {
    writeFiles(folder, { mood: "bad" });
    return done();
  };
  const work = await own.ask("Unlucky", [write("a.txt"), turnBad], { go: true });
  expect(await own.checksOf(work)).toMatchObject([{ by: "repository", failsOnBase: true }]);
});
