// A go covers what was seen.
import { join } from "node:path";
import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { Repo } from "../support/repo.ts";
import { bash, done, write } from "../support/scripted-model.ts";

let drover;
shareDrover({}, (shared) => {
  drover = shared;
});

/** A step that the model answers only once `open` is called. */
function gated(step) {
  const { promise, resolve } = Promise.withResolvers();
  return Object.assign(() => promise.then(() => step), { open: resolve });
}

test("an answer to an earlier commit is no go", async () => {
  const later = gated(write("a.txt", "second\n"));
  const work = await drover.reaches(
    await drover.ask("Twice", [write("a.txt", "first\n"), done(), later, done()]),
    "go",
  );
  const { id, commit } = await drover.decisionOn(work);
  expect(commit).toBe((await drover.get(`/work/${work.id}`)).commit);
  await drover.api("POST", `/work/${work.id}/steer`, { text: "Change it." });
  const answerOld = () => drover.api("POST", `/decisions/${id}`, { answer: "go", commit });
  expect((await answerOld()).status).toBe(409);
  later.open();
  await drover.reaches(work, "go");
  expect((await answerOld()).status).toBe(409);
  expect(drover.repo.branches()).toEqual([]);

  await drover.api("POST", `/decisions/${id}`, { answer: "go", commit: (await drover.decisionOn(work)).commit });
  expect(drover.repo.show((await drover.reaches(work, "done")).branch, "a.txt")).toBe("second");
});

test("go all means what is ready, less its exceptions, and a go in advance can be taken back", async () => {
  const later = gated(write("c.txt"));
  const ready = await drover.ask("Ready", [write("a.txt"), done()]);
  const excepted = await drover.ask("Excepted", [write("b.txt"), done()]);
  const unfinished = await drover.ask("Unfinished", [later, done()]);
  for (const work of [ready, excepted]) await drover.reaches(work, "go");
  const { text } = await drover.converse(`go all except ${excepted.number}`);
  expect(
    text
      .match(/(?<=^- )\d+/gm)
      .map(Number)
      .sort(),
  ).toEqual([excepted.number, unfinished.number].sort());
  await drover.reaches(ready, "done");

  await drover.converse(`go ${unfinished.number}`);
  await drover.converse(`hold ${unfinished.number}`);
  later.open();
  for (const work of [unfinished, excepted]) expect(await drover.reaches(work, "go")).not.toHaveProperty("branch");
  await drover.converse(`go ${excepted.number}-${unfinished.number}`);
  for (const work of [unfinished, excepted]) await drover.reaches(work, "done");
});

test("a base commit that was purged while the result waited does not come back", async () => {
  drover.repo.commit({ "leak.txt": "a secret\n" });
  const work = await drover.reaches(await drover.ask("Purged", [write("a.txt"), done(), done()]), "go");
  drover.repo.git("reset", "--quiet", "--hard", "HEAD^");
  const { commit } = await drover.decisionOn(work);
  await drover.decide(work, "go");
  await drover.decision((each) => each.work === work.id && each.commit && each.commit !== commit);
  await drover.decide(work, "go");
  const { branch } = await drover.reaches(work, "done");
  expect(drover.repo.git("log", "--format=", "--name-only", `main..${branch}`)).toBe("a.txt");
});

test("after the person has merged main into their checkout, the diff is still the change's own", async () => {
  const work = await drover.reaches(await drover.ask("Merged", [write("a.txt"), done(), bash("true"), done()]), "go");
  const folder = join(drover.folder, "theirs");
  await drover.cli(["checkout", work.id, folder]);
  drover.repo.commit({ "on-main.txt": "main\n" });
  new Repo(folder).git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main");
  await drover.decide(work, "go");
  const { branch } = await drover.reaches(work, "done");
  expect(drover.repo.show(branch, "on-main.txt")).toBe("main");
  expect((await drover.get(`/work/${work.id}/diff`)).diff.match(/^diff .*/gm)).toEqual(["diff --git a/a.txt b/a.txt"]);
});
