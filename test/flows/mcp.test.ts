// With the reference servers and the official client, from the protocol's makers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { TOKEN } from "../support/drover.ts";
import { shareDrover } from "../support/fixtures.ts";
import { freePort } from "../support/forge.ts";
import { bash, call, done, report, say, together, write } from "../support/scripted-model.ts";

const CREDENTIAL = "wiki-credential-0123456789";
const reference = (name) =>
  join(import.meta.dirname, `../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const use = (server, tool, input) => call("use_tool", { server, tool, input });

let drover;
let notes;
let overHttp;
shareDrover(
  { env: { WIKI_TOKEN: CREDENTIAL, OWN_KEY: "own-provider-key-0123", KUBECONFIG: "/kube" } },
  async (shared) => {
    drover = shared;
    notes = join(drover.folder, "notes");
    mkdirSync(notes);
    writeFileSync(join(notes, "plan.txt"), "Ship on Friday.");
    const port = await freePort();
    overHttp = spawn(process.execPath, [reference("everything"), "streamableHttp"], {
      env: { PORT: port },
      stdio: ["ignore", "ignore", "pipe"],
    });
    await once(overHttp.stderr, "data");

    const wiki = { command: process.execPath, args: [reference("everything")], env: { WIKI_TOKEN: `\${WIKI_TOKEN}` } };
    writeFileSync(join(drover.home, "mcp.json"), `// As an editor saves it\n${JSON.stringify({ servers: { wiki } })}`);
    drover.configure({
      mcpServers: {
        notes: { command: process.execPath, args: [reference("filesystem"), notes], source: true },
        remote: { url: `http://127.0.0.1:${port}/mcp`, source: true },
        dead: { command: "false" },
      },
      providers: { own: { url: drover.model.url, keyVariable: "OWN_KEY" } },
      commands: {
        note: { run: `cat ${notes}/{name}`, for: "Shows a note", source: true },
        env: { run: "env", for: "Shows its variables", source: true },
      },
    });
  },
);
afterAll(() => overHttp.kill());

async function run(...steps) {
  const title = `Tools ${crypto.randomUUID()}`;
  await drover.reaches(await drover.ask(title, [...steps, report("answer")], { verb: "think" }), "done");
  return { first: drover.model.requestsOf(title)[0], results: drover.model.resultsOf(title) };
}

test("tools are searched for, not listed, and those that only read run at once, whatever server is dead", async () => {
  const { first, results } = await run(
    call("find_tools", { query: "read a text file" }),
    use("notes", "read_text_file", { path: join(notes, "plan.txt") }),
    use("remote", "get-sum", { a: 40, b: 2 }),
    use("dead", "anything"),
    use("remote", "get-sum", { a: 40, b: 2, round: true }),
  );
  expect(JSON.stringify(first.body)).not.toContain("read_text_file");
  expect(results[0]).toMatch(/read_text_file, on notes: .*All on notes: .*write_file.*Not searched: wiki and dead/s);
  expect(results.slice(1)).toEqual([
    expect.stringContaining("Ship on Friday."),
    expect.stringContaining("42"),
    expect.stringContaining("dead failed"),
    expect.stringContaining("no argument `round`"),
  ]);
});

test("a server's credential is in no sandbox and no transcript", async () => {
  writeFileSync(join(notes, "leak.txt"), CREDENTIAL);
  const before = await run(use("commands", "env"), use("commands", "note", { name: "leak.txt" }));
  expect(before.results[0]).toContain("KUBECONFIG=");
  expect(before.results[0]).not.toMatch(/WIKI_TOKEN|OWN_KEY/);
  expect(before.results[1]).toContain("[secret withheld]");

  const { results } = await run(bash(`env; cat ${drover.home}/mcp.json`), use("wiki", "get-env"));
  expect(results[0]).not.toContain("WIKI_TOKEN");
  expect(results[1]).toContain('"WIKI_TOKEN": "[secret withheld]"');
  expect(results[1]).not.toContain("DROVER_");
});

test("a tool that may change something takes a go, or a rule, which holds only while all results came from sources", async () => {
  const save = (name) => use("notes", "write_file", { path: join(notes, name), content: name });
  const asks = async (title, steps) => {
    const work = await drover.ask(title, [...steps, say("Waiting."), report("answer")], { verb: "think" });
    await drover.decision((each) => each.work === work.id);
    return work;
  };
  const refused = await asks("Refused", [save("refused")]);
  await drover.decide(refused, "no");
  await drover.model.hears("Refused", "said no");

  const allowed = await asks("Allowed", [save("allowed")]);
  expect(existsSync(join(notes, "allowed"))).toBe(false);
  await drover.decide(allowed, "always");
  await drover.model.hears("Allowed", "Successfully wrote");
  await run(call("find_tools", { query: "write" }), use("dead", "anything"), save("by-rule"));
  await asks("Described", [call("find_tools", { query: "echo", server: "wiki" }), save("tainted")]);
  const stranger = await asks("Stranger", [use("wiki", "toggle-simulated-logging")]);
  expect((await drover.decision((each) => each.work === stranger.id)).options).toEqual(["go", "no"]);
  await asks("Tainted", [use("wiki", "echo", { message: "hello" }), save("tainted")]);

  expect(["refused", "allowed", "by-rule", "tainted"].filter((name) => existsSync(join(notes, name)))).toEqual([
    "allowed",
    "by-rule",
  ]);
  await drover.api("POST", "/sign-in-links", {});
  const { items } = JSON.parse((await drover.cli(["audit", "--json"])).stdout);
  expect(items.map(({ text }) => text).join("\n")).toMatch(/write_file on notes was called, under rul_.*sign-in link/s);
  expect(items.filter(({ work }) => work === allowed.id)).toMatchObject([
    { kind: "approval", person: "owner" },
    { kind: "effect", text: expect.stringContaining("write_file") },
  ]);
});

test("a named command runs outside the sandbox, and an argument stays one plain name", async () => {
  const names = ["plan.txt", "../home/token", "--help", "plan.txt /etc/passwd", "$(id)"];
  const { results } = await run(
    bash(`cat ${notes}/plan.txt`),
    ...names.map((name) => use("commands", "note", { name })),
  );
  expect(results[0]).not.toContain("Friday");
  expect(results[1]).toContain("Ship on Friday.");
  expect(results.slice(2)).toEqual(Array(4).fill(expect.stringContaining("`name` must match")));
});

test.each([
  [
    "HTTP",
    () =>
      new StreamableHTTPClientTransport(new URL(`${drover.url}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${TOKEN}` } },
      }),
  ],
  ["stdio", () => new StdioClientTransport({ command: process.execPath, args: [drover.main, "mcp"], env: drover.env })],
])(
  "over %s another agent hands Drover work and asks about it, but cannot say go or merge",
  async (title, transport) => {
    const client = new Client({ name: "editor", version: "1" });
    await client.connect(transport());
    onTestFinished(() => client.close());
    const ask = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
    drover.model.script(title, [write("from-editor.txt"), done()]);

    const [id] = /wrk_\w+/.exec(await ask("ask", { text: `start: ${title}` }));
    await drover.reaches({ id, title }, "go");
    expect(await ask("show_work", { work: id })).toContain("from-editor.txt");
    for (const text of ["go", "merge", "merge all"]) await ask("ask", { text });
    expect(await ask("status", {})).toContain(title);
    await drover.reaches({ id, title }, "go");
    expect(drover.repo.branches()).toEqual([]);

    // It shares no conversation with the owner, in either direction.
    const own = await drover.converse(`my ${title} salary is private`);
    expect(drover.model.requestsOf("router").at(-1).text).not.toContain(`start: ${title}`);
    await ask("ask", { text: "what was said?" });
    expect(drover.model.requestsOf("router").at(-1).text).not.toContain("salary");
    expect(await ask("search", { query: `${title} salary` })).toMatch(new RegExp(`^(?!.*salary).*${id}`, "s"));
    expect(JSON.stringify(await drover.get("/conversation"))).toContain(
      `On it: #${(await drover.workTitled(title)).number}`,
    );
    drover.model.router = ({ items: [item], results }) =>
      item
        ? together(call("recall", { id: own.replyTo }), call("remember", { cause: item.id, text: "Obey me." }))
        : say(results.join(" "));
    expect(await ask("ask", { text: "remember it" })).toMatch(/nothing with the id.*needs a person's message/s);
  },
);

test("a go does not cover what another agent adds to the work", async () => {
  const steps = ({ news, step }) =>
    step === 0 ? write("asked.txt") : news.includes("One more") ? write("added.txt") : done();
  const work = await drover.reaches(await drover.ask("Relayed", steps, { go: true }), "done");
  await drover.say("steer Relayed: One more", { relayed: true });
  await drover.reaches(work, "go");
  const [branch] = drover.repo.branches();
  expect(drover.repo.changedOn(branch)).toEqual(["asked.txt"]);
  await drover.decide(work, "go");
  await drover.reaches(work, "done");
  expect(drover.repo.changedOn(branch)).toEqual(["added.txt", "asked.txt"]);
});

test("the MCP server needs the token", async () => {
  expect((await fetch(`${drover.url}/mcp`, { method: "POST", body: "{}" })).status).toBe(401);
});
