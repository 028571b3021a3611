// The Watchdog as an agent. It has a transcript of its own, private to the owner, and needs nothing of the Router.

import { updateAgent } from "../../agent/agents.ts";
import { post } from "../../agent/mailbox.ts";
import type { Role } from "../../agent/role.ts";
import type { Step } from "../../agent/tool.ts";
import { warnOnce } from "../../agent/transcript.ts";
import { defuse } from "../../context/window/inline.ts";
import { paragraphs } from "../../core/text.ts";
import { readPrompt } from "../common/prompt.ts";
import { throwAwayTainted } from "../common/throwaway.ts";
import { currentConsultation, updateConsultation } from "./consultations.ts";
import { describeSystem, systemBoard } from "./state.ts";
import type { WatchdogParts } from "./tools.ts";
import { watchdogTools } from "./tools.ts";

const PROMPT = readPrompt(import.meta.dirname, "watchdog.md");
const MOST_STEPS = 20;
const WHY_NO_MODEL = {
  cap: "today's spending cap is reached",
  "no-model": "none is connected",
  unavailable: "it is failing",
};

export function watchdogRole(parts: WatchdogParts): Role {
  const tools = watchdogTools(parts);
  const giveUp = async (step: Step, why: string): Promise<void> =>
    answer(step, paragraphs(why, await describeSystem(step.tx, parts)));
  return {
    instructions: async () => PROMPT,
    tools,
    windowTokens: 40_000,
    mayRun: async () => true,
    board: ({ tx }) => systemBoard(tx, parts),

    async beforeRequest(step) {
      const { tx, agent } = step;
      if (agent.due && agent.steps >= MOST_STEPS)
        await giveUp(step, `The Watchdog found no answer in ${MOST_STEPS} steps.`);
      const next = await currentConsultation(tx);
      if (next?.isBegun) return "carry-on";
      await throwAwayTainted(step);
      if (!next) {
        await updateAgent(tx, agent, { due: false });
        return "carry-on";
      }
      await updateConsultation(tx, next, { isBegun: true });
      const text = defuse(`${next.incident ? "Code reports" : "The owner asks"}: ${next.question}`);
      await post(tx, { agent: agent.id, audience: agent.audience, kind: "event", text, urgency: "wake" });
      return "take-mail";
    },

    async onPlainAnswer(step, text) {
      if (text) await answer(step, text);
      else if (!(await warnOnce(step.tx, step.agent, "Go on with a tool call, or give your answer.")))
        await giveUp(step, "The model gave no answer.");
    },

    async onHoldup(step, holdup) {
      if (holdup.kind === "unavailable" && !holdup.lasting) return;
      await giveUp(step, `No model can be asked: ${WHY_NO_MODEL[holdup.kind]}. This much is known without one.`);
      step.tx.wake(step.agent.id);
    },

    onFailure: (step, reason) => giveUp(step, `The Watchdog failed: ${reason}.`),
  };
}

async function answer({ tx, agent }: Step, text: string): Promise<void> {
  const current = await currentConsultation(tx);
  if (current?.isBegun) await updateConsultation(tx, current, { answer: text });
  await updateAgent(tx, agent, { due: false });
}
