// The git side of the test GitHub: bare repositories, which are the truth about branches, diffs and conflicts.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { git } from "./forge.ts";

/** Each rule prints its violation, if the new `$commits` have one. */
const RULES = {
  message: (pattern) => `for commit in $commits; do git log -1 --format=%B $commit | grep -Eq '${pattern}' ||
    printf '%s\\n' '- Commit message must match a given regex pattern: ${pattern}' '  Found 1 violation:' "  $commit"; done`,
  path: (path) => `[ -z "$(git log --no-walk --format= --name-only $commits -- '${path}')" ] ||
    printf '%s\\n' '- GITHUB PUSH PROTECTION' '    - File path is restricted' '       ${path}'`,
  authorEmail: (ending) => `! git log --no-walk --format=%ae $commits | grep -qv '${ending}$' ||
    echo '- Commit author email address must end with a matching pattern: ${ending}'`,
};

export class BareRepo {
  #pulls = new Map();
  #branches;

  constructor(folder, room) {
    this.folder = folder;
    this.path = join(folder, `${room}.git`);
  }

  /** Each branch's commit, by its name. Git is asked once after each push. */
  branches() {
    this.#branches ??= this.branchesWhere();
    return this.#branches;
  }

  noticePush() {
    this.#branches = undefined;
  }

  async branchesWhere(...filter) {
    const listed = await git(
      this.path,
      "for-each-ref",
      "--format=%(refname:strip=2) %(objectname)",
      ...filter,
      "refs/heads",
    );
    return new Map(listed ? listed.split("\n").map((line) => line.split(" ")) : []);
  }

  async pointPullAt(number, commit) {
    if (!commit || this.#pulls.get(number) === commit) return;
    this.#pulls.set(number, commit);
    await git(this.path, "update-ref", `refs/pull/${number}/head`, commit);
  }

  diff({ base, head }) {
    return git(this.path, "diff", `${base.sha}...${head.sha}`);
  }

  /** The commit that merges the pull request, in a clone of its own, or undefined if there is a conflict. */
  async tryMerge({ base, head, number, title }, method = "merge") {
    const clone = mkdtempSync(join(this.folder, "merge-"));
    await git(clone, "clone", "--quiet", "--shared", "--branch", base.ref, this.path, ".");
    const steps = {
      merge: [["merge", "--no-ff", "--message", `Merge ${head.ref}`, head.sha]],
      squash: [
        ["merge", "--squash", head.sha],
        ["commit", "--message", `${title} (#${number})`],
      ],
      rebase: [["rebase", "--force-rebase", base.ref, head.sha]],
    };
    try {
      for (const step of steps[method]) await git(clone, ...step);
    } catch {
      return undefined;
    }
    const commit = await git(clone, "rev-parse", "HEAD");
    return { commit, push: () => git(clone, "push", "--quiet", "origin", `${commit}:refs/heads/${base.ref}`) };
  }

  async isBehind({ base, head }) {
    return (await git(this.path, "merge-base", base.sha, head.sha)) !== base.sha;
  }

  /** A ruleset for all branches, in place of the last. It refuses a push in GitHub's words. */
  enforce(rules) {
    const checks = Object.entries(rules).map(([name, setting]) => RULES[name](setting));
    const hook = `#!/bin/sh
read old new ref
commits=$(git rev-list $new --not --all)
[ -n "$commits" ] || exit 0
violations=$(${checks.join("\n")})
[ -n "$violations" ] || exit 0
printf 'error: GH013: Repository rule violations found for %s.\\n\\n%s\\n' $ref "$violations"
exit 1
`;
    mkdirSync(join(this.path, "hooks"), { recursive: true });
    writeFileSync(join(this.path, "hooks/pre-receive"), hook, { mode: 0o755 });
  }

  /** Git's own smart HTTP server, which is a CGI program. */
  async serve(request) {
    const url = new URL(request.url);
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: this.folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "git",
      REQUEST_METHOD: request.method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: request.headers.get("content-type") ?? "",
      HTTP_CONTENT_ENCODING: request.headers.get("content-encoding") ?? "",
    };
    const body = Buffer.from(await request.arrayBuffer());
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => {}).end(body);
    const output = await buffer(backend.stdout);
    const blank = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, blank).toString().split("\r\n");
    const headers = new Headers(lines.map((line) => line.split(/: (.*)/, 2)));
    const status = Number.parseInt(headers.get("status") ?? "200", 10);
    return new Response(output.subarray(blank + 4), { status, headers });
  }
}
