import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { bash, done, report, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

let drover;
shareDrover({ repo: { check: "true" } }, (shared) => {
  drover = shared;
});

const detailOf = (work) => drover.get(`/work/${work.id}`);

test("resuming everything takes up what several stops have stopped, and leaves paused work paused", async () => {
  const paused = await drover.ask("Paused", [bash("sleep 131"), done()]);
  await drover.runs("sleep 131");
  await drover.api("POST", `/work/${paused.id}/pause`);
  await drover.api("POST", "/stop");
  const later = await drover.ask("Later", [write("later.txt"), done()]);
  await drover.reaches(later, "go");
  await drover.api("POST", "/stop");

  expect((await drover.api("POST", "/resume")).body.text).toBe("Resumed 2 tasks.");
  await drover.reaches(later, "go");
  expect(await detailOf(paused)).toMatchObject({ waitingOn: "pause" });
  await drover.api("POST", `/work/${paused.id}/resume`);
  await drover.reaches(paused, "done");

  await drover.api("POST", "/stop");
  await drover.api("DELETE", "/resume");
  expect((await drover.api("POST", "/resume")).body.text).toBe("There is nothing to resume.");
});

test("stopping everything keeps a request that was not handled, until it is resumed or left", async () => {
  const obedient = drover.model.router;
  const stopWhileReading = async (text) => {
    const read = Promise.withResolvers();
    drover.model.router = (request) => read.promise.then(() => obedient(request));
    await drover.say(text);
    await drover.model.hears("router", text);
    expect((await drover.api("POST", "/stop")).body).toMatchObject({ kept: 1 });
    drover.model.router = obedient;
    read.resolve();
  };
  const saidOf = async (text) =>
    (await drover.get("/notices")).map((each) => each.text).filter((each) => each.includes(text));

  await stopWhileReading("the kept one");
  await drover.converse("a later one");
  expect(await drover.get("/status")).toMatchObject({ keptRequests: 1, unhandled: 0 });
  expect((await drover.api("POST", "/resume")).body.text).toMatch(/Resumed.* 1 request\./);
  await until("its answer", async () => (await saidOf("Heard: the kept one")).length > 0);

  await stopWhileReading("the left one");
  await drover.api("DELETE", "/resume");
  expect((await drover.api("POST", "/resume")).body.text).toBe("There is nothing to resume.");
  expect(await saidOf("the kept one")).toEqual([expect.stringContaining("on hold"), "Heard: the kept one"]);
  expect(await saidOf("the left one")).toEqual([expect.stringContaining("on hold"), expect.stringContaining("failed")]);
});

test("when delivery fails, the page has the reason as well as the Worker's last word", async () => {
  const work = await drover.ask("Undeliverable", [write("a.txt"), report("done", "All good.")]);
  await drover.reaches(work, "go");
  const [here, away] = [drover.repo.path, `${drover.repo.path}-away`];
  renameSync(here, away);
  await drover.decide(work, "go");
  await drover.reaches(work, "failed");
  renameSync(away, here);
  expect(await detailOf(work)).toMatchObject({
    result: "All good.",
    failure: expect.stringContaining("could not be delivered"),
  });
});

test("what was delivered stays on the page when a later change fails", async () => {
  const work = await drover.ask("Twice", [write("first.txt"), done(), report("failed")], { go: true });
  await drover.reaches(work, "done");
  await drover.api("POST", `/work/${work.id}/steer`, { text: "more" });
  await drover.reaches(work, "failed");
  expect(await detailOf(work)).toMatchObject({ isSuperseded: true, checks: [{ command: "true" }] });
  expect((await drover.get(`/work/${work.id}/diff`)).files).toEqual(["first.txt"]);
});
