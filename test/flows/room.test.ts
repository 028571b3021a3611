// A disk that fills, and a home that moves.
import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execaSync } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { withoutInitdb } from "../support/blank-database.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { bash, done, write } from "../support/scripted-model.ts";
import { putOnSmallDisk } from "../support/small-disk.ts";
import { until } from "../support/until.ts";

async function startOnSmallDisk(megabytes, options = {}) {
  const drover = await prepareDrover({ env: { DROVER_DATABASE_URL: undefined }, ...options });
  drover.main = await withoutInitdb(drover.main, drover.folder);
  const disk = await putOnSmallDisk(drover, megabytes, 12_000);
  onTestFinished(disk.close);
  return { drover: await drover.start(), disk };
}

describe.skipIf(process.platform !== "linux")("on a small disk", () => {
  test("a Worker cannot fill it, and when something else does, Drover still obeys and loses nothing", async () => {
    const { drover, disk } = await startOnSmallDisk(380);
    const spare = join(drover.home, "database.spare");
    const before = await drover.converse("Before");
    const greedy = await drover.ask("Greedy", [bash("yes >> debug.log"), bash("sleep 600")]);
    await drover.runs("sleep 600");
    expect(drover.model.resultsOf("Greedy")[0]).toMatch(/nearly full.*debug.log \(\d+ MB\) has been deleted/);
    await drover.notice(({ text }) => text.includes(`a command of work ${greedy.number}, which was filling the disk`));

    disk.fill();
    expect((await drover.api("GET", "/backup")).body.error.message).toContain("no room for a backup");
    const refused = await drover.api("POST", "/messages", { text: "During" });
    expect(refused).toMatchObject({ status: 503, body: { error: { message: expect.stringContaining("is full") } } });
    const status = await drover.converse("status");
    expect(status.text).toContain("Greedy");
    const stop = await drover.converse("stop");
    await drover.reaches(greedy, "stopped");
    expect((await fetch(`${drover.url}/healthz`)).status).toBe(200);
    expect(readdirSync(spare).length).toBeLessThan(32);

    await drover.restart();
    disk.empty();
    const after = await drover.converse("After");
    const ids = (await drover.get("/notices")).map(({ id }) => id);
    expect(ids).toEqual(expect.arrayContaining([before.id, status.id, stop.id, after.id]));
  });

  test.runIf(process.env.ALL_TESTS)("every way of filling it is stopped, and a quiet Worker goes on", async () => {
    const { drover, disk } = await startOnSmallDisk(400);
    const quiet = await drover.ask("Quiet", [bash("sleep 600")]);
    await drover.runs("sleep 600");
    await drover.ask("Greedy", [
      bash("exec 3> gone; rm gone; while head -c 5M /dev/zero >&3; do sleep 0.02; done"),
      bash("fallocate -l 200M ~/big"),
      bash("mkdir many; cd many; seq 20000 | xargs -n 200 touch"),
      bash("rm -r many"),
      bash("setsid sh -c 'sleep 1; yes > $TMPDIR/log' &> /dev/null &"),
      ...Array.from({ length: 50 }, () => async () => sleep(1000, bash("true"))),
    ]);
    const { news } = await drover.model.hears("Greedy", "tmp/log");
    expect(news).toContain("What you had running was killed");
    expect(drover.model.resultsOf("Greedy").slice(0, 4)).toEqual([
      expect.stringContaining("nearly full"),
      expect.stringMatching(/home\/big \(210 MB\) has been deleted/),
      expect.stringContaining("no inodes left"),
      "[Exit code 0.]",
    ]);
    expect(disk.freeMegabytes()).toBeGreaterThan(200);
    await drover.reaches(quiet, "running");
    await drover.runs("sleep 600");
  });

  test.runIf(process.env.ALL_TESTS)("fourteen tasks that do not fit take turns", { timeout: 400_000 }, async () => {
    // A file at the top is copied even where folders are shared.
    const repo = { setup: "head -c 50M /dev/zero > deps.bin", check: "test -s deps.bin" };
    const { drover } = await startOnSmallDisk(600, { repo, files: { ".gitignore": "deps.bin\n" } });
    const all = [];
    for (let number = 10; number < 24; number++)
      all.push(await drover.ask(`Task ${number}`, [write(`${number}.txt`), done()], { go: true }));
    await until("all to end", async () => (await drover.get("/status")).work.length === 0, 300_000);
    expect((await drover.get("/work")).map(({ state }) => state)).toEqual(all.map(() => "done"));
  });

  test.runIf(process.env.ALL_TESTS)("a setup that does not fit waits, and runs again once there is room", async () => {
    const { drover, disk } = await startOnSmallDisk(700, { repo: { setup: "head -c 120M /dev/zero > ~/deps" } });
    const ballast = join(drover.home, "ballast");
    execaSync("fallocate", ["-l", `${Math.round(disk.freeMegabytes() - 250)}MB`, ballast]);
    const work = await drover.ask("Large", [write("a.txt"), done()], { go: true });
    await drover.notice(({ text }) => text.includes("a setup or a check, which was filling the disk"));
    await until("it to wait", async () => (await drover.get("/status")).problems.join().includes("waiting for room"));
    rmSync(ballast);
    await drover.reaches(work, "done");
  });

  test.runIf(process.env.ALL_TESTS)(
    "a database that dies ends the process, and the next start has it all",
    async () => {
      const { drover, disk } = await startOnSmallDisk(380);
      const before = await drover.converse("Before");
      const printing = Array.from({ length: 80 }, () => bash("head -c 700000 /dev/urandom | base64"));
      await drover.ask("Loud", [bash("sleep 2"), ...printing]);
      await drover.runs("sleep 2");
      // Leaves room for rows, but not for another segment of the log.
      rmSync(join(drover.home, "database.spare"), { recursive: true });
      execaSync("fallocate", ["-l", `${Math.round(disk.freeMegabytes() - 14)}MB`, join(drover.home, "ballast")]);
      expect((await drover.exited)[0]).toBe(1);
      expect(drover.log).toContain("The embedded database has stopped");
      rmSync(join(drover.home, "ballast"));
      await drover.start();
      expect((await drover.get("/notices")).map(({ id }) => id)).toContain(before.id);
    },
  );
});

test.runIf(process.env.ALL_TESTS).each(["path", "URL", "path, with no note of where it was"])(
  "after the home is moved, waiting work goes on and is delivered: a repository by its %s",
  async (how) => {
    const setup = 'mkdir -p .venv; echo "cat $PWD/README.md" > .venv/tool; ln -sf "$PWD/README.md" .venv/link';
    const files = { "README.md": "# Shop\n", ".gitignore": ".venv\n" };
    const drover = await prepareDrover({ files, repo: { setup, check: "sh .venv/tool" } });
    if (how === "URL")
      drover.configure({ repos: { shop: { ...drover.config.repos.shop, path: `file://${drover.repo.path}` } } });
    await drover.start();
    const tryAll = bash(
      "git fetch -q origin && git log -1 --format=%s origin/HEAD > /dev/null && sh .venv/tool && cat .venv/link mine.txt",
    );
    const work = await drover.ask("Mover", [write("a.txt"), done(), tryAll, done()]);
    await drover.reaches(work, "go");
    expect((await drover.cli(["checkout", String(work.number)])).code).toBe(0);
    await drover.kill("SIGINT");

    const moved = `${drover.home}-2`;
    renameSync(drover.home, moved);
    drover.home = drover.env.DROVER_HOME = moved;
    if (how.includes("no note")) rmSync(join(moved, "location.json"));
    const checkout = join(moved, "checkouts", `shop-${work.number}`);
    writeFileSync(join(checkout, "mine.txt"), "mine\n");
    const commit = "git add mine.txt && git -c user.name=Me -c user.email=me@example.com commit -qm Mine";
    execaSync("sh", ["-c", commit], { cwd: checkout });
    await drover.start();
    await drover.decide(work, "go");
    const { branch } = await drover.reaches(work, "done");
    expect(drover.model.resultsOf("Mover")).toContainEqual(
      expect.stringContaining("# Shop\n# Shop\nmine\n[Exit code 0.]"),
    );
    expect(drover.model.resultsOf("Mover").join()).toContain(`Your working folder is now ${moved}/`);
    const delivered = how === "URL" ? join(moved, "repos", readdirSync(join(moved, "repos"))[0]) : drover.repo.path;
    expect(execaSync("git", ["show", `${branch}:mine.txt`], { cwd: delivered }).stdout).toBe("mine");
    expect(execaSync("sh", [".venv/tool"], { cwd: checkout }).stdout).toBe("# Shop");
  },
);
