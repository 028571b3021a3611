import { join } from "node:path";
import { expect, test } from "vitest";
import { findSecrets } from "../../src/hosts/git/secrets.ts";
import { Repo } from "../support/repo.ts";
import { temporaryFolder } from "../support/temporary.ts";

const tokenOf = (letter) => `token = "ghp_${letter.repeat(36)}"\n`;

test("a secret is found in a merge's own lines and in a large change, and not in what the base has brought", async () => {
  const repo = new Repo(join(temporaryFolder(), "shop"), { "a.py": "a\n" });
  repo.git("branch", "work");
  const base = repo.commit({ "theirs.py": tokenOf("a") });
  repo.git("checkout", "--quiet", "work");
  repo.commit({ "b.py": "b\n" });
  repo.git("merge", "--no-commit", "main");
  const merge = repo.commit({ "a.py": tokenOf("b") });
  const large = repo.commit({ "large.py": "value = 1\n".repeat(10_000) + tokenOf("c") });

  const pathsAt = async (commit) => (await findSecrets(join(repo.path, ".git"), base, commit)).map(({ path }) => path);
  expect(await pathsAt(merge)).toEqual(["a.py"]);
  expect(await pathsAt(large)).toEqual(["large.py", "a.py"]);
});
