// Drover as an MCP server. Its caller is a model, so it can hand over work and ask about it, and never say go or merge.

import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Api } from "../core/api/client.ts";
import { describeOverview, describeWork } from "../core/api/describe.ts";
import { messageOf } from "../core/errors.ts";
import { clip, lines, oneLine, paragraphs } from "../core/text.ts";
import { VERSION } from "../core/version.ts";

const ANSWER_WAIT_MS = 45_000;
const LOOK_EVERY_MS = 200;
const LONGEST_TEXT = 40_000;

export function mcpServerOn(owners: Api): McpServer {
  const api = asRelay(owners);
  const server = new McpServer({ name: "drover", version: VERSION });
  function add<Shape extends z.ZodRawShape>(
    name: string,
    { description, readOnlyHint }: { description: string; readOnlyHint: boolean },
    shape: Shape,
    run: (input: z.output<z.ZodObject<Shape>>) => Promise<string>,
  ): void {
    const inputSchema: z.ZodObject = z.object(shape);
    server.registerTool(
      name,
      { description, inputSchema, annotations: { readOnlyHint, openWorldHint: false } },
      (input) =>
        run(input as z.output<z.ZodObject<Shape>>).then(
          (text) => ({ content: [{ type: "text" as const, text: clip(text, LONGEST_TEXT) }] }),
          (error: unknown) => ({ content: [{ type: "text" as const, text: messageOf(error) }], isError: true }),
        ),
    );
  }
  const work = z.string().describe("Its wrk_ id or its number");

  const asking =
    "Hand Drover a task, change one, or ask it something, in plain words. Say all that it needs: it sees nothing of your conversation. " +
    "Returns its first answer. A task goes on in Drover's own clone, and only the person can say go or merge.";
  add("ask", { description: asking, readOnlyHint: false }, { text: z.string() }, ({ text }) => ask(api, text));
  add(
    "status",
    { description: "Open work, unmerged changes, and what waits for the person.", readOnlyHint: true },
    {},
    async () => describeOverview(await api("GET /status")),
  );
  add(
    "show_work",
    { description: "One task: its state, brief, result and diff.", readOnlyHint: true },
    { work },
    async ({ work: id }) => {
      const detail = await api("GET /work/:id", { params: { id } });
      return paragraphs(describeWork(detail), (await api("GET /objects/:id", { params: { id: detail.id } })).text);
    },
  );
  add(
    "stop_work",
    { description: "Stop one task. Its branch is kept.", readOnlyHint: false },
    { work },
    async ({ work: id }) => (await api("POST /work/:id/stop", { params: { id } })).text,
  );
  add(
    "search",
    { description: "Search past talk, work and memories.", readOnlyHint: true },
    { query: z.string() },
    async ({ query }) => {
      const { items } = await api("GET /search", { query: { q: query, limit: 10 } });
      return (
        lines(...items.map(({ id, title, text }) => `- ${id} ${title}: ${clip(oneLine(text), 400)}`)) ||
        "Nothing matches."
      );
    },
  );
  return server;
}

/** It reads what the team may and its own conversation, and nothing else of the owner's. */
function asRelay(api: Api): Api {
  const call = api as (route: string, input: object) => Promise<unknown>;
  return ((route: string, input: { query?: object } = {}) =>
    call(route, { ...input, query: { ...input.query, relayed: true } })) as Api;
}

async function ask(api: Api, text: string): Promise<string> {
  const [latest] = (await api("GET /notices", { query: { limit: 1 } })).items;
  const { id } = await api("POST /messages", { body: { text, relayed: true } });
  for (const deadline = Date.now() + ANSWER_WAIT_MS; Date.now() < deadline; await sleep(LOOK_EVERY_MS)) {
    const { answered, held, work } = await api("GET /messages/:id", { params: { id } });
    const { items } = await api("GET /notices", { query: { limit: 1000, after: latest?.id } });
    const answers = items.filter(({ replyTo }) => replyTo === id).map((notice) => notice.details ?? notice.text);
    const concerned = work.map((each) => `It concerns ${each.id}, which is ${each.state}. Ask \`show_work\` later.`);
    if ((answered || held) && answers.length > 0) return paragraphs(...answers, ...concerned);
    if (answered && work.length > 0 && Date.now() > deadline - ANSWER_WAIT_MS + 5000) return paragraphs(...concerned);
  }
  return `Drover has it, as ${id}, and has not answered yet. Do not send it again; ask \`status\` later.`;
}
