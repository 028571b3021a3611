// A real `drover start`, in a process of its own, driven through its public interfaces.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { stringify } from "yaml";
import { Clock } from "./clock.ts";
import { createDatabase } from "./postgres.ts";
import { Repo, writeFiles } from "./repo.ts";
import { ScriptedModel } from "./scripted-model.ts";
import { until } from "./until.ts";

// The variable runs the same tests on a built package.
export const MAIN = process.env.DROVER_TEST_MAIN ?? join(import.meta.dirname, "../../src/cli/main.ts");
// The last tier of optimising, and collecting a heap that is still growing, cost a short-lived server more than they save.
// The demo that a test's server starts gets its flags, but not its variables.
const isTest = process.env.VITEST || process.execArgv.includes("--liftoff-only");
export const SERVER_FLAGS = isTest
  ? ["--liftoff-only", "--max-opt=2", "--single-threaded-gc", "--initial-old-space-size=200"]
  : [];
export const TOKEN = `owner-token-${crypto.randomUUID()}`;
export const MODEL_KEY = "sk-model-key-0123456789";

const isAbout = ({ work, works }, id) => work === id || works?.includes(id);

export class Drover {
  log = "";
  /** What its command line starts with, such as to enter a namespace. */
  launcher = [];
  /** What `drover` runs. */
  main = MAIN;

  /**
   * `repo` holds the repository's settings, `files` its first commit, and `config` the rest of config.yaml.
   * With `hasClock`, a test can move its `clock`.
   */
  static async prepare(backend, options = {}) {
    const { files = { "README.md": "# Shop\n" }, repo = {}, config = {}, env = {}, hasClock = false } = options;
    const drover = new Drover();
    drover.folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-test-")));
    drover.home = join(drover.folder, "home");
    drover.repo = new Repo(join(drover.folder, "shop"), files);
    drover.model = await ScriptedModel.start();
    mkdirSync(drover.home);
    if (backend.template) cpSync(backend.template, join(drover.home, "database"), { recursive: true });
    // Only their own tests want guesses, offers of lessons, and work on a target while nobody waits.
    drover.configure({
      repos: { shop: { path: drover.repo.path, ...repo } },
      speculation: { share: 0 },
      learning: { offersPerDay: 0 },
      landing: { ahead: false, lookSeconds: 36_000 },
      ...config,
    });

    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^DROVER_|_API_KEY$|^(NODE_ENV|TEST|VITEST.*)$/.test(name),
    );
    drover.env = {
      ...Object.fromEntries(inherited),
      ...(backend.programs && { PATH: `${backend.programs}:${process.env.PATH}` }),
      ...backend.env,
      DROVER_HOME: drover.home,
      DROVER_PORT: "0",
      DROVER_TOKEN: TOKEN,
      DROVER_MODEL_URL: drover.model.url,
      DROVER_MODEL: "scripted",
      DROVER_MODEL_KEY: MODEL_KEY,
      DROVER_DATABASE_URL:
        backend.server && (await createDatabase(backend.server, hasClock ? undefined : backend.migrated)),
      ...env,
    };
    if (hasClock) drover.clock = await Clock.of(drover);
    return drover;
  }

  /** Another node on the same database, with a home of its own. */
  sibling(name) {
    const home = join(this.folder, name);
    mkdirSync(home);
    const node = Object.assign(new Drover(), this, { home, log: "", process: undefined, exited: undefined });
    node.env = { ...this.env, DROVER_HOME: home };
    node.configure({});
    return node;
  }

  get name() {
    return readFileSync(join(this.home, "node"), "utf8").trim();
  }

  /** Gives the server a user's home of its own, with these files in it. Returns its path. */
  useHome(files) {
    const home = join(this.folder, "user");
    writeFiles(home, files);
    const inherited = Object.entries(this.env).filter(([name]) => !name.startsWith("npm_"));
    this.env = { ...Object.fromEntries(inherited), HOME: home };
    return home;
  }

  configure(changes) {
    this.config = { ...this.config, ...changes };
    writeFileSync(join(this.home, "config.yaml"), stringify(this.config));
  }

  /** Starts the process, and resolves once it listens. Rejects with its output if it ends first. */
  start(...args) {
    const { clock } = this;
    const node = [process.execPath, ...SERVER_FLAGS, ...(clock?.nodeFlags ?? [])];
    const [program, ...words] = [...this.launcher, ...node, this.main, "start", ...args];
    const server = spawn(program, words, {
      env: { ...this.env, CLOCK_AHEAD_MS: clock?.aheadMs },
      stdio: ["ignore", "pipe", "pipe", ...(clock ? ["ipc"] : [])],
    });
    this.process = server;
    this.exited = once(server, "exit");
    return new Promise((resolve, reject) => {
      const hear = (data) => {
        this.log += data;
        const [, url] = /Drover is listening on ([^\s"]+)/.exec(data) ?? [];
        if (url) resolve(Object.assign(this, { url: this.fixedUrl ?? url }));
      };
      server.stdout.on("data", hear);
      server.stderr.on("data", hear);
      server.on("close", () => reject(new Error(this.log)));
    });
  }

  async kill(signal = "SIGKILL") {
    this.process?.kill(signal);
    await this.exited;
  }

  async restart() {
    await this.kill();
    await this.start();
  }

  /** Opens the database behind its back. The embedded one has no second connection. */
  async whileDown(change) {
    await this.kill("SIGINT");
    const url = this.env.DROVER_DATABASE_URL;
    // Loaded only here, since most test files never need it.
    const { openStore } = await import("../../src/store/store.ts");
    const store = await openStore(url ? { url } : { folder: join(this.home, "database") });
    await store.transact("work", (tx) => change(tx.db, tx));
    await store.close();
    await this.start();
  }

  async dispose() {
    await this.kill("SIGINT");
    await this.clock?.close();
    this.model.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Runs another `drover` command on the same home. */
  async cli(args, env = {}) {
    const child = spawn(process.execPath, [...SERVER_FLAGS, this.main, ...args], {
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const [stdout, stderr, [code]] = await Promise.all([
      readAll(child.stdout),
      readAll(child.stderr),
      once(child, "exit"),
    ]);
    return { code, stdout, stderr };
  }

  async api(method, path, body, headers = {}) {
    const response = await fetch(`${this.url}/api${path}`, {
      method,
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  }

  async get(path) {
    const { status, body } = await this.api("GET", path);
    if (status !== 200) throw new Error(`GET ${path}: ${body.error.message}`);
    return body.items ?? body;
  }

  async metrics() {
    return (await fetch(`${this.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
  }

  async say(text, more = {}) {
    const { status, body } = await this.api("POST", "/messages", { text, ...more });
    if (status !== 202) throw new Error(body.error.message);
    return body.id;
  }

  /** A message of another system. Resolves to its id. */
  async post(sender, text, more = {}) {
    return (await this.postAll([{ sender, text, ...more }]))[0];
  }

  async postAll(events, more = {}) {
    const whole = events.map((event) => ({ key: crypto.randomUUID(), room: "general", ...event }));
    const { status, body } = await this.api("POST", "/events", { events: whole, ...more });
    if (status !== 202) throw new Error(body.error.message);
    return body.ids;
  }

  /** Resolves to the event once it waits for triage no longer. */
  judged(id) {
    return until(`a verdict on ${id}`, async () => {
      const event = await this.get(`/objects/${id}`);
      return event.verdict !== "pending" && event;
    });
  }

  answerTo(event) {
    return this.notice(({ replyTo }) => replyTo === event);
  }

  workTitled(title) {
    return until(`the work "${title}"`, async () =>
      (await this.get("/work?limit=1000")).find((work) => work.title === title),
    );
  }

  /** Says it, and resolves to the first notice that answers it. */
  async converse(text) {
    return this.answerTo(await this.say(text));
  }

  /** Asks for a task whose Worker follows `steps`, and resolves to the work item. */
  async ask(title, steps, { verb = "start", go = false, ...order } = {}) {
    this.model.script(title, steps);
    await this.say(
      `${verb}${Object.keys(order).length > 0 ? ` ${encodeURIComponent(JSON.stringify(order))}` : ""}: ${title}`,
      { go },
    );
    return this.workTitled(title);
  }

  /** Resolves to the work item once it is in this state, or waiting for this reason. */
  async reaches({ id, title }, wanted) {
    let work;
    const isThere = async () => {
      work = (await this.get("/work?limit=1000")).find((each) => each.id === id);
      return [work.state, work.waitingOn].includes(wanted) && work;
    };
    return until(`"${title}" to be ${wanted}`, isThere).catch(async (error) => {
      const { text } = await this.get(`/objects/${(await this.get(`/objects/${id}`)).links[1]}`);
      throw new Error(`${error.message}; it is ${work?.state}.\n${text}\n${this.log}`);
    });
  }

  async noticesOf({ id }) {
    return (await this.get("/notices?limit=1000")).filter((notice) => isAbout(notice, id));
  }

  notice(matches) {
    return until(`a notice: ${matches}`, async () => (await this.get("/notices?limit=1000")).find(matches));
  }

  /** The notice that tells how the work ended. */
  resultOf({ id }) {
    return this.notice((notice) => isAbout(notice, id) && ["answer", "failure", "abandoned"].includes(notice.kind));
  }

  /** Its own offer, or the summary that holds it. */
  offerOf({ id }) {
    return this.notice(({ work, works, kind }) =>
      works ? kind === "answer" && works.includes(id) : kind === "decision" && work === id,
    );
  }

  /** The checks of its commit, once it has ended. One has `failsOnBase` if it fails, as it does on the base commit. */
  async checksOf(work) {
    await this.resultOf(work);
    const { checks } = await this.get(`/work/${work.id}`);
    return checks.map(({ by, command, baseOutput }) => ({ by, command, failsOnBase: baseOutput !== undefined }));
  }

  decision(matches) {
    return until(`a decision: ${matches}`, async () => (await this.get("/decisions?limit=1000")).find(matches));
  }

  /** The work's open decision of this `kind`. `text` is for a test of what a decision says. */
  decisionOn(work, { kind, text = /./ } = {}) {
    return this.decision((each) => each.work === work.id && each.kind === (kind ?? each.kind) && text.test(each.text));
  }

  /** `which` is as for `decisionOn`, or only its `text`. */
  async decide(work, answer, which = {}) {
    const decision = await this.decisionOn(work, which instanceof RegExp ? { text: which } : which);
    return this.api("POST", `/decisions/${decision.id}`, { answer });
  }

  /** Resolves once the Router has nothing left to handle. */
  settles() {
    return until("the Router to settle", async () => (await this.get("/status")).unhandled === 0);
  }

  workspaceOf({ id }) {
    return join(this.home, "workspaces", id, "files");
  }

  hasWorkspace(work) {
    return existsSync(this.workspaceOf(work));
  }

  /** The command lines of all processes that this Drover, or an earlier one on its home, has started. */
  processes(isWanted = () => true) {
    const read = (pid, file) => {
      try {
        return readFileSync(`/proc/${pid}/${file}`, "utf8").replaceAll("\0", " ");
      } catch {
        return "";
      }
    };
    const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && Number(name) !== this.process.pid);
    return pids.flatMap((pid) => {
      const line = read(pid, "cmdline").trim();
      return isWanted(line) && `${read(pid, "environ")} ${line}`.includes(this.folder) ? [line] : [];
    });
  }

  runs(command) {
    return until(`"${command}" to run`, () => this.processes((line) => line === command).length > 0);
  }

  stopsRunning(command) {
    return until(`"${command}" to end`, () => this.processes((line) => line === command).length === 0);
  }
}
