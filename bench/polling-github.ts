// As much of GitHub as polling reads, with the bodies of its OpenAPI description's examples.
// Only a 304 is free. An ETag holds for one token, and a push changes every body that embeds the whole repository.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const [REPOS, PULLS] = [30, 100];
const RUNS = { main: 30, pull: 10 };
/** A commit's runs end one after another within this time. */
const CI_MS = 8 * 60_000;
const [LIMIT, HOUR_MS] = [5000, 3_600_000];

const dated = (ms) => new Date(ms).toISOString().replace(/\.\d+/, "");

export class SimulatedGitHub {
  all = 0;
  counted = 0;
  failures = 0;
  #lastId = 0;
  #resetAt = 0;
  #examples;
  #options;

  constructor(data, { seesCheckRuns = true, usedByOthers = 0 }) {
    this.#examples = JSON.parse(readFileSync(join(data, "github-api-examples.json"), "utf8"));
    this.#options = { seesCheckRuns, usedByOthers };
    const at = Date.now() - 24 * HOUR_MS;
    this.repos = Array.from({ length: REPOS }, (_, index) => {
      const repo = { id: index + 1, room: `acme/repo${index}`, pushedAt: at, commits: new Map(), comments: [] };
      repo.main = { repo, runs: RUNS.main };
      return repo;
    });
    this.pulls = Array.from({ length: PULLS }, (_, index) => {
      return { repo: this.repos[index % REPOS], number: index + 1, runs: RUNS.pull, updatedAt: at, reviews: [] };
    });
    for (const branch of [...this.pulls, ...this.repos.map(({ main }) => main)]) this.push(branch, { at });
  }

  push(branch, { at = Date.now(), fails = false }) {
    const id = ++this.#lastId;
    branch.commit = { id, sha: hash("sha1", String(id)), at, fails, runs: branch.runs };
    branch.repo.commits.set(branch.commit.sha, branch.commit);
    branch.repo.pushedAt = branch.updatedAt = at;
    if (fails) this.failures += 2;
  }

  comment(pull) {
    pull.updatedAt = Date.now();
    pull.repo.comments.push({ id: ++this.#lastId, number: pull.number, at: Date.now() });
  }

  review(pull) {
    pull.updatedAt = Date.now();
    pull.reviews.push({ id: ++this.#lastId, state: "APPROVED", submitted_at: dated(Date.now()) });
  }

  answer(url, { headers: sent }) {
    this.all += 1;
    const path = url.pathname.replace("/api/v3", "");
    // An App's own requests are not its installation's.
    if (path === "/app") return Response.json({ slug: "drover" });
    if (path.endsWith("/installation")) return Response.json({ id: 1 });
    if (path.endsWith("/access_tokens"))
      return Response.json({ token: `ghs_simulated_${++this.#lastId}`, expires_at: dated(Date.now() + HOUR_MS) });

    if (Date.now() >= this.#resetAt)
      [this.#resetAt, this.remaining] = [Date.now() + HOUR_MS, LIMIT - this.#options.usedByOthers];
    const {
      status = 200,
      state,
      body,
    } = this.remaining > 0 ? this.#page(path, url.searchParams) : refusal(403, "API rate limit exceeded");
    const etag = `"${hash("sha1", sent.authorization + JSON.stringify(state))}"`;
    const isFree = status === 200 && sent["if-none-match"] === etag;
    if (!isFree) [this.counted, this.remaining] = [this.counted + 1, Math.max(this.remaining - 1, 0)];
    const headers = {
      etag,
      date: new Date().toUTCString(),
      "x-ratelimit-limit": String(LIMIT),
      "x-ratelimit-remaining": String(this.remaining),
      "x-ratelimit-reset": String(Math.ceil(this.#resetAt / 1000)),
    };
    return isFree ? new Response(null, { status: 304, headers }) : Response.json(body(), { status, headers });
  }

  /** `state` is all that can change in the page, and `body` makes the whole of it. */
  #page(path, query) {
    if (path === "/user") return { state: 0, body: () => ({ login: "drover" }) };
    const examples = this.#examples;
    const [, room, rest] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(path);
    const repo = this.repos.find((each) => each.room === room);
    const pulls = this.pulls.filter((each) => each.repo === repo);
    const pull = pulls.find(({ number }) => number === Number(rest.split("/")[2]));
    const since = Date.parse(query.get("since"));
    const one = (kind, state) => ({ state, body: () => ({ ...examples[kind], ...state }) });
    const many = (kind, state, wrap = (items) => items) => ({
      state,
      body: () => wrap(state.map((each) => ({ ...examples[kind], ...each }))),
    });
    const issueOf = ({ number, updatedAt }) => ({ number, state: "open", updated_at: dated(updatedAt) });

    switch (rest.replace(/\/(\d+|[0-9a-f]{40})(?=\/|$)/g, "/*")) {
      case "":
        return one("repo", { id: repo.id, full_name: room, default_branch: "main", pushed_at: dated(repo.pushedAt) });
      case "/branches/main":
        return one("branch", { commit: { ...examples.branch.commit, sha: repo.main.commit.sha } });
      case "/issues":
        return many("issue", pulls.filter(({ updatedAt }) => updatedAt >= since).map(issueOf));
      case "/issues/comments":
        return many(
          "line",
          repo.comments
            .filter(({ at }) => at >= since)
            .map(({ id, number, at }) => ({
              id,
              issue_url: `/${number}`,
              created_at: dated(at),
              updated_at: dated(at),
            })),
        );
      // Each event embeds its issue as it is now.
      case "/issues/events":
        return { ...many("event", Array(99).fill({})), state: pulls.map(issueOf) };
      case "/pulls/*": {
        const head = { ...examples.pull.head, sha: pull.commit.sha };
        const fields = { ...issueOf(pull), merged_at: null, head };
        return { ...one("pull", fields), state: [issueOf(pull), head.sha, repo.pushedAt, runsOf(pull.commit).at(-1)] };
      }
      case "/pulls/*/comments":
        return many("line", []);
      case "/pulls/*/reviews":
        return many("line", pull.reviews);
      case "/actions/runs":
        return many("run", runsOf(repo.commits.get(query.get("head_sha"))), (workflow_runs) => ({ workflow_runs }));
      case "/commits/*/check-runs": {
        if (!this.#options.seesCheckRuns) return refusal(403, "Resource not accessible by personal access token");
        const jobs = runsOf(repo.commits.get(rest.split("/")[2]));
        const app = { ...examples.checkRun.app, slug: "github-actions" };
        return many("checkRun", jobs, (runs) => ({ check_runs: runs.map((run) => ({ ...run, app })) }));
      }
      case "/commits/*/status":
        return one("status", {});
      default:
        throw new Error(`The benchmark's GitHub has no ${path}`);
    }
  }
}

function refusal(status, message) {
  return { status, body: () => ({ message }) };
}

/** Of a commit that fails, the first run and the last do. */
function runsOf({ id, sha, at, runs, fails }) {
  return Array.from({ length: runs }, (_, index) => {
    const endsAt = at + (CI_MS * (index + 1)) / runs;
    const hasEnded = endsAt <= Date.now();
    const conclusion = fails && [0, runs - 1].includes(index) ? "failure" : "success";
    return {
      id: id * 100 + index,
      workflow_id: index,
      name: `Workflow ${index}`,
      head_sha: sha,
      status: hasEnded ? "completed" : "in_progress",
      conclusion: hasEnded ? conclusion : null,
      updated_at: dated(hasEnded ? endsAt : at),
    };
  });
}
