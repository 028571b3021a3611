// GitHub Enterprise Server on loopback: the `emulate` package, behind a front that adds what it lacks.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { createEmulator } from "emulate";
import { Actor, callApi, ForgeRepo, freePort, git, USERS, WEBHOOK_SECRET, WRITERS } from "./forge.ts";
import { githubFront } from "./github-front.ts";
import { BareRepo } from "./github-git.ts";

const VERDICTS = { approved: "APPROVE", "changes-requested": "REQUEST_CHANGES", commented: "COMMENT" };
const APP = { app_id: 1234, slug: "herder", name: "Herder" };
const PERMISSIONS = {
  metadata: "read",
  contents: "write",
  issues: "write",
  pull_requests: "write",
  actions: "write",
  checks: "read",
};

let appKey;

export async function startGitHub() {
  const folder = mkdtempSync(join(tmpdir(), "drover-github-"));
  let front;
  const listener = serve({
    fetch: (request) => front.fetch(request),
    port: 0,
    hostname: "127.0.0.1",
    overrideGlobalObjects: false,
  });
  await once(listener, "listening");
  const webUrl = `http://127.0.0.1:${listener.address().port}`;
  const apiUrl = `${webUrl}/api/v3`;

  appKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
  const logins = [...USERS, "deploy[bot]"];
  const tokens = Object.fromEntries(logins.map((login, index) => [login, `ghp_token_for_tests_${index}`]));
  const installations = [{ installation_id: 1, account: "owner" }];
  const port = await freePort();
  const emulator = await createEmulator({
    service: "github",
    port,
    baseUrl: webUrl,
    seed: {
      tokens: Object.fromEntries(logins.map((login) => [tokens[login], { login }])),
      github: {
        users: logins.map((login) => ({ login })),
        apps: [{ ...APP, private_key: appKey, permissions: PERMISSIONS, installations }],
      },
    },
  });
  front = githubFront({
    webUrl,
    emulatorUrl: `http://127.0.0.1:${port}`,
    tokens,
    folder,
    githubApp: { ...APP, private_key: appKey },
  });

  const server = { webUrl, apiUrl, tokens, folder, repositories: folder, front, Actor: GitHubActor };
  const secret = { DROVER_GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET };
  const envFor = (login) => ({ DROVER_GITHUB_TOKEN: tokens[login], ...secret });
  let repos = 0;
  return {
    name: "github",
    webUrl,
    settings: { url: apiUrl },
    env: envFor("drover"),
    envFor,
    /** The Apps that have been registered from a manifest. */
    registrations: front.registrations,
    /** In place of `env`, to run as the App `herder`. */
    appEnv: { DROVER_GITHUB_APP_ID: String(APP.app_id), DROVER_GITHUB_APP_KEY: appKey, ...secret },

    /** With no `files` it has no commit yet. */
    async createRepo({ name = `shop${++repos}`, isPublic = true, files = undefined } = {}) {
      const settings = { name, private: !isPublic, auto_init: true };
      await callApi(`${apiUrl}/user/repos`, `token ${tokens.owner}`, "POST", settings);
      const repo = new ForgeRepo(server, `owner/${name}`);
      await git(folder, "init", "--quiet", "--bare", "--initial-branch=main", `${repo.room}.git`);
      const owner = repo.as("owner");
      for (const login of WRITERS) await owner.call("PUT", `/collaborators/${login}`, { permission: "push" });
      if (files) await owner.push("main", files, "Add files");
      return repo;
    },

    async stop() {
      listener.close();
      listener.closeAllConnections();
      await emulator.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
      if (front.faults.size > 0)
        throw new Error(["These depart from GitHub's OpenAPI description:", ...front.faults].join("\n"));
    },
  };
}

class GitHubActor extends Actor {
  addWebhook(url, { secret = WEBHOOK_SECRET, type = "json" } = {}) {
    return this.call("POST", "/hooks", { config: { url, secret, content_type: type } });
  }

  assign(number, login) {
    return this.call("POST", `/issues/${number}/assignees`, { assignees: [login] });
  }

  review(number, { verdict = "commented", text = "", comments = [] }) {
    return this.call("POST", `/pulls/${number}/reviews`, {
      event: VERDICTS[verdict],
      body: text,
      comments: comments.map(({ path, line, text }) => ({ path, line, body: text })),
    });
  }

  merge(number, method = "merge") {
    return this.call("PUT", `/pulls/${number}/merge`, { merge_method: method });
  }

  /** Of `main`. `only` lists those who may merge, and `hasQueue` turns on the merge queue. */
  async protect({ checks = [], approvals = 0, isStrict = false, only = undefined, hasQueue = false }) {
    await this.call("PATCH", "", { allow_auto_merge: true });
    await this.call("PUT", "/branches/main/protection", {
      required_status_checks: { strict: isStrict, contexts: checks },
      required_pull_request_reviews: { required_approving_review_count: approvals },
      restrictions: only && { users: only },
      merge_queue: hasQueue,
    });
  }

  /** Any of `message`, a pattern; `path`, which is restricted; and `authorEmail`, an ending. */
  setRuleset(rules) {
    new BareRepo(this.repo.server.folder, this.repo.room).enforce(rules);
  }

  allowOnlySquash() {
    return this.call("PATCH", "", { allow_merge_commit: false, allow_rebase_merge: false });
  }

  /** A finished run of Actions with one job. Resolves to the run, whose `run_attempt` counts its reruns. */
  runWorkflow(commit, { name = "CI", job = "test", conclusion = "failure", log = "" } = {}) {
    return this.repo.server.front.runWorkflow(this.repo.room, this.login, { commit, name, job, conclusion, log });
  }
}
