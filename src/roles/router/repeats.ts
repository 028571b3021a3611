// A model that gets another step often repeats what it has done already. Nobody may hear of anything twice.

import { isDeepStrictEqual } from "node:util";
import { type Step, type Tool, type Tools, toolFor } from "../../agent/tool.ts";
import { recentEntries } from "../../agent/transcript.ts";
import { callsWithResults } from "../../context/window/window.ts";
import type { ToolCall } from "../../core/agents.ts";
import { Refusal } from "../../core/errors.ts";

const DONE_ALREADY = "Nothing more was done: you have made this call already, and it worked.";
const FOLLOWS = "The same call follows, and is carried out once.";
const HAS_A_REPLY =
  "Not sent: it has had a reply. If you have learnt something since that they must know, reply again, with no other call.";

interface Made {
  call: ToolCall;
  ok: boolean;
}

/** Of the tools that act. Those that only look may be called as often as the model likes. */
export function withoutRepeats(tools: Tools): Tools {
  const guard = (tool: Tool): Tool => ({
    ...tool,
    async run(input, step) {
      const [call, ...later] = step.agent.calls;
      if (!call) return tool.run(input, step);
      const answers = await answersOfTurn(step);
      const current = answers.pop() ?? [];
      // Of two such calls in one answer, the last is the one that ran.
      if (answers.some((made) => made.findLast((other) => isSame(call, other.call))?.ok)) return DONE_ALREADY;
      if (later.some((other) => isSame(call, other))) return FOLLOWS;
      if (isReply(call) && !mayReply(call, answers, current, tools)) throw new Refusal("conflict", HAS_A_REPLY);
      return tool.run(input, step);
    },
  });
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, tool.needsNoLook ? guard(tool) : tool]));
}

/** Code cannot tell a reworded reply from a new one. So a second one needs something new to tell, and must be the last word. */
function mayReply(reply: ToolCall, earlier: Made[][], current: Made[], tools: Tools): boolean {
  const { to } = argumentsOf(reply);
  const repliedIn = earlier.findLastIndex((made) =>
    made.some(({ call, ok }) => ok && isReply(call) && argumentsOf(call).to === to),
  );
  if (repliedIn === -1) return true;
  const isNews = ({ call, ok }: Made): boolean => !isReply(call) && (!ok || !toolFor(call.tool, tools)?.needsNoLook);
  return earlier.slice(repliedIn).flat().some(isNews) && current.every(({ call }) => isReply(call));
}

/** The items whose last reply of this turn was refused, without their prefixes. */
export async function owedReplies(step: Step): Promise<unknown[]> {
  const replies = (await answersOfTurn(step)).flat().filter(({ call }) => isReply(call));
  const last = new Map(replies.map(({ call, ok }) => [argumentsOf(call).to, ok]));
  return [...last].flatMap(([to, ok]) => (ok ? [] : to));
}

/** None in its first step, where nothing can be a repeat of an earlier one. */
async function answersOfTurn({ tx, agent }: Step): Promise<Made[][]> {
  const answers = agent.steps > 1 ? callsWithResults(await recentEntries(tx, agent, agent.steps)) : [];
  return answers.map((calls) => calls.map(({ call, result }) => ({ call, ok: result?.ok ?? false })));
}

function isReply({ tool }: ToolCall): boolean {
  return tool === "reply";
}

function isSame(one: ToolCall, other: ToolCall): boolean {
  return one.tool === other.tool && isDeepStrictEqual(argumentsOf(one), argumentsOf(other));
}

/** Without what makes no difference to a reader: spacing and a last full stop. */
export function plainly(text: string): string {
  return text.trim().replace(/\s+/g, " ").replace(/[.!]$/, "");
}

/** Without empty ones, and without an item's prefix, which a model may leave out. */
function argumentsOf({ input }: ToolCall): Record<string, unknown> {
  const plain = (value: unknown): unknown =>
    typeof value === "string" ? plainly(value).replace(/^(evt|rpt)_/, "") : value;
  return Object.fromEntries(
    Object.entries(input ?? {}).flatMap(([name, value]) => (value ? [[name, plain(value)]] : [])),
  );
}
