// Stacks whose changes are on several nodes, or on a device.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { Daemon, hostIs, layCable } from "../support/daemon.ts";
import { Drover } from "../support/drover.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { after, CHECKED_FILES, maker, offer, startAll } from "../support/landing.ts";
import { Repo } from "../support/repo.ts";
import { bash, done } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const check = "sh check.sh";
const corrected =
  (first, then) =>
  ({ step, news }) =>
    step === 0 ? bash(first) : news.includes("The person says") ? bash(then) : done();

describe.runIf(process.env.ALL_TESTS)("a stack", () => {
  test("on two nodes is corrected, outlives the loss of one, and lands", async () => {
    const one = await Drover.prepare(inject("backend"), {
      files: CHECKED_FILES,
      config: { nodes: { lostAfterSeconds: 1 } },
    });
    one.configure({ repos: { shop: { url: `file://${one.repo.path}`, check } } });
    const other = one.sibling("other");
    onTestFinished(() => other.kill("SIGINT").then(() => one.dispose()));
    await Promise.all([one.start(), other.start()]);
    one.repo.git("config", "core.bare", "true");
    const [left, right, top] = await offer(one, {
      Left: corrected("echo l > left.txt", "echo L > left.txt"),
      Right: corrected("echo r > right.txt", "echo R > right.txt"),
      Top: after(["Left", "Right"], "echo 'cat left.txt right.txt' > tests/top.sh"),
    });
    expect(left.host).not.toBe(right.host);
    const correct = async (node, work) => {
      const { commit } = await node.get(`/work/${top.id}`);
      await node.api("POST", `/work/${work.id}/steer`, { text: "In capitals" });
      await until("Top to be offered anew", async () => (await node.decisionOn(top)).commit !== commit);
      await node.reaches(top, "go");
    };
    await correct(one, right);

    const [gone, heir] = one.name === top.host ? [one, other] : [other, one];
    await gone.kill();
    rmSync(gone.home, { recursive: true, maxRetries: 5 });
    await correct(heir, left);
    expect((await heir.converse(`merge ${top.number}`)).text).toMatch(/^Merged/);
    expect(["left.txt", "right.txt"].map((file) => one.repo.show("main", file))).toEqual(["L", "R"]);
    expect(one.repo.show("main", "tests/top.sh")).toContain("cat");
  });

  test("on a device waits while that is away, holds up no summary, and lands", async () => {
    const drover = await prepareDrover({ files: CHECKED_FILES, repo: { check } });
    drover.configure({ repos: { ...drover.config.repos, app: { host: "laptop", check } } });
    await drover.start();
    const app = new Repo(join(drover.folder, "code"), CHECKED_FILES);
    app.git("switch", "--quiet", "--detach");
    const cable = await layCable(drover.url);
    const settings = { land: true };
    const daemon = await Daemon.pair(drover, "laptop", { server: cable.url, args: ["--repo", app.path], settings });
    daemon.start();
    onTestFinished(() => daemon.kill());
    await hostIs(drover, "laptop", "present");
    const held = Promise.withResolvers();
    const [lower, notes, upper] = await startAll(drover, {
      Lower: { repo: "app", task: corrected("echo 1 > lower.txt", "echo 2 > lower.txt") },
      Notes: { repo: "shop", task: [bash("echo n > notes.txt"), () => held.promise.then(done)] },
      Upper: { repo: "app", ...after(["Lower", "Notes"], maker("echo u > upper.txt")) },
    });
    await drover.reaches(lower, "go");
    cable.pull();
    await hostIs(drover, "laptop", "away");
    held.resolve();
    expect((await drover.offerOf(notes)).text).toContain("2 ready, 1 waiting");

    cable.plugIn();
    await drover.reaches(upper, "go");
    const { commit } = await drover.decisionOn(upper);
    await drover.api("POST", `/work/${lower.id}/steer`, { text: "Two" });
    await until("Upper to be offered anew", async () => (await drover.decisionOn(upper)).commit !== commit);
    await drover.reaches(upper, "go");
    expect((await drover.converse(`merge ${upper.number}`)).text).toMatch(/^Merged/);
    expect(["lower.txt", "upper.txt"].map((file) => app.show("main", file))).toEqual(["2", "u"]);
  });
});
