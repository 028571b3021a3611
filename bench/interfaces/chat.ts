// The interfaces that take words: chat, and MCP.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { TOKEN } from "../../test/support/drover.ts";
import { CORRECTION, soon } from "./stopwatch.ts";

export async function chat(home, { read, write }) {
  const { drover, waiting } = home;
  async function converse(text) {
    const event = await drover.say(text);
    const isAnswered = async () => (await drover.get("/notices?limit=3")).some(({ replyTo }) => replyTo === event);
    await soon(`the answer to "${text}"`, isAnswered);
  }
  await read("status", () => converse("status"));

  // These are done once they have had their effect, which need not bring an answer.
  const orders = {
    go: ({ number }) => `go ${number}`,
    no: ({ number }) => `no ${number}`,
    merge: ({ number }) => `merge ${number}`,
    revert: ({ number }) => `revert ${number}`,
    steer: ({ title }) => `steer ${title}: ${CORRECTION}`,
    pause: ({ number }) => `pause ${number}`,
    resume: ({ number }) => `resume ${number}`,
    stop: ({ number }) => `stop ${number}`,
    retry: ({ number }) => `resume ${number}`,
  };
  for (const [name, textFor] of Object.entries(orders)) await write(name, (work) => drover.say(textFor(work)));
  await write("drop", ({ number }) => converse(`drop ${number}`));
  await write("send a message", () => converse("Hello?"));
  await write("remember", () => converse("remember: Totals are rounded half to even."));
  await write("set a timer", () => converse("schedule: Renew the licence."));
  await write("merge all", () => converse("merge all"));
  for (const work of waiting) assert.equal((await home.now(work)).merge, "merged");
}

export async function mcp({ drover }, { read }) {
  const client = new Client({ name: "bench", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${drover.url}/mcp`), { requestInit }));
  const calls = { status: {}, show_work: { work: "1" }, search: { query: "rounding" }, ask: { text: "Hello?" } };
  for (const [name, input] of Object.entries(calls))
    await read(name, async () => assert.ok(!(await client.callTool({ name, arguments: input })).isError));
  await client.close();
}
