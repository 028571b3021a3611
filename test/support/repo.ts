import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SETTINGS = "[user]\nname = Developer\nemail = developer@localhost\n[commit]\ngpgSign = false\n";

/** A file that starts with #! is made executable. */
export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

export class Repo {
  constructor(path, files) {
    this.path = path;
    mkdirSync(path, { recursive: true });
    this.git("init", "--quiet", "--initial-branch=main");
    appendFileSync(join(path, ".git/config"), SETTINGS);
    if (files) this.commit(files);
  }

  git(...args) {
    return execFileSync("git", ["-C", this.path, ...args], { encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  write(files) {
    writeFiles(this.path, files);
  }

  commit(files, message = "Add files") {
    this.write(files);
    this.git("add", "--", ...Object.keys(files));
    this.git("commit", "--quiet", "--message", message);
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
