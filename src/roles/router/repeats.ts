// A model that gets another step often repeats what it has done already. Nobody may hear of anything twice.

import { isDeepStrictEqual } from "node:util";
import { type Step, type Tool, type Tools, toolFor } from "../../agent/tool.ts";
import { recentEntries } from "../../agent/transcript.ts";
import { callsWithResults } from "../../context/window.ts";
import type { ToolCall } from "../../core/agents.ts";
import { Refusal } from "../../core/errors.ts";

const DONE_ALREADY = "Nothing more was done: you have made this call already, and it worked.";
const FOLLOWS = "The same call follows, and is carried out once.";
const STILL_LOOKING = "Not sent: it has had a reply. Finish looking first, and reply again only if you then have news.";

/** Of the tools that act. Those that only look may be called as often as the model likes. */
export function withoutRepeats(tools: Tools): Tools {
  const isLook = (call: ToolCall): boolean => !toolFor(call.tool, tools)?.needsNoLook;
  const guard = (tool: Tool): Tool => ({
    ...tool,
    async run(input, step) {
      const [call, ...later] = step.agent.calls;
      if (!call) return tool.run(input, step);
      const { earlier, current } = await callsOfTurn(step);
      if (earlier.some((other) => isSame(call, other))) return DONE_ALREADY;
      if (later.some((other) => isSame(call, other))) return FOLLOWS;
      // Code cannot tell a reworded reply from a new one, so only the last word of a turn may follow the first.
      if (earlier.some((other) => isReplyToSame(call, other)) && current.some(isLook))
        throw new Refusal("conflict", STILL_LOOKING);
      return tool.run(input, step);
    },
  });
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, tool.needsNoLook ? guard(tool) : tool]));
}

export async function hasReplied(step: Step, to: string, text: string): Promise<boolean> {
  const { earlier } = await callsOfTurn(step);
  return earlier.some((call) => isSame(call, { id: "", tool: "reply", input: { to, text } }));
}

/** The calls that succeeded in this turn's earlier answers, and, if there were such answers, those of the latest. */
async function callsOfTurn({ tx, agent }: Step): Promise<{ earlier: ToolCall[]; current: ToolCall[] }> {
  const answers = agent.steps > 1 ? callsWithResults(await recentEntries(tx, agent, agent.steps)) : [];
  const current = answers.pop() ?? [];
  return {
    earlier: answers.flatMap((calls) =>
      calls.flatMap(({ call }) => (calls.findLast((other) => isSame(call, other.call))?.result?.ok ? call : [])),
    ),
    current: current.map(({ call }) => call),
  };
}

function isSame(one: ToolCall, other: ToolCall): boolean {
  return one.tool === other.tool && isDeepStrictEqual(argumentsOf(one), argumentsOf(other));
}

function isReplyToSame(one: ToolCall, other: ToolCall): boolean {
  return one.tool === "reply" && other.tool === "reply" && argumentsOf(one).to === argumentsOf(other).to;
}

/** Without what makes no difference to a reader: empty arguments, spacing and a last full stop. */
function argumentsOf({ input }: ToolCall): Record<string, unknown> {
  const plain = (value: unknown): unknown =>
    typeof value === "string" ? value.trim().replace(/\s+/g, " ").replace(/[.!]$/, "") : value;
  return Object.fromEntries(
    Object.entries(input ?? {}).flatMap(([name, value]) => (value ? [[name, plain(value)]] : [])),
  );
}
