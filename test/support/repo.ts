import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export class Repo {
  constructor(path, files) {
    this.path = path;
    mkdirSync(path, { recursive: true });
    this.git("init", "--quiet", "--initial-branch=main");
    if (files) this.commit(files);
  }

  git(...args) {
    const identity = [
      "-c",
      "user.name=Developer",
      "-c",
      "user.email=developer@localhost",
      "-c",
      "commit.gpgsign=false",
    ];
    return execFileSync("git", ["-C", this.path, ...identity, ...args], { encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content);
    }
  }

  commit(files) {
    this.write(files);
    this.git("add", "--", ...Object.keys(files));
    this.git("commit", "--quiet", "--message", "Add files");
    return this.git("rev-parse", "HEAD");
  }

  branches() {
    return this.git("branch", "--list", "drover*", "--format=%(refname:short)").split("\n").filter(Boolean);
  }

  show(branch, file) {
    return this.git("show", `${branch}:${file}`);
  }

  changedOn(branch) {
    return this.git("diff", "--name-only", `main...${branch}`).split("\n").filter(Boolean);
  }
}
