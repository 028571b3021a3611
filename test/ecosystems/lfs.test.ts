import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../support/ecosystem.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { Repo } from "../support/repo.ts";
import { bash, done } from "../support/scripted-model.ts";

test.runIf(findProgram("git-lfs"))(
  "large files that only the remote has are fetched, and a Worker's own are delivered",
  async () => {
    const drover = await prepareDrover({ repo: { check: "grep -x 'a picture' old.png" } });
    const upstream = new Repo(join(drover.folder, "upstream"));
    upstream.git("lfs", "install", "--local");
    upstream.commit({ ".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n", "old.png": "a picture\n" });
    drover.repo.git("remote", "add", "origin", `file://${upstream.path}`);
    await drover.start();

    const work = await drover.ask("Add a picture", [bash("echo 'a new picture' > new.png"), done()], { go: true });
    expect((await drover.resultOf(work)).text).toContain("passed");
    const pointer = drover.repo.show(drover.repo.branches()[0], "new.png");
    expect(pointer).toContain("oid sha256:");
    expect(execFileSync("git", ["lfs", "smudge"], { cwd: drover.repo.path, input: `${pointer}\n` }).toString()).toBe(
      "a new picture\n",
    );
  },
);
