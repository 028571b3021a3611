// Times what Drover offers through each interface, on a small home and on one that is ten times as large.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ROUTES } from "../src/core/api/routes.ts";
import { launchBrowser, openConsole } from "../test/support/browser.ts";
import { Drover, TOKEN } from "../test/support/drover.ts";
import { bash, done } from "../test/support/scripted-model.ts";
import { figure } from "./report.ts";
import { percentile } from "./statistics.ts";

const SMALL = { tasks: 5, lines: 100, messages: 1000 };
const LARGE = { tasks: 50, lines: 1000, messages: 10_000 };
const TRIES = 3;
const TOPICS = ["invoice", "rounding", "shipping", "login", "export", "cache", "timeout"];

/** These never end, or need something that the homes do not have. */
const NOT_TIMED = /^GET \/(changes|diagnostics|setup\/trial.*|work\/:id\/try)$/;
const COMMANDS = [
  "status",
  "show 1",
  "search rounding",
  "why",
  "audit",
  "people",
  "repos",
  "rules",
  "skills",
  "timers",
];
const PAGES = {
  "/": ".decision button",
  "/review": ".diff-line",
  "/work": "main a[href^='/work/']",
  "/why": ".event",
  "/search?q=rounding": ".event",
  "/spending": ".chart",
};

export async function interfaceTimes() {
  const [small, large] = [await timesOn(SMALL), await timesOn(LARGE)];
  for (const [name, ms] of [...large].toSorted(([, one], [, other]) => other - one))
    figure(name, ms, "ms", `${small.get(name).toFixed(0)} ms on the small home`);
}

async function timesOn(size) {
  const drover = await (await Drover.prepare({}, { repo: { check: "true" } })).start();
  const times = new Map();
  async function time(name, act, tries = TRIES) {
    const samples = [];
    for (let count = 0; count < tries; count++) {
      const start = performance.now();
      await act();
      samples.push(performance.now() - start);
    }
    times.set(name, percentile(samples, 0.5));
  }
  try {
    const works = await fill(drover, size);
    // An MCP caller sees a task only after its go.
    for (const through of [api, commandLine, consolePages, chat, mcp]) await through(drover, time, works);
    return times;
  } finally {
    await drover.dispose();
  }
}

async function fill(drover, { tasks, lines, messages }) {
  drover.repo.git("switch", "--quiet", "--detach");
  const talk = Array.from({ length: messages }, (_, index) => ({
    sender: `user${index % 9}`,
    text: `The ${TOPICS[index % TOPICS.length]} job logged error ${index}.`,
  }));
  while (talk.length > 0) await drover.postAll(talk.splice(0, 1000), { history: true });
  const works = [];
  for (let task = 0; task < tasks; task++) {
    const command = `seq -f 'export const value%g = ${task};' ${lines} > part${task}.js`;
    works.push(await drover.ask(`Part ${task}`, [bash(command), done()]));
  }
  for (const work of works) await drover.offerOf(work);
  return works;
}

async function api(drover, time, [{ id }]) {
  const reads = Object.keys(ROUTES).filter((route) => /^GET (\/(work|objects)\/:id)?[^:]*$/.test(route));
  for (const route of reads.filter((each) => !NOT_TIMED.test(each)))
    await time(`API: ${route}`, async () => {
      const path = route.slice("GET ".length).replace(":id", id) + (route === "GET /search" ? "?q=rounding" : "");
      const response = await fetch(`${drover.url}/api${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });
      assert.equal(response.status, 200, route);
      await response.arrayBuffer();
    });
}

async function commandLine(drover, time) {
  for (const command of COMMANDS)
    await time(`drover ${command}`, async () => assert.equal((await drover.cli(command.split(" "))).code, 0, command));
}

async function mcp(drover, time) {
  const client = new Client({ name: "bench", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${drover.url}/mcp`), { requestInit }));
  const calls = { status: {}, show_work: { work: "1" }, search: { query: "rounding" }, ask: { text: "Hello?" } };
  for (const [name, input] of Object.entries(calls))
    await time(`MCP: ${name}`, async () => assert.ok(!(await client.callTool({ name, arguments: input })).isError));
  await client.close();
}

async function consolePages(drover, time) {
  const browser = await launchBrowser();
  try {
    const page = await openConsole(browser, drover);
    for (const [path, content] of Object.entries(PAGES))
      await time(`Console: ${path}`, async () => {
        await page.goto(drover.url + path);
        await page.locator(content).first().waitFor();
      });
  } finally {
    await browser.close();
  }
}

async function chat(drover, time, works) {
  for (const text of ["status", "Hello?"]) await time(`Chat: ${text}`, () => drover.converse(text));
  for (const text of ["go 1", "no 2", "merge 3", "merge all", "revert 3"])
    await time(`Chat: ${text}`, () => drover.converse(text), 1);
  const merged = (await drover.get("/work?limit=1000")).filter(({ merge }) => merge === "merged");
  assert.equal(merged.length, works.length - 1);
}
