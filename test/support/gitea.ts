// A real Gitea on loopback. It takes a few seconds to start, so share one, and give each test a repository.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Actor, callApi, ForgeRepo, freePort, USERS, WEBHOOK_SECRET, WRITERS } from "./forge.ts";
import { until } from "./until.ts";

// Gitea refuses to run as root, so root runs it under another id in a user namespace.
const AS_A_USER =
  process.getuid() === 0
    ? ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--die-with-parent", "--unshare-pid"]
    : [];
const PASSWORD = "a-password-for-tests";
const VERDICTS = { approved: "APPROVED", "changes-requested": "REQUEST_CHANGES", commented: "COMMENT" };
const EVENTS = ["push", "issues", "issue_comment", "pull_request", "status"];

const settingsFor = (folder, port) => `
RUN_MODE = prod
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[repository]
ROOT = ${folder}/repositories
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$16
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;

export async function startGitea() {
  const folder = mkdtempSync(join(tmpdir(), "drover-gitea-"));
  const port = await freePort();
  const webUrl = `http://127.0.0.1:${port}`;
  const apiUrl = `${webUrl}/api/v1`;
  writeFileSync(join(folder, "app.ini"), settingsFor(folder, port));
  const command = (...words) => {
    const [program, ...args] = [...AS_A_USER, "gitea", "--config", join(folder, "app.ini"), ...words];
    return [program, args, { cwd: folder, env: { PATH: process.env.PATH, HOME: folder, USER: "git", GOGC: "400" } }];
  };

  const [program, args, options] = command("web");
  const child = spawn(program, args, options);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const ended = once(child, "close").catch((error) => (output += error.message));
  await Promise.race([
    until("Gitea", () => child.exitCode !== null || callApi(`${apiUrl}/version`, "", "GET").catch(() => undefined)),
    ended,
  ]);
  if (child.exitCode !== null) throw new Error(`Gitea did not start. Is \`gitea\` on PATH?\n${output}`);

  const asUser = (login, method, path, body) =>
    callApi(apiUrl + path, `Basic ${btoa(`${login}:${PASSWORD}`)}`, method, body);
  const admin = ["--username=admin", `--password=${PASSWORD}`, "--email=admin@example.com", "--admin"];
  await promisify(execFile)(...command("admin", "user", "create", ...admin, "--must-change-password=false"));
  const tokens = {};
  for (const username of USERS) {
    const account = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
    await asUser("admin", "POST", "/admin/users", account);
    // Drover's are the scopes that its guide asks for.
    const scopes = username === "drover" ? ["write:repository", "write:issue", "read:user"] : ["all"];
    tokens[username] = (await asUser(username, "POST", `/users/${username}/tokens`, { name: "tests", scopes })).sha1;
  }

  const server = { webUrl, apiUrl, tokens, folder, repositories: join(folder, "repositories"), Actor: GiteaActor };
  const envFor = (login) => ({ DROVER_GITEA_TOKEN: tokens[login], DROVER_GITEA_WEBHOOK_SECRET: WEBHOOK_SECRET });
  let repos = 0;
  return {
    name: "gitea",
    webUrl,
    settings: { url: webUrl },
    env: envFor("drover"),
    envFor,

    /** With no `files` it has no commit yet. */
    async createRepo({ name = `shop${++repos}`, isPublic = true, files = undefined } = {}) {
      await asUser("owner", "POST", "/user/repos", { name, private: !isPublic, default_branch: "main" });
      const repo = new ForgeRepo(server, `owner/${name}`);
      const owner = repo.as("owner");
      for (const login of WRITERS) await owner.call("PUT", `/collaborators/${login}`, { permission: "write" });
      if (files) {
        await owner.push("main", files, "Add files");
        await until("Gitea to see the push", async () => !(await repo.read("")).empty);
      }
      return repo;
    },

    async stop() {
      child.kill("SIGKILL");
      await ended;
      rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

class GiteaActor extends Actor {
  addWebhook(url, { secret = WEBHOOK_SECRET, type = "json" } = {}) {
    const config = { url, secret, content_type: type };
    return this.call("POST", "/hooks", { type: "gitea", active: true, events: EVENTS, config });
  }

  assign(number, login) {
    return this.call("PATCH", `/issues/${number}`, { assignees: [login] });
  }

  review(number, { verdict = "commented", text = "", comments = [] }) {
    return this.call("POST", `/pulls/${number}/reviews`, {
      event: VERDICTS[verdict],
      body: text,
      comments: comments.map(({ path, line, text }) => ({ path, new_position: line, body: text })),
    });
  }

  /** Of `main`, where writers may still push. `only` lists those who may merge. */
  protect({ checks = [], approvals = 0, isStrict = false, only = undefined }) {
    return this.call("POST", "/branch_protections", {
      rule_name: "main",
      enable_push: true,
      enable_status_check: checks.length > 0,
      status_check_contexts: checks,
      required_approvals: approvals,
      block_on_outdated_branch: isStrict,
      enable_merge_whitelist: only !== undefined,
      merge_whitelist_usernames: only,
    });
  }

  allowOnlySquash() {
    const others = { allow_merge_commits: false, allow_rebase: false, allow_rebase_explicit: false };
    return this.call("PATCH", "", { has_pull_requests: true, allow_squash_merge: true, ...others });
  }

  /** Gitea refuses while it is still checking for conflicts. A look at the pull request has it check again. */
  async merge(number, method = "merge") {
    let refusal;
    const refused = async (error) => {
      if (error.status !== 405) throw error;
      refusal = error;
      await this.call("GET", `/pulls/${number}`);
    };
    const attempt = () => this.call("POST", `/pulls/${number}/merge`, { Do: method }).then(() => true, refused);
    await until("Gitea to merge", attempt).catch((error) => Promise.reject(refusal ?? error));
  }
}
