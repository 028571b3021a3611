import type { ToolCall } from "../core/agents.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { withSavepoint } from "../store/store.ts";
import { updateAgent } from "./agents.ts";
import { deferMail, waitingMail } from "./mailbox.ts";
import type { Role } from "./role.ts";
import { parseInput, type Step, type Tools, toolFor } from "./tool.ts";
import { answerCall, failedInAnswer, skipCall, skipCalls } from "./transcript.ts";

/** Moves the agent's first open call on. Returns false if there is nothing to do but wait for its job. */
export async function serveCall(
  step: Step,
  { tools, stopsAtFailure }: Pick<Role, "tools" | "stopsAtFailure">,
  call: ToolCall,
): Promise<boolean> {
  const { tx, agent } = step;
  const mail = await waitingMail(tx, agent.id);
  const mayChange = (name: string): boolean => !toolFor(name, tools)?.onlyLooks;
  if (agent.awaiting) {
    if (!mail.some(({ urgency }) => urgency === "interrupt")) return false;
    const text = `Still running, as ${agent.awaiting}. A message came first. The result will arrive by itself; you can also wait for the job or kill it.`;
    await answerCall(tx, agent, { ok: true, text });
    await skipCalls(tx, agent, "a message came first");
  } else if (mail.some(({ kind }) => ["correction", "trouble", "loss"].includes(kind))) {
    await skipCalls(tx, agent, "a message came first");
  } else if (stopsAtFailure && mayChange(call.tool) && (await failedInAnswer(tx, agent)).some(mayChange)) {
    await skipCall(tx, agent, "an earlier call of this answer failed");
  } else {
    await runCall(step, tools, call);
    if (agent.awaiting && mail.length > 0) await deferMail(tx, agent.id);
  }
  return !agent.awaiting;
}

export async function prepareCalls(tools: Tools, calls: ToolCall[]): Promise<void> {
  for (const call of calls) {
    const tool = toolFor(call.tool, tools);
    const parsed = tool?.prepare && tool.input.safeParse(call.input);
    if (parsed?.success) await tool?.prepare?.(parsed.data);
  }
}

/** The call's effect and its result commit together, so after a crash it is simply run. */
async function runCall(step: Step, tools: Tools, call: ToolCall): Promise<void> {
  const { tx, agent } = step;
  const tool = toolFor(call.tool, tools);
  const outcome = await withSavepoint(tx, async () => {
    if (!tool)
      throw new Refusal("not_found", `There is no tool "${call.tool}". Yours are: ${Object.keys(tools).join(", ")}.`);
    return tool.run(parseInput(tool, call.input), step);
  }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) log.error(`Running ${call.tool} for ${agent.id}`, error);
    return { error: messageOf(error) };
  });

  if (typeof outcome === "string") await answerCall(tx, agent, { ok: true, text: outcome }, !tool?.needsNoLook);
  else if ("error" in outcome) await answerCall(tx, agent, { ok: false, text: outcome.error });
  else await updateAgent(tx, agent, { awaiting: outcome.job });
}
