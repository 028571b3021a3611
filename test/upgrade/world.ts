// A team's Drover and all that it talks to. The surroundings outlive an upgrade, and stand still until `goOn`.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Daemon, hostIs } from "../support/daemon.ts";
import { Drover, MAIN } from "../support/drover.ts";
import { freePort } from "../support/forge.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { startGitHub } from "../support/github.ts";
import { Repo } from "../support/repo.ts";
import { call, obedientRouter, say, together } from "../support/scripted-model.ts";
import { signIn } from "../support/team.ts";
import { until as untilEagerly } from "../support/until.ts";
import { asReleased, releasedMain } from "./release.ts";

export const RECORD = "docs/adr/0001-store-orders-in-postgres.md";
export const WORK_TOKENS = 400_000;

const README = { "README.md": "# Hello\n" };
const SHOP = {
  ...README,
  "total.txt": "41\n",
  [RECORD]: "# 1. Store orders in Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders live in Postgres.\n",
};
const NOTES_SERVER = join(
  import.meta.dirname,
  "../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);

/** Several stories wait at once. The slower Drover answers, the less they ask, or they would keep it from its work. */
export function until(what, probe) {
  return untilEagerly(what, async () => {
    const startedAt = performance.now();
    return (await probe()) || sleep(Math.min(5 * (performance.now() - startedAt), 3000));
  });
}

export class World {
  /** The ids of work that waited in the release, and need not now. */
  movedOnByUpgrade = [];
  /** The Drover that is in use: at first the released one. */
  drover;
  /** Local repositories, by name. */
  repos = {};
  hasGoneOn = false;
  #pause = Promise.withResolvers();
  #sessions = new Map();

  static async start(backend) {
    const world = new World();
    world.forge = await startGitHub();
    world.site = await world.forge.createRepo({ name: "site", isPublic: false, files: README });
    world.slowServer = await serveOnLoopback(() => world.#pause.promise.then(() => new Response("at last")));
    world.closedServers = await Promise.all([1, 2].map(() => serveOnLoopback(() => new Response("from outside"))));
    const env = { ...world.forge.env, DROVER_GITHUB_WEBHOOK_SECRET: undefined, DROVER_PORT: String(await freePort()) };
    const drover = await Drover.prepare(backend, { files: SHOP, env });
    world.drover = asReleased(drover);
    world.#configure();
    drover.model.router = (request) => world.#route(request);
    drover.model.watchdog = watchdog;
    await drover.start();

    world.daemon = await Daemon.pair(drover, "laptop", { args: ["--repo", world.repos.app.path] });
    Object.assign(world.daemon, { main: releasedMain() }).start();
    await hostIs(drover, "laptop", "present");
    return world;
  }

  #configure() {
    const { drover, forge, site, slowServer, repos } = this;
    repos.shop = drover.repo;
    for (const name of ["docs", "ledger", "trusted", "slow", "app"])
      repos[name] = new Repo(join(drover.folder, name), README);
    repos.needy = new Repo(join(drover.folder, "needy"), { ".gitignore": ".env\n" });
    repos.needy.write({ ".env": "COLOUR=red\n" });
    this.notes = join(drover.folder, "notes");
    mkdirSync(this.notes);
    const slowly = { command: `curl -fsS ${slowServer.url}`, ports: [Number(new URL(slowServer.url).port)] };
    drover.configure({
      people: {
        lead: { role: "owner", api: "lead", github: "owner" },
        dev: { api: "dev", github: "member" },
        ops: { api: "ops" },
      },
      repos: {
        shop: { path: repos.shop.path, check: `test ! -e slow.txt || ${slowly.command}`, ports: slowly.ports },
        docs: { path: repos.docs.path },
        ledger: { path: repos.ledger.path, check: "test -e README.md" },
        trusted: { path: repos.trusted.path },
        slow: { path: repos.slow.path, setup: slowly.command, ports: slowly.ports },
        needy: { path: repos.needy.path, check: "cat .env" },
        app: { host: "laptop" },
        site: { github: site.room },
      },
      channels: { api: { watch: ["*"] }, github: { ...forge.settings, pollSeconds: 2 } },
      mcpServers: { notes: { command: process.execPath, args: [NOTES_SERVER, this.notes], source: true } },
      budget: { dayTokens: 1e12, workTokens: WORK_TOKENS },
      // One place for guesses, so that a second has to queue.
      speculation: { share: 0.03 },
      watchdog: { everySeconds: 4 },
    });
    drover.model.triage = ({ items }) =>
      call("admit", {
        verdicts: items.map(({ id, text }) => ({
          event: id,
          ...(/^bug/.test(text) ? { verdict: "candidate", about: "bug", repo: "shop" } : { verdict: "ignore" }),
          ...(/^lead, /.test(text) && { verdict: "candidate", about: "question" }),
        })),
      });
  }

  /** Beyond the obedient Router's lines: `call TOOL {…}`, and `slowly`, which it answers only after the upgrade. */
  async #route(request) {
    if (request.items.some(({ text }) => text.startsWith("slowly"))) await this.#pause.promise;
    const answers = request.items.map((item) => {
      const [, tool, input] = /^call (\w+) (.*)/.exec(item.text) ?? [];
      return tool
        ? call(tool, { cause: item.id, ...JSON.parse(input) })
        : obedientRouter({ ...request, items: [item] });
    });
    return together(...answers);
  }

  /** A step of a script that the model takes only after the upgrade. */
  later(answer) {
    return () => this.#pause.promise.then(() => answer);
  }

  /** After a restore, work has to move from the backup's node. */
  hasSettledIn() {
    return until("all work to have a node", async () => {
      const { work, hosts } = await this.drover.get("/status");
      const lost = hosts.filter(({ state }) => state === "lost").map(({ name }) => name);
      return work.every(({ host }) => !lost.includes(host));
    });
  }

  /** From now until `goOn`, the model answers nobody. */
  standStill() {
    this.drover.model.intercept = () => this.#pause.promise;
  }

  goOn() {
    this.hasGoneOn = true;
    this.#pause.resolve();
  }

  async startTodaysDaemon() {
    await this.daemon.kill();
    Object.assign(this.daemon, { main: MAIN, log: "" }).start();
  }

  /** Calls the API as this person. A session is kept for as long as its database is. */
  async as(person, ...request) {
    const key = `${person} ${this.drover.home}`;
    if (!this.#sessions.has(key)) this.#sessions.set(key, signIn(this.drover, person));
    const { status, body } = await (await this.#sessions.get(key))(...request);
    if (status >= 300)
      throw Object.assign(new Error(`${request.slice(0, 2).join(" ")}: ${body.error.message}`), { status });
    return body.items ?? body;
  }

  /** Asks for work, in shop unless the order says otherwise, and resolves to it once it is `state`. */
  async work(title, steps, state, { by = "lead", verb = "start", go = false, ...order } = {}) {
    this.drover.model.script(title, steps);
    const text = `${verb} ${encodeURIComponent(JSON.stringify({ repo: "shop", ...order }))}: ${title}`;
    await this.as(by, "POST", "/messages", { text, go });
    return this.reaches(await this.titled(title, by), state, by);
  }

  /** Among the newest work. */
  titled(title, by = "lead") {
    return until(`the work "${title}"`, async () =>
      (await this.as(by, "GET", "/work?limit=12")).find((work) => work.title === title),
    );
  }

  /** Resolves to the work's page once it is in this state, or waits for this reason. */
  async reaches({ id, title }, wanted, by = "lead") {
    let work;
    const isThere = async () => {
      work = await this.as(by, "GET", `/work/${id}`);
      return [work.state, work.waitingOn].includes(wanted) && work;
    };
    return until(`"${title}" to be ${wanted}`, isThere).catch(async (error) => {
      const { entries } = await this.as(by, "GET", `/work/${id}/transcript`);
      const last = [...entries.slice(-3), ...work.timeline.slice(-2)].map(({ text }) => text.slice(0, 400));
      throw new Error([`${error.message}; it is ${work.waitingOn ?? work.state}.`, ...last].join("\n"));
    });
  }

  /** Resolves to the files on its branch, once it is done. */
  async delivers(work, by = "lead") {
    const { repo, branch } = await this.reaches(work, "done", by);
    return this.repos[repo].changedOn(branch);
  }

  /** The open decision of this kind, about this work or with these words. */
  decision(kind, about, by = "lead") {
    const isIt = (each) => (typeof about === "string" ? each.text.includes(about) : each.work === about.id);
    return until(`a decision of the kind ${kind} about ${about.title ?? about}`, async () =>
      (await this.as(by, "GET", "/decisions?limit=1000")).find((each) => each.kind === kind && isIt(each)),
    );
  }

  answer({ id }, answer, by = "lead") {
    return this.as(by, "POST", `/decisions/${id}`, { answer });
  }

  /** Says it in private, and resolves to the text of the first notice that answers it. */
  async converse(text, by = "lead") {
    const { id } = await this.as(by, "POST", "/messages", { text });
    return (await this.notice(({ replyTo }) => replyTo === id, by, 20)).text;
  }

  notice(matches, by = "lead", newest = 1000) {
    return until(`a notice: ${matches}`, async () =>
      (await this.as(by, "GET", `/notices?limit=${newest}`)).find(matches),
    );
  }

  /** Has the Router make this call for the person. */
  routes(tool, input, by = "lead") {
    return this.as(by, "POST", "/messages", { text: `call ${tool} ${JSON.stringify(input)}` });
  }

  async stop() {
    await this.daemon?.kill();
    await this.drover?.dispose();
    for (const server of [this.slowServer, ...this.closedServers]) server.stop();
    await this.forge.stop();
  }
}

function watchdog({ news, text }) {
  if (news.includes("The owner asks"))
    return call("propose_change", { name: "admission", old: "", new: "Typos count." });
  if (!news.includes("The brief of")) return say("That is all.");
  const verdict = news.includes("The brief of Looping") ? "looping" : "progressing";
  return call("judge", { work: /wrk_\w+/.exec(text)[0], verdict, advice: "Read the error." });
}
