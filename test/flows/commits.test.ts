import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { Repo } from "../support/repo.ts";
import { bash, done, report, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const INSTALL = `mkdir -p node_modules; ln -s "$PWD/needs" node_modules/link; echo "$SANDBOX_RUNTIME" > made.txt
for name in $(cat needs); do echo "$PWD/$name $(cat version)" > node_modules/$name; done`;

let drover;
shareDrover(
  { config: { commits: { author: "Shop Bot <bot@localhost>" }, people: { lead: { role: "owner", api: "lead" } } } },
  (shared) => {
    drover = shared;
    const files = { "install.sh": INSTALL, needs: "a b gone", version: "1" };
    const { path } = new Repo(join(drover.folder, "installing"), files);
    drover.configure({ repos: { ...drover.config.repos, installing: { path, setup: "sh install.sh" } } });
  },
);

async function addRepo(name, files = { "README.md": "Hi\n" }) {
  const repo = new Repo(join(drover.folder, name), files);
  await drover.converse(`add repository ${repo.path}`);
  return repo;
}

/** Resolves to the briefing, and to what the Worker sees with `command`. */
async function lookAt(repo, command, from) {
  const title = `Look ${crypto.randomUUID()}`;
  const work = await drover.reaches(
    await drover.ask(title, [bash(command), report("answer")], { verb: "think", repo, from }),
    "done",
  );
  return { briefing: (await drover.noticesOf(work))[0].text, seen: drover.model.resultsOf(title)[0] };
}

describe("where work starts", () => {
  test("the default branch as the remote has it now, or as last fetched when the remote is away; no ref of the user's moves", async () => {
    const upstream = new Repo(join(drover.folder, "upstream"), { "version.txt": "old\n" });
    upstream.git("branch", "--move", "develop");
    execFileSync("git", ["clone", "--quiet", upstream.path, join(drover.folder, "cloned")]);
    const repo = await addRepo("cloned", { "unpushed.txt": "mine\n" });
    upstream.commit({ "version.txt": "new\n" });
    upstream.git("branch", "only-there");
    const refs = repo.git("for-each-ref");

    const fresh = await lookAt("cloned", "cat *.txt");
    expect(fresh.seen).toBe("new\n[Exit code 0.]");
    expect(fresh.briefing).toContain("on origin/develop, without your 1 unpushed commit.");
    expect((await lookAt("cloned", "true", "only-there")).briefing).toContain("on origin/only-there.");
    expect(repo.git("for-each-ref")).toBe(refs);

    renameSync(upstream.path, `${upstream.path}-gone`);
    const offline = await lookAt("cloned", "cat *.txt");
    expect(offline.seen).toBe("old\n[Exit code 0.]");
    expect(offline.briefing).toContain("as last fetched, because origin could not be reached");
  });

  test("the local default branch with no remote, and on request another branch or the uncommitted changes", async () => {
    const repo = await addRepo("local", { "a.txt": "main\n", "gone.txt": "x\n", ".gitignore": "*.log\n" });
    repo.git("switch", "--quiet", "--create", "feature");
    repo.commit({ "a.txt": "feature\n" });
    repo.write({
      "a.txt": "edited\n",
      "staged.txt": "staged\n",
      "un tracked.txt": "untracked\n",
      "secret.log": "ignored\n",
    });
    repo.git("add", "staged.txt");
    rmSync(join(repo.path, "gone.txt"));
    const snapshot = () => [
      readFileSync(join(repo.path, ".git/index")),
      repo.git("count-objects"),
      repo.git("for-each-ref"),
    ];
    const before = snapshot();

    expect((await lookAt("local", "cat a.txt")).seen).toMatch(/^main\n/);
    expect((await lookAt("local", "cat a.txt", "feature")).seen).toMatch(/^feature\n/);
    const uncommitted = await lookAt("local", "cat *", "uncommitted");
    expect(uncommitted.seen).toBe("edited\nstaged\nuntracked\n[Exit code 0.]");
    expect(uncommitted.briefing).toContain("on feature, with your uncommitted changes to 4 files");
    expect(snapshot()).toEqual(before);
    const everyObject = "git cat-file --batch-all-objects --batch | grep -axE 'main|edited|untracked'";
    expect((await lookAt("local", everyObject)).seen).toBe("main\n[Exit code 0.]");
  });

  test.each(["nowhere", "--upload-pack=touch x", "main~1"])("there is no branch %s", async (from) => {
    const work = await drover.ask(`From ${crypto.randomUUID()}`, [done()], { repo: "shop", from });
    expect((await drover.resultOf(work)).text).toContain("There is no branch");
  });
});

describe("other branches", () => {
  test("a clone has them fresh, as far as its audience may see them, and what it merges stays its author's", async () => {
    const upstream = new Repo(join(drover.folder, "shared"), { "a.txt": "1\n" });
    const forkPoint = upstream.git("rev-parse", "HEAD");
    execFileSync("git", ["clone", "--quiet", upstream.path, join(drover.folder, "branching")]);
    const repo = await addRepo("branching");
    repo.git("switch", "--quiet", "--create", "draft");
    const draft = repo.commit({ "unpushed.txt": "mine\n" });
    upstream.git("switch", "--quiet", "--create", "feature");
    const theirs = upstream.commit({ "feature.txt": "1\n" });
    upstream.git("switch", "--quiet", "main");
    upstream.commit({ "a.txt": "2\n" });

    const review = await lookAt(
      "branching",
      "git diff --name-only main...HEAD; git show draft:unpushed.txt",
      "feature",
    );
    expect(review.seen).toBe("feature.txt\nmine\n[Exit code 0.]");
    expect(drover.model.requests.findLast(({ task }) => task).text).toContain(`origin/main is ${forkPoint}`);

    drover.model.script("Catch up", [
      () => {
        upstream.commit({ "later.txt": "1\n" });
        return bash(`git cat-file -e ${draft} || echo hidden; git push -q origin HEAD:x 2>/dev/null || echo closed`);
      },
      bash("git fetch -q && git merge -q origin/main && git merge -q --no-edit origin/feature"),
      together(write("own.txt"), done()),
    ]);
    await drover.post("lead", `start ${encodeURIComponent('{"repo":"branching"}')}: Catch up`, { mention: true });
    const work = await drover.reaches(await drover.workTitled("Catch up"), "go");
    expect(drover.model.resultsOf("Catch up")[0]).toMatch(/hidden\nclosed/);
    expect((await drover.get(`/work/${work.id}/diff`)).files).toEqual(["feature.txt", "own.txt"]);
    await drover.decide(work, "go");
    const { branch } = await drover.reaches(work, "done");
    expect(repo.git("rev-list", branch)).toContain(theirs);

    upstream.git("switch", "--quiet", "--create", "ahead");
    const ahead = upstream.commit({ "ahead.txt": "1\n" });
    upstream.git("switch", "--quiet", "main");
    const steps = [bash("git merge -q --ff-only origin/ahead"), done()];
    const taken = await drover.reaches(await drover.ask("Take over", steps, { repo: "branching", go: true }), "done");
    expect(repo.git("rev-parse", taken.branch)).toBe(ahead);
  });
});

describe("drover checkout", () => {
  const checkOut = async (work, ...folder) =>
    new Repo((await drover.cli(["checkout", String(work.number), ...folder])).stdout.trim());

  test("a person tries the result and edits it; their go delivers their commit too, checked and under their name", async () => {
    const work = await drover.ask(
      "Needs a touch",
      [write("a.txt", "by the Worker\n"), done(), bash("cat a.txt"), done()],
      { repo: "shop" },
    );
    await drover.reaches(work, "go");
    const theirs = await checkOut(work);
    expect(readFileSync(join(theirs.path, "a.txt"), "utf8")).toBe("by the Worker\n");
    expect(drover.repo.branches()).toEqual([]);
    theirs.commit({ "a.txt": "by hand\n" }, "Touch it up");

    await drover.decide(work, "go");
    const { branch } = await drover.reaches(work, "done");
    expect(drover.model.resultsOf("Needs a touch")[2]).toContain("by hand");
    expect(drover.repo.git("log", "--format=%an: %s", `main..${branch}`)).toBe(
      "Developer: Touch it up\nShop Bot: Needs a touch",
    );
  });

  test("their commits are merged with what the Worker has done since, and a conflict is the Worker's to resolve", async () => {
    const steps = [
      write("a.txt", "one\n"),
      bash("sleep 111"),
      write("a.txt", "worker\n"),
      done(),
      bash("echo both > a.txt; git add a.txt"),
      done(),
    ];
    const work = await drover.ask("In parallel", steps, { repo: "shop", go: true });
    await drover.runs("sleep 111");
    (await checkOut(work, join(drover.folder, "mine"))).commit({ "a.txt": "person\n", "b.txt": "person\n" });
    await drover.converse("steer In parallel: finish");
    const { branch } = await drover.reaches(work, "done");
    expect(drover.model.resultsOf("In parallel")[3]).toMatch(/They conflict with your changes.*\na\.txt/);
    expect([drover.repo.show(branch, "a.txt"), drover.repo.show(branch, "b.txt")]).toEqual(["both", "person"]);
  });

  test("it has what its commit's setup installs, made in a sandbox, and an update keeps the person's files", async () => {
    const steps = [write("needs", "a b gone more"), done(), bash("echo a b > needs; echo 2 > version"), done()];
    const work = await drover.ask("Depend", steps, { repo: "installing" });
    await drover.reaches(work, "go");
    const { path } = await checkOut(work, join(drover.folder, "a checkout"));
    const read = (name) => readFileSync(join(path, name), "utf8");
    expect(["node_modules/more", "node_modules/link", "made.txt"].map(read)).toEqual([
      `${path}/more 1\n`,
      "a b gone more",
      "1\n",
    ]);
    expect(new Repo(path).git("status", "--short")).toBe("");

    writeFileSync(join(path, "node_modules/b"), "patched");
    writeFileSync(join(path, "node_modules/mine"), "mine");
    await drover.converse("steer Depend: less");
    await until("the next offer", () => drover.model.resultsOf("Depend").length > 2);
    await drover.reaches(work, "go");
    const { stdout, stderr } = await drover.cli(["checkout", work.id]);
    expect(stdout).toBe(`${path}\n`);
    expect(stderr).toContain("1 file of yours, such as node_modules/b");
    expect(readdirSync(join(path, "node_modules"))).toEqual(["a", "b", "link", "mine"]);
    expect(["node_modules/a", "node_modules/b"].map(read)).toEqual([`${path}/a 2\n`, "patched"]);
  });

  test("a folder that is in use is refused, the user's own repository above all", async () => {
    const work = await drover.ask("Not there", [write("a.txt"), done()], { repo: "shop" });
    await drover.decide(work, "go");
    await drover.reaches(work, "done");
    const main = drover.repo.git("rev-parse", "main");
    expect(await drover.cli(["checkout", work.id, drover.repo.path])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("is not empty"),
    });
    expect(drover.repo.git("rev-parse", "main")).toBe(main);
  });
});

describe("commits", () => {
  const ownCommit = bash(
    "touch own.txt; git add -A; git commit -qm 'test: add my own' --author 'Someone Else <else@localhost>'",
  );

  test("follow the repository's convention, and bear the stated author with the requester as co-author", async () => {
    const repo = new Repo(join(drover.folder, "conventional"));
    for (const subject of ["chore: begin", "feat(cart): add totals", "fix: round them"])
      repo.commit({ "a.txt": subject }, subject);
    repo.git("commit", "--allow-empty", "--message=By the bot", "--author=Shop Bot <bot@localhost>");
    await drover.converse(`add repository ${repo.path}`);
    const { branch } = await drover.reaches(
      await drover.ask("Fix the rounding", [ownCommit, write("b.txt"), done()], { repo: "conventional", go: true }),
      "done",
    );
    expect(drover.model.requestsOf("Fix the rounding")[0].text).toMatch(
      /subject:\n.* fix: round them\n.* feat\(cart\): add totals/,
    );
    expect(
      repo
        .git("log", "--format=%s|%an <%ae>|%(trailers:key=Co-authored-by,separator=%x2C)", `main..${branch}`)
        .split("\n"),
    ).toEqual(
      ["fix: rounding", "test: add my own"].map(
        (subject) => `${subject}|Shop Bot <bot@localhost>|Co-authored-by: Developer <developer@localhost>`,
      ),
    );
  });

  test.runIf(process.env.ALL_TESTS)(
    "are signed at delivery where the user signs, and a follow-up adds to the signed branch",
    async () => {
      const repo = await addRepo("signing");
      const key = join(drover.folder, "key");
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
      writeFileSync(`${key}.allowed`, `developer@localhost ${readFileSync(`${key}.pub`)}`);
      const settings = {
        "commit.gpgSign": "true",
        "gpg.format": "ssh",
        "user.signingKey": `${key}-missing`,
        "gpg.ssh.allowedSignersFile": `${key}.allowed`,
      };
      for (const [name, value] of Object.entries(settings)) repo.git("config", name, value);

      const work = await drover.ask("Sign it", [ownCommit, write("a.txt"), done(), done(), write("b.txt"), done()], {
        repo: "signing",
        go: true,
      });
      await drover.reaches(work, "failed");
      expect(repo.branches()).toEqual([]);
      repo.git("config", "user.signingKey", key);
      await drover.converse("steer Sign it: try again");
      const { branch } = await drover.reaches(work, "done");
      const first = repo.git("rev-parse", branch);
      await drover.converse("steer Sign it: one more");
      expect((await drover.reaches(work, "done")).branch).toBe(branch);
      expect(repo.git("log", "--format=%G? %an", `main..${branch}`).split("\n")).toEqual(Array(3).fill("G Shop Bot"));
      expect(repo.git("rev-parse", `${branch}~1`)).toBe(first);
    },
  );
});
