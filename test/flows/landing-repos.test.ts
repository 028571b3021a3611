// Landing in a repository that has no check, squashes, signs, and later gets an origin.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { addOrigin, after, commitToMain, maker, offer, onMain, stands } from "../support/landing.ts";

describe.runIf(process.env.ALL_TESTS)("a repository's own ways", () => {
  let drover;
  let repo;
  const config = { landing: { ahead: false, lookSeconds: 2 } };
  shareDrover({ files: { "notes.txt": "start\n" }, repo: { check: undefined }, config }, (shared) => {
    drover = shared;
    repo = shared.repo;
    repo.commit({ "more.txt": "1\n" }, "Add more (#1)");
    // They are not people's commits, so they say nothing of the habit.
    for (let index = 0; index < 30; index++)
      repo.git("commit", "--quiet", "--allow-empty", "--author=Drover <drover@localhost>", "--message=Landed");
    repo.git("switch", "--quiet", "--detach");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", `${repo.path}-key`]);
    const signing = { "gpg.format": "ssh", "user.signingKey": `${repo.path}-key`, "commit.gpgSign": "true" };
    for (const setting of Object.entries(signing)) repo.git("config", ...setting);
  });

  test("with no check a change lands only by its number, as one signed commit", async () => {
    const [work] = await offer(drover, {
      Unchecked: "for name in a b; do echo 1 > $name.txt; git add .; git commit -qm $name; done",
    });
    const tip = repo.git("rev-parse", "main");
    for (const words of ["merge all", "merge 1-99", "merge"])
      expect((await drover.converse(words)).text).toContain("with no check");
    await drover.converse(`merge ${work.number}`);
    expect(repo.git("rev-parse", "main^")).toBe(tip);
    expect(repo.git("cat-file", "commit", "main")).toContain("BEGIN SSH SIGNATURE");
  });

  test("a signed stack goes out with each branch on the one before, and lands", async () => {
    const items = await offer(drover, {
      Cellar: "echo 1 > cellar.txt",
      Floor: after("Cellar", "echo 2 >> cellar.txt"),
      Attic: after("Floor", "echo 3 >> cellar.txt"),
    });
    const numbers = items.map(({ number }) => number).join(" ");
    await drover.converse(`go ${numbers}`);
    const branches = [];
    for (const work of items) branches.push((await drover.reaches(work, "done")).branch);
    expect(repo.git("rev-list", `main..${branches[2]}`).split("\n").toReversed()).toEqual(
      branches.map((branch) => repo.git("rev-parse", branch)),
    );
    for (const branch of branches) expect(repo.git("cat-file", "commit", branch)).toContain("BEGIN SSH SIGNATURE");
    await drover.converse(`merge ${items[0].number}`);
    await stands(drover, items[2], "clean", ({ standsOn }) => standsOn?.length === 1);
    await drover.converse(`merge ${items[1].number} ${items[2].number}`);
    expect(repo.show("main", "cellar.txt")).toBe("1\n2\n3");
    for (const commit of ["main", "main^", "main^^"])
      expect(repo.git("cat-file", "commit", commit)).toContain("BEGIN SSH SIGNATURE");
  });

  test("a commit counts as rebased by its lines, and not by its author, time and subject alone", async () => {
    const write = (word) => `echo ${word} > twin.txt; git add .; git commit -qm Twin --date 2026-01-01T00:00:00Z`;
    const [first, second] = await offer(drover, { Castor: write("castor"), Pollux: write("pollux") });
    await drover.decide(second, "go");
    const { branch } = await drover.reaches(second, "done");
    await drover.converse(`merge ${first.number}`);
    await stands(drover, second, "conflicts");
    onMain(repo, () => {
      repo.git("cherry-pick", "--strategy-option=theirs", branch);
      repo.commit({ "twin.txt": "neither\n" });
    });
    await stands(drover, second, "merged");
  });

  test("a branch that is merged and deleted before main is pushed counts as merged, not as dropped", async () => {
    addOrigin(repo);
    const [own, witness] = await offer(drover, { Own: "echo 1 > own.txt", Witness: "echo mine >> notes.txt" });
    await drover.decide(own, "go");
    const { branch } = await drover.reaches(own, "done");
    const theirs = commitToMain(repo, { "notes.txt": "start\ntheirs\n" });
    onMain(repo, () => {
      repo.git("merge", "--quiet", "--no-edit", branch);
      repo.git("branch", "--delete", branch);
    });
    repo.git("push", "--quiet", "origin", `${theirs}:main`);
    await stands(drover, witness, "conflicts");
    repo.git("push", "--quiet", "origin", "main");
    await stands(drover, own, "merged");
  });

  test("a change from a named branch lands on the origin's, and is reverted there", async () => {
    repo.git("branch", "release", "main");
    repo.git("push", "--quiet", "origin", "release");
    const fix = await drover.ask("Fix", maker("echo 1 > fix.txt"), { from: "release" });
    await drover.notice(({ work, kind }) => work === fix.id && kind === "decision");
    const onRelease = () => repo.git("-C", `${repo.path}-origin.git`, "ls-tree", "--name-only", "release", "fix.txt");
    await drover.converse(`merge ${fix.number}`);
    expect(onRelease()).toBe("fix.txt");
    await drover.say(`revert ${fix.number}`);
    const revert = await drover.reaches(await drover.workTitled('Revert "Fix"'), "go");
    await drover.converse(`merge ${revert.number}`);
    expect(onRelease()).toBe("");
  });
});
