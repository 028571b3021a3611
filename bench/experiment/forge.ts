// As much of GitHub as the workload needs. The tests' emulator would take a large share of the processor from what is measured.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { git } from "../../test/support/forge.ts";

export const ROOM = "team/shop";
/** The issue where people discuss their plans. */
export const PLANS = 1;
const SECRET = "a-secret-for-webhooks";
const repository = { full_name: ROOM, private: true, default_branch: "main" };

export class Forge {
  env = { DROVER_GITHUB_TOKEN: "ghp_token_for_the_benchmark", DROVER_GITHUB_WEBHOOK_SECRET: SECRET };
  pulls = [];
  /** The bare repository that is pushed to. */
  origin;
  hookUrl;
  #lastId = 0;

  static async start() {
    const forge = new Forge();
    const server = serve({ fetch: forge.#api().fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });
    await once(server, "listening");
    const url = `http://127.0.0.1:${server.address().port}`;
    return Object.assign(forge, { url, stop: () => server.close().closeAllConnections() });
  }

  pullsOf({ name }) {
    return this.pulls.filter(({ title, body }) => new RegExp(`\\b${name}\\b`).test(`${title} ${body}`));
  }

  comment(login, number, body) {
    return this.#announce("issue_comment", login, {
      action: "created",
      issue: { number },
      comment: this.#post(login, body),
    });
  }

  async failCi(pull, description) {
    const { sha, ref } = (await this.#refreshed(pull)).head;
    const status = { id: ++this.#lastId, context: "lint", state: "failure", description, created_at: new Date() };
    pull.failure = { ...status, sha };
    await this.#announce("status", "ci", { ...pull.failure, branches: [{ name: ref }] });
  }

  async merge(login, pull) {
    Object.assign(await this.#refreshed(pull), { state: "closed", merged_at: new Date() });
    return this.#announce("pull_request", login, { action: "closed", pull_request: pull });
  }

  #api() {
    const pullIn = (c) => this.pulls.find(({ number }) => number === Number(c.req.param("number")));
    const repo = new Hono()
      .get("/", (c) => c.json(repository))
      .get("/branches/main", async (c) => c.json({ commit: { sha: await git(this.origin, "rev-parse", "main") } }))
      .get("/pulls", (c) => c.json(this.pulls.filter(({ head }) => c.req.query("head").endsWith(`:${head.ref}`))))
      .post("/pulls", async (c) => c.json(await this.#open(await c.req.json()), 201))
      .get("/pulls/:number", async (c) => c.json(await this.#refreshed(pullIn(c))))
      .patch("/pulls/:number", async (c) => c.json(Object.assign(pullIn(c), await c.req.json())))
      .post("/issues/:number/comments", async (c) => c.json(this.#post("drover", (await c.req.json()).body), 201))
      .get("/commits/:sha/status", (c) =>
        c.json({ statuses: this.pulls.flatMap(({ failure }) => (failure?.sha === c.req.param("sha") ? failure : [])) }),
      )
      .get("/commits/:sha/check-runs", (c) => c.json({ check_runs: [] }))
      .get("/actions/runs", (c) => c.json({ workflow_runs: [] }))
      .get("/*", (c) => c.json([]));
    return new Hono()
      .basePath("/api/v3")
      .get("/user", (c) => c.json({ login: "drover" }))
      .route(`/repos/${ROOM}`, repo);
  }

  #post(login, body) {
    return { id: ++this.#lastId, user: { login }, body, created_at: new Date(), updated_at: new Date() };
  }

  #open({ title, body, head, base }) {
    const number = PLANS + 1 + this.pulls.length;
    const [html_url, repo] = [`${this.url}/${ROOM}/pull/${number}`, repository];
    const branches = { head: { ref: head, repo }, base: { ref: base, repo } };
    this.pulls.push({
      ...this.#post("drover", body),
      ...branches,
      number,
      title,
      html_url,
      state: "open",
      mergeable: true,
    });
    return this.#refreshed(this.pulls.at(-1));
  }

  async #refreshed(pull) {
    // The branch of a merged pull request may have been deleted.
    if (pull.state === "closed") return pull;
    pull.head.sha = (await readFile(join(this.origin, "refs/heads", pull.head.ref), "utf8")).trim();
    return pull;
  }

  async #announce(event, login, payload) {
    const body = JSON.stringify({ ...payload, repository, sender: { login } });
    const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
    const headers = { "x-github-event": event, "x-hub-signature-256": signature };
    const response = await fetch(this.hookUrl, { method: "POST", headers, body });
    if (!response.ok) throw new Error(`The ${event} webhook was refused: ${await response.text()}`);
  }
}
