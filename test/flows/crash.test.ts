import { existsSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { crashRun } from "../support/crash-run.ts";
import { startDrover } from "../support/fixtures.ts";
import { query } from "../support/postgres.ts";
import { bash, done, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

test("killed at random moments, it handles each message once and finishes all work", async () => {
  const { branches } = await crashRun(inject("backend"), { kills: 6, seed: 1 });
  expect(branches).toBeGreaterThanOrEqual(5);
}, 300_000);

test.each(process.env.ALL_TESTS ? ["SIGKILL", "SIGTERM"] : ["SIGKILL"])(
  "after %s no process is left, and the Worker is told that its command's outcome is unknown",
  async (signal) => {
    const drover = await startDrover({ config: { nodes: { drainSeconds: 0.2 } } });
    const steps = [
      together(bash("echo ran >> log.txt; touch .git/index.lock; setsid sleep 66 & sleep 67"), write("next.txt")),
      done(),
    ];
    const work = await drover.ask("Survivor", steps, { go: true });
    await drover.runs("sleep 67");
    expect(drover.processes()).toContainEqual(expect.stringContaining("launcher/main"));
    const sockets = readlinkSync(join(drover.home, "run"));
    await drover.kill(signal);
    await until("every process to end", () => drover.processes().length === 0);

    await drover.start();
    const { branch } = await drover.reaches(work, "done");
    expect((await drover.converse("always go")).text).toContain(`"go ${work.number + 1}"`);
    expect(drover.model.resultsOf("Survivor")).toEqual([
      expect.stringMatching(/^Error: .*its outcome is unknown/),
      expect.stringContaining("Skipped"),
    ]);
    expect(drover.repo.show(branch, "log.txt")).toBe("ran");
    expect(existsSync(sockets)).toBe(false);
  },
);

test.runIf(inject("backend").server)("a lost connection to PostgreSQL only delays things", async () => {
  const drover = await startDrover();
  const work = await drover.ask("Patient", [bash("sleep 1"), write("a.txt"), done()], { go: true });
  await drover.runs("sleep 1");
  await query(
    drover.env.DROVER_DATABASE_URL,
    "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()",
  );
  await until("the branch", () => drover.repo.branches().length === 1);
  await drover.reaches(work, "done");
});
