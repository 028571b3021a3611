// Two tools stand for those of all MCP servers and named commands.

import { z } from "zod";
import { type Step, type ToolOutcome, type Tools, tool } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import type { Errand } from "../../core/jobs.ts";
import { listed } from "../../core/text.ts";
import { readerOf } from "../../core/work.ts";
import { runOnHost, workOf } from "./own-work.ts";

const LONGEST_INPUT = 60_000;

export function outsideTools(servers: string[]): Tools {
  if (servers.length === 0) return {};
  const findTools = tool({
    description: `Search the tools that the team has connected, on ${listed(servers)}. They reach what your sandbox cannot. Gives the best matches with their input, and the names of the rest.`,
    input: z.object({
      query: z.string().max(500).describe("A few words, or a tool's name"),
      server: z.string().optional(),
    }),
    onlyLooks: true,
    run: ({ query, server }, step) => runOutside(step, { kind: "find-tools", query, server }),
  });
  const useTool = tool({
    description:
      "Call one of those tools. One that may change something takes the person's go. " +
      "What most of them return counts as an outsider's text and closes your network, so install what you need first.",
    input: z.object({
      server: z.string(),
      tool: z.string(),
      input: z
        .record(z.string(), z.unknown())
        .refine((input) => JSON.stringify(input).length <= LONGEST_INPUT, "is over 60,000 characters")
        .optional(),
    }),
    run: ({ input = {}, ...named }, step) =>
      runOutside(step, { kind: "use-tool", use: { ...named, input }, isApproved: false }),
  });
  return { find_tools: findTools, use_tool: useTool };
}

async function runOutside(step: Step, errand: Errand): Promise<ToolOutcome> {
  if (readerOf(await workOf(step)) === "public")
    throw new Refusal("forbidden", "This work answers in public, so the team's tools are closed to it.");
  return runOnHost(step, { kind: "errand", errand });
}
