// What the emulator lacks or gets wrong, written from GitHub's API description. All else is passed on to it.

import { createHash, createHmac } from "node:crypto";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { addCi } from "./github-ci.ts";
import { addColleague } from "./github-colleague.ts";
import { BareRepo } from "./github-git.ts";
import { addManifests } from "./github-manifest.ts";
import { addMerging } from "./github-merging.ts";
import { operationFor } from "./github-openapi.ts";

const REPO = "/api/v3/repos/:owner/:name";
const NO_COMMIT = "0".repeat(40);

const now = () => new Date().toISOString();
// The emulator has milliseconds, which would hide every fault in handling GitHub's whole seconds.
const asJson = (value) => JSON.stringify(value).replace(/(T\d\d:\d\d:\d\d)\.\d{3}Z"/g, '$1Z"');
// Where the emulator has null, GitHub leaves the field out.
const asOnGitHub = (key, value) => (key === "in_reply_to_id" && value === null ? undefined : value);
const refuse = (status, message) => new HTTPException(status, { res: Response.json({ message }, { status }) });

export function githubFront({ webUrl, emulatorUrl, tokens, folder, githubApp }) {
  const app = new Hono();
  const logins = new Map(Object.entries(tokens).map(([login, token]) => [token, login]));
  const repos = new Map();
  let lastId = 1000;

  function repoOf(room) {
    if (!repos.has(room)) {
      const empty = { hooks: [], events: [], statuses: [], runs: [], heads: new Map(), changed: new Map() };
      repos.set(room, {
        room,
        bare: new BareRepo(folder, room),
        sending: Promise.resolve(),
        merges: new Map(),
        mergeCommits: new Map(),
        protections: new Map(),
        ...empty,
      });
    }
    return repos.get(room);
  }

  /** The emulator's answers hold until something is written. One list of comments takes a request for each issue. */
  const answers = new Map();

  async function emulate(authorization, method, path, body) {
    const ask = () => askEmulator(authorization, method, path, body);
    const key = `${authorization} ${path}`;
    if (method === "GET" && !answers.has(key)) answers.set(key, ask());
    const { response, text } = await (method === "GET" ? answers.get(key) : ask().finally(() => answers.clear()));
    if (!response.ok) throw refuse(response.status, JSON.parse(text).message);
    return { value: text ? JSON.parse(text, asOnGitHub) : null, link: response.headers.get("link") };
  }

  async function askEmulator(authorization, method, path, body) {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(emulatorUrl + path, { method, headers, body: body && JSON.stringify(body) });
    return { response, text: await response.text() };
  }

  const asOwner = async (repo, path, method = "GET", body = undefined) =>
    (await emulate(`token ${tokens.owner}`, method, `/repos/${repo.room}${path}`, body)).value;

  async function allOf(repo, path) {
    const items = [];
    for (let page = 1; items.length === (page - 1) * 100; page++) {
      items.push(...(await asOwner(repo, `${path}?state=all&per_page=100&page=${page}`)));
    }
    return items;
  }

  const userOf = (login) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" });
  const senderOf = (c) => userOf(logins.get(c.req.header("authorization").split(" ")[1]));
  const repoIn = (c) => repoOf(`${c.req.param("owner")}/${c.req.param("name")}`);

  async function passOn(c, body) {
    const { pathname, search } = new URL(c.req.url);
    const sent = body ?? (["GET", "DELETE"].includes(c.req.method) ? undefined : await c.req.json());
    const path = pathname.replace("/api/v3", "") + search;
    const { value, link } = await emulate(c.req.header("authorization"), c.req.method, path, sent);
    if (link) c.header("link", link.replaceAll(emulatorUrl, `${webUrl}/api/v3`));
    return value;
  }

  /** Where Drover or this stand-in has departed from GitHub's description. */
  const faults = new Set();

  function noteFault(c, who, fault) {
    const line = `${who} ${c.req.method} ${c.req.path.replace("/api/v3", "")}: ${fault}`;
    if (!faults.has(line)) console.error(line);
    faults.add(line);
  }

  /** `value` needs only the fields that matter. For Drover the rest is filled in, and the whole is checked. */
  function answer(c, value) {
    const operation = c.get("operation");
    const status = operation?.successStatus ?? (c.req.method === "POST" ? 201 : 200);
    if (status === 204) return c.body(null, 204);
    const whole = operation?.complete(status, JSON.parse(asJson(value))) ?? { value };
    if (whole.fault) noteFault(c, "The stand-in's answer to", whole.fault);
    const body = asJson(whole.value);
    c.header("content-type", "application/json; charset=utf-8");
    if (c.req.method !== "GET") return c.body(body, status);
    const etag = `W/"${createHash("sha256").update(body).digest("hex")}"`;
    return c.req.header("if-none-match") === etag ? c.body(null, 304) : c.body(body, 200, { etag });
  }

  function pageOf(c, items) {
    const size = Math.min(100, Number(c.req.query("per_page") ?? 30));
    const page = Number(c.req.query("page") ?? 1);
    const next = new URL(c.req.url);
    next.searchParams.set("page", String(page + 1));
    if (items.length > page * size) c.header("link", `<${next}>; rel="next"`);
    return items.slice((page - 1) * size, page * size);
  }

  // Webhooks

  function deliver(repo, event, payload) {
    for (const { url, secret, content_type } of repo.hooks) {
      const post = async () => {
        const json = asJson({ repository: await asOwner(repo, ""), ...payload });
        const isForm = content_type === "form";
        const body = isForm ? new URLSearchParams({ payload: json }).toString() : json;
        const headers = {
          "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
          "x-github-event": event,
          "x-github-delivery": crypto.randomUUID(),
          "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
        };
        await (await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(10_000) })).text();
      };
      // GitHub does not send a failed one again.
      repo.sending = repo.sending.then(post).catch(() => {});
    }
  }

  app.post("/relay/:owner/:name", async (c) => {
    // It comes before the answer to the write that it tells of.
    answers.clear();
    const repo = repoIn(c);
    const payload = await c.req.json();
    if (payload.pull_request) payload.pull_request = await withCommits(repo, payload.pull_request);
    if (payload.action === "review_requested")
      payload.requested_reviewer = payload.pull_request.requested_reviewers.at(-1);
    deliver(repo, c.req.header("x-github-event"), payload);
    return c.body(null, 204);
  });

  // Git

  async function withCommits(repo, pull) {
    const branches = await repo.bare.branches();
    if (pull.state === "open" || !repo.heads.has(pull.number)) repo.heads.set(pull.number, branches.get(pull.head.ref));
    const head = { ...pull.head, sha: repo.heads.get(pull.number) };
    await repo.bare.pointPullAt(pull.number, head.sha);
    const base = { ...pull.base, sha: branches.get(pull.base.ref) };
    return { ...pull, head, base, merge_commit_sha: repo.mergeCommits.get(pull.number) ?? null };
  }

  const pullOf = async (repo, number) => withCommits(repo, await asOwner(repo, `/pulls/${number}`));

  async function announcingPushes(repo, sender, change) {
    const before = await repo.bare.branches();
    const result = await change();
    repo.bare.noticePush();
    for (const [branch, after] of await repo.bare.branches()) {
      if (before.get(branch) === after) continue;
      deliver(repo, "push", { ref: `refs/heads/${branch}`, before: before.get(branch) ?? NO_COMMIT, after, sender });
      for (const pull of await asOwner(repo, `/pulls?head=${encodeURIComponent(branch)}`)) {
        deliver(repo, "pull_request", { action: "synchronize", pull_request: await withCommits(repo, pull), sender });
      }
    }
    return result;
  }

  app.all("/:owner/:name{[^/]+\\.git}/*", async (c) => {
    const repo = repoOf(`${c.req.param("owner")}/${c.req.param("name").replace(/\.git$/, "")}`);
    const login = logins.get(atob(c.req.header("authorization")?.split(" ")[1] ?? "").split(":")[1]);
    if (c.req.url.endsWith("git-receive-pack") || (await asOwner(repo, "")).private) {
      if (!login) return c.body(null, 401, { "www-authenticate": 'Basic realm="GitHub"' });
      if (login === "stranger") return c.body(null, 403);
    }
    const serve = () => repo.bare.serve(c.req.raw);
    return c.req.path.endsWith("git-receive-pack") ? announcingPushes(repo, userOf(login), serve) : serve();
  });

  // The API

  app.get("/logs/:owner/:name/:job", (c) =>
    c.text(repoIn(c).runs.find(({ job }) => job.id === Number(c.req.param("job"))).log),
  );

  // The people in a test set things up with requests that stand for GitHub's web pages too.
  app.use("/api/v3/*", async (c, next) => {
    if (!/^drover/i.test(c.req.header("user-agent") ?? "")) return next();
    const { pathname, searchParams } = new URL(c.req.url);
    const operation = operationFor(c.req.method, pathname.replace("/api/v3", ""));
    const body = c.req.method === "GET" ? undefined : JSON.parse((await c.req.text()) || "null");
    const fault = operation ? operation.faultInRequest(searchParams, body) : "GitHub has no such route";
    if (fault) {
      noteFault(c, "Drover's", fault);
      throw refuse(operation ? 422 : 404, fault);
    }
    c.set("operation", operation);
    await next();
  });

  const { registrations } = addManifests(app, { webUrl, answer, refuse, userOf }, githubApp);

  app.use("/api/v3/*", async (c, next) => {
    // The emulator checks an App's signature, but takes any unknown token for its first user's.
    const token = c.req.header("authorization")?.split(" ")[1] ?? "";
    if (!logins.has(token) && !token.startsWith("eyJ")) throw refuse(401, "Bad credentials");
    await next();
  });

  async function isMergeable(repo, pull) {
    const commits = `${pull.base.sha} ${pull.head.sha}`;
    if (!repo.merges.has(commits)) repo.merges.set(commits, Boolean(await repo.bare.tryMerge(pull)));
    return repo.merges.get(commits);
  }

  async function land(repo, pull, method, sender) {
    const merge = await repo.bare.tryMerge(pull, method);
    if (!merge) throw refuse(405, "Pull Request is not mergeable");
    repo.mergeCommits.set(pull.number, merge.commit);
    await announcingPushes(repo, sender, merge.push);
    const path = `/repos/${repo.room}/pulls/${pull.number}/merge`;
    await emulate(`token ${tokens[sender.login]}`, "PUT", path, { merge_method: method });
    return merge.commit;
  }

  const runMergeQueue = addMerging(app, {
    repoOf,
    repoIn,
    senderOf,
    asOwner,
    pullOf,
    isMergeable,
    land,
    answer,
    refuse,
  });

  app.get("/api/v3/app", async (c) => answer(c, { ...(await passOn(c)), owner: userOf("owner") }));

  app.post("/api/v3/app/installations/:id/access_tokens", async (c) => {
    const minted = await passOn(c);
    logins.set(minted.token, "herder[bot]");
    return answer(c, minted);
  });

  app.post(`${REPO}/hooks`, async (c) => {
    const repo = repoIn(c);
    if (repo.hooks.push((await c.req.json()).config) === 1) {
      const events = ["issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment"];
      await passOn(c, { events, config: { url: `${webUrl}/relay/${repo.room}`, content_type: "json" } });
    }
    return answer(c, {});
  });

  app.get(`${REPO}/branches/:branch`, async (c) => {
    const sha = (await repoIn(c).bare.branches()).get(c.req.param("branch"));
    if (!sha) throw refuse(404, "Branch not found");
    return answer(c, { name: c.req.param("branch"), commit: { sha } });
  });

  /** Every pull request is an issue too, which the emulator forgets. */
  async function issuesOf(repo) {
    const pulls = (await allOf(repo, "/pulls")).map((pull) => ({ ...pull, pull_request: { url: pull.url } }));
    const dated = (issue) => ({
      ...issue,
      updated_at: [issue.updated_at, repo.changed.get(issue.number) ?? ""].sort()[1],
    });
    return [...(await allOf(repo, "/issues")), ...pulls].map(dated).sort((one, other) => other.number - one.number);
  }

  const issueIn = async (c) =>
    (await issuesOf(repoIn(c))).find(({ number }) => number === Number(c.req.param("number")));

  app.get(`${REPO}/issues`, async (c) => {
    const since = new Date(c.req.query("since") ?? 0);
    const issues = (await issuesOf(repoIn(c))).filter(({ updated_at }) => new Date(updated_at) >= since);
    return answer(c, pageOf(c, issues));
  });

  app.get(`${REPO}/issues/comments`, async (c) => {
    const repo = repoIn(c);
    const since = new Date(c.req.query("since") ?? 0);
    const comments = [];
    for (const { number } of await issuesOf(repo)) comments.push(...(await allOf(repo, `/issues/${number}/comments`)));
    const fresh = comments.filter(({ updated_at }) => new Date(updated_at) >= since);
    return answer(
      c,
      pageOf(
        c,
        fresh.sort((one, other) => one.id - other.id),
      ),
    );
  });

  const kit = {
    REPO,
    webUrl,
    repoOf,
    repoIn,
    senderOf,
    userOf,
    passOn,
    answer,
    pageOf,
    deliver,
    now,
    refuse,
    asOwner,
    allOf,
    issueIn,
    withCommits,
    pullOf,
    isMergeable,
    nextId: () => ++lastId,
  };
  const added = { ...addColleague(app, kit), ...addCi(app, kit) };

  app.all("/api/v3/*", async (c) => answer(c, await passOn(c)));

  return { fetch: app.fetch, faults, registrations, runMergeQueue, ...added };
}
