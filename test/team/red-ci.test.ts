// Red CI reaches a Worker by polling alone. All of Drover runs, and only the model is scripted.
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { Drover } from "../support/drover.ts";
import { startGitHub } from "../support/github.ts";
import { bringPollForward, POLL_SECONDS, polledBy } from "../support/polling.ts";
import { write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { reacting } from "./pull-requests.ts";

let github, shop, drover;

beforeAll(async () => {
  github = await startGitHub();
  shop = await github.createRepo({ isPublic: false, files: { "README.md": "# Shop\n" } });
  const config = {
    people: { lead: { role: "owner", github: "owner" } },
    repos: { shop: { github: shop.room, check: "true" } },
    channels: { github: { ...github.settings, pollSeconds: POLL_SECONDS } },
  };
  const env = { ...github.env, DROVER_GITHUB_WEBHOOK_SECRET: undefined };
  drover = await (await Drover.prepare(inject("backend"), { config, env, hasClock: true })).start();
});

afterAll(async () => {
  await drover?.dispose();
  await github?.stop();
});

test("a Worker hears a commit's later failures too, and those in the merge queue", async () => {
  const ci = polledBy(drover, shop.as("owner"));
  const hears = async (words) => (await drover.model.hears("Totals", words)).news;
  await ci.protect({ checks: ["test"], hasQueue: true });
  const work = await drover.ask("Totals", reacting({ "Your task": () => write("totals.txt") }), {
    go: true,
    repo: "shop",
  });
  const { head } = await until("the pull request", async () => (await shop.pulls())[0]);
  await drover.resultOf(work);

  await ci.runWorkflow(head, { name: "Docs", job: "links", log: "a dead link" });
  expect(await hears("a dead link")).toContain("which is not required for merging");
  await drover.reaches(work, "done");
  await ci.runWorkflow(head, { conclusion: "timed_out", log: "waiting for the database" });
  expect(await hears("waiting for the database")).not.toMatch(/not required|a dead link/);
  await drover.reaches(work, "done");

  await ci.setStatus(head, { name: "test", state: "success" });
  expect((await drover.converse(`merge ${work.number}`)).text).toContain("merge queue");
  const queued = "9".repeat(40);
  await ci.runWorkflow(queued, { log: "totals differ after the merge" });
  await shop.server.front.runMergeQueue(shop.room, false, queued);
  await bringPollForward(drover);
  expect(await hears("totals differ after the merge")).toContain("merge queue has dropped it (failed checks)");
});
