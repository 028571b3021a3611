// How soon Workers are ready on real repositories, and on how much disk, beside `git worktree add` with a warm install.
import { execFile, execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { detectCommandsIn } from "../src/hosts/detection/commands.ts";
import { findRegistries } from "../src/hosts/sandbox/registries.ts";
import { Drover } from "../test/support/drover.ts";
import { Repo } from "../test/support/repo.ts";
import { bash, report } from "../test/support/scripted-model.ts";
import { until } from "../test/support/until.ts";
import { atMost, figure } from "./report.ts";

const AT_ONCE = 10;

/** `folder` holds a clone of each repository. */
export async function workspaceCosts(folder) {
  // A first install may take minutes.
  process.env.DROVER_TEST_PATIENCE_MS ??= "300000";
  for (const name of readdirSync(folder)) {
    const drover = await Drover.prepare({});
    try {
      const path = join(drover.folder, name);
      execFileSync("git", ["clone", "--quiet", join(folder, name), path]);
      const repo = new Repo(path);
      repo.git("remote", "remove", "origin");
      const plain = await withWorktrees(repo, join(drover.folder, "plain"));
      drover.configure({ repos: { [name]: { path, check: "true" } } });
      const own = await withDrover(await drover.start(), repo);
      figure(`${name}: ten worktrees, installed`, plain.ms, "ms", `${plain.megabytes} MB`);
      atMost(
        `${name}: ten Workers`,
        own.ms,
        Math.round(plain.ms / 10),
        "ms",
        `ratio ${(own.ms / plain.ms).toFixed(2)}`,
      );
      atMost(`${name}: their disk`, own.megabytes, plain.megabytes, "MB");
      atMost(`${name}: one, after a commit to the README`, own.afterCommitMs, 1000, "ms");
    } finally {
      await drover.dispose();
    }
  }
}

/** The first worktree warms the package cache, and is removed. */
async function withWorktrees(repo, folder) {
  const { setup = "true" } = detectCommandsIn(repo.path).commands;
  const home = join(folder, "home");
  mkdirSync(home, { recursive: true });
  const { variables } = await findRegistries();
  const env = { ...process.env, ...variables, HOME: home, GOPATH: join(home, "go"), GOFLAGS: "-modcacherw" };
  const add = async (name) => {
    await promisify(execFile)("git", ["-C", repo.path, "worktree", "add", "--quiet", "--detach", join(folder, name)]);
    await promisify(execFile)("bash", ["-c", setup], { cwd: join(folder, name), env, maxBuffer: Infinity });
  };
  await add("first");
  repo.git("worktree", "remove", "--force", join(folder, "first"));
  const startedAt = performance.now();
  await Promise.all(Array.from({ length: AT_ONCE }, (_, index) => add(`tree-${index}`)));
  return { ms: performance.now() - startedAt, megabytes: megabytesOf(folder) };
}

/** A Worker is ready once its first command has run. The disk holds the template and the package cache too. */
async function withDrover(drover, repo) {
  async function timeUntilReady(titles) {
    for (const title of titles) drover.model.script(title, [bash("true"), report("answer")]);
    execFileSync("sync");
    const askedAt = performance.now();
    await drover.say(titles.map((title) => `think: ${title}`).join("\n"));
    const ready = (title) => until(title, () => drover.model.requestsOf(title)[1]);
    const requests = await Promise.all(titles.map(ready));
    for (const title of titles) await drover.reaches(await drover.workTitled(title), "done");
    await drover.settles();
    return Math.max(...requests.map(({ at }) => at)) - askedAt;
  }
  const warming = await drover.ask("First", [bash("true"), report("answer")], { verb: "think" });
  const { kind, text } = await drover.resultOf(warming);
  if (kind !== "answer" || drover.model.requestsOf("First")[0].text.includes("setup failed")) throw new Error(text);
  const first = drover.workspaceOf(warming);
  const ms = await timeUntilReady(Array.from({ length: AT_ONCE }, (_, index) => `Worker ${index}`));
  const megabytes = megabytesOf(join(drover.home, "workspaces")) - megabytesOf(first);

  appendFileSync(
    join(
      repo.path,
      readdirSync(repo.path).find((name) => /^readme/i.test(name)),
    ),
    "\nOne more line.\n",
  );
  repo.git("commit", "--quiet", "--all", "--message", "Say more");
  return { ms, megabytes, afterCommitMs: await timeUntilReady(["Later"]) };
}

/** A file with several names counts once. */
function megabytesOf(folder) {
  return Number.parseInt(execFileSync("du", ["-sm", folder], { encoding: "utf8" }), 10);
}
