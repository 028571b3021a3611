// A repository on a test forge, and people acting in it. `startGitHub` and `startGitea` both hand these out.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { writeFiles } from "./repo.ts";

/** All but `stranger` may write to every repository. `drover` is the account in a forge's `env`. */
export const USERS = ["owner", "member", "stranger", "drover"];
export const WRITERS = ["member", "drover"];
export const WEBHOOK_SECRET = "a-secret-for-webhooks";

/** Never blocks, since the server that git talks to may be in this very process. */
export async function git(folder, ...args) {
  const identity = ["-c", "user.name=Developer", "-c", "user.email=developer@localhost", "-c", "commit.gpgSign=false"];
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0" };
  return (await promisify(execFile)("git", ["-C", folder, ...identity, ...args], { env })).stdout.trimEnd();
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export async function callApi(url, authorization, method, body) {
  const headers = { authorization, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok)
    throw Object.assign(new Error(`${method} ${url}: ${response.status} ${text}`), { status: response.status });
  return text ? JSON.parse(text) : undefined;
}

export class ForgeRepo {
  /** `server` has `webUrl`, `apiUrl`, `tokens` by login, a `folder` to clone into, the folder of its
   * `repositories`, and its kind of `Actor`. */
  constructor(server, room) {
    this.server = server;
    this.room = room;
    this.gitUrl = `${server.webUrl}/${room}.git`;
    this.path = join(server.repositories, `${room}.git`);
  }

  gitUrlFor(login) {
    return this.gitUrl.replace("://", `://${login}:${this.server.tokens[login]}@`);
  }

  as(login) {
    return new this.server.Actor(this, login);
  }

  read(path) {
    return this.as("owner").call("GET", path);
  }

  /** Oldest first, as are all lists here. */
  async comments(number) {
    const comments = await this.read(`/issues/${number}/comments?per_page=100`);
    return comments.map(({ id, user, body }) => ({ id, author: user.login, body }));
  }

  /** GitHub's, with the replies. An issue has none, and Gitea lists them only by review. */
  async lineComments(number) {
    const comments = await this.read(`/pulls/${number}/comments?per_page=100`).catch((error) =>
      error.status === 404 ? [] : Promise.reject(error),
    );
    return comments.map(({ id, user, body }) => ({ id, author: user.login, body }));
  }

  async issues() {
    const issues = (await this.read("/issues?state=all&per_page=100")).filter((issue) => !issue.pull_request);
    return issues.map(summaryOf).sort(byNumber);
  }

  async pulls() {
    const pullOf = (pull) => ({
      ...summaryOf(pull),
      state: pull.merged_at ? "merged" : pull.state,
      isDraft: pull.draft,
      reviewers: (pull.requested_reviewers ?? []).map(({ login }) => login),
      branch: pull.head.ref,
      head: pull.head.sha,
      baseBranch: pull.base.ref,
    });
    return (await this.read("/pulls?state=all&per_page=100")).map(pullOf).sort(byNumber);
  }

  async reviews(number) {
    const reviews = [];
    for (const { id, user, body, state } of await this.read(`/pulls/${number}/reviews`)) {
      if (state === "REQUEST_REVIEW") continue;
      const listed = await this.read(`/pulls/${number}/reviews/${id}/comments`);
      const comments = listed.map(({ path, line, position, body }) => ({ path, line: line ?? position, body }));
      reviews.push({ author: user.login, body, comments });
    }
    return reviews;
  }

  /** Undefined if there is no such branch. */
  async head(branch = "main") {
    return (await git(this.path, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`)) || undefined;
  }

  show(branch, file) {
    return git(this.path, "show", `${branch}:${file}`);
  }

  /** A new clone whose `origin` holds that user's login. It goes when the forge stops. */
  async clone(login = "owner") {
    const folder = mkdtempSync(join(this.server.folder, "clone-"));
    await git(folder, "clone", "--quiet", "--template=", this.path, ".");
    await git(folder, "remote", "set-url", "origin", this.gitUrlFor(login));
    return folder;
  }
}

/** What people do alike on both forges. Each adds `assign`, `review`, `merge`, `protect`, `allowOnlySquash` and `addWebhook`. */
export class Actor {
  constructor(repo, login) {
    this.repo = repo;
    this.login = login;
  }

  call(method, path, body) {
    const { server, room } = this.repo;
    return callApi(`${server.apiUrl}/repos/${room}${path}`, `token ${server.tokens[this.login]}`, method, body);
  }

  async openIssue(title, body = "") {
    return (await this.call("POST", "/issues", { title, body })).number;
  }

  async openPull(branch, title, body = "") {
    return (await this.call("POST", "/pulls", { head: branch, base: "main", title, body })).number;
  }

  async comment(number, body) {
    return (await this.call("POST", `/issues/${number}/comments`, { body })).id;
  }

  editComment(id, body) {
    return this.call("PATCH", `/issues/comments/${id}`, { body });
  }

  deleteComment(id) {
    return this.call("DELETE", `/issues/comments/${id}`);
  }

  requestReview(number, login) {
    return this.call("POST", `/pulls/${number}/requested_reviewers`, { reviewers: [login] });
  }

  async label(number, name) {
    await this.call("POST", "/labels", { name, color: "ededed" });
    return this.call("POST", `/issues/${number}/labels`, { labels: [name] });
  }

  closePull(number) {
    return this.call("PATCH", `/pulls/${number}`, { state: "closed" });
  }

  setStatus(commit, { name = "ci", state = "failure", description = "", url = "" } = {}) {
    return this.call("POST", `/statuses/${commit}`, { context: name, state, description, target_url: url });
  }

  /** Commits the files on top of the branch, or of `main` if it is new. Resolves to the commit. */
  async push(branch, files, message = "Change files") {
    const folder = await this.repo.clone(this.login);
    await git(folder, "checkout", "--quiet", branch).catch(() => git(folder, "checkout", "--quiet", "-B", branch));
    writeFiles(folder, files);
    await git(folder, "add", "--all");
    await git(folder, "commit", "--quiet", "--message", message);
    await git(folder, "push", "--quiet", "origin", branch);
    return git(folder, "rev-parse", "HEAD");
  }
}

const summaryOf = ({ number, title, body, user, state, html_url }) => ({
  number,
  title,
  body,
  state,
  author: user.login,
  url: html_url,
});
const byNumber = (one, other) => one.number - other.number;
