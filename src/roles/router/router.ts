// A turn takes one audience's waiting mail as a batch, and no new mail until all of it is handled.

import { updateAgent } from "../../agent/agents.ts";
import type { Role } from "../../agent/role.ts";
import type { Step, Tools } from "../../agent/tool.ts";
import { loadWindow, warnOnce } from "../../agent/transcript.ts";
import { briefAllPinned } from "../../changes/briefing.ts";
import { releaseDeliveries } from "../../changes/delivery.ts";
import { refusedCalls } from "../../context/window/window.ts";
import type { Home } from "../../core/home.ts";
import { isId } from "../../core/ids.ts";
import { zoneOf } from "../../core/time.ts";
import type { RouterItem } from "../../work/router-mail.ts";
import { markRouterItems, routerItems } from "../../work/router-mail.ts";
import { handleInCode, mayGoUnanswered, noteGivenUp } from "../../work/unhandled.ts";
import { textInForce } from "../common/editable.ts";
import { readPrompt } from "../common/prompt.ts";
import type { Library } from "../common/recall-tool.ts";
import { throwAwayTainted } from "../common/throwaway.ts";
import type { PersonalTools } from "../personal/tool.ts";
import { backgroundOf } from "./background.ts";
import { boardFor } from "./board.ts";
import { placesOfTurn } from "./causes.ts";
import { holdMail } from "./holdups.ts";
import { forRouter } from "./personal-tools.ts";
import { owedReplies, withoutRepeats } from "./repeats.ts";
import { lengthProblemOf, replyTool } from "./reply.ts";
import { ownTools } from "./tools.ts";

const ON_REPORTS = readPrompt(import.meta.dirname, "reports.md");
const MAX_STEPS_PER_TURN = 6;
const SILENCE = /^\W*(nothing( new)?( to \w+)?|ok|done)?\W*$/i;
/** Only a call does this: no answer needs to show it as JSON. */
export const CITES_AN_ITEM = /"(?:to|cause)"\s*:\s*"(?:evt|rpt)_/;
const NOT_HANDLED = "the model did not handle all of it";

/** Told how many messages the Router is about to read, so that workspaces can be made while its model writes. */
export type ExpectWork = (count: number) => void;

export function routerRole(
  home: Home,
  personal: PersonalTools,
  library: Library,
  inlineTokens: number,
  added: readonly Tools[],
  expectWork?: ExpectWork,
): Role {
  const { zones } = library;
  const tools = withoutRepeats({
    ...ownTools(home, library),
    ...Object.assign({}, ...added),
    ...forRouter(personal),
  });
  return {
    instructions: ({ tx }) => textInForce(tx, home, "prompts/router"),
    tools,
    // Every message pays for this window, in money and in time, and the board keeps what matters when it shrinks.
    windowTokens: 24_000,
    priority: "conversation",
    batchShare: 0.4,
    callMarks: [CITES_AN_ITEM],
    // An image is paid for in every request that shows it.
    seesBack: 8,
    mayRun: async () => true,
    beforeRequest,
    background(step, batch) {
      expectWork?.(batch.filter(({ source }) => source && isId("evt", source)).length);
      return backgroundOf(step, batch, 4 * inlineTokens);
    },
    async board({ tx, agent }) {
      const places = agent.audience === "public" ? await placesOfTurn(tx) : [];
      const board = await boardFor(tx, agent.audience, places, zoneOf(zones, agent.person));
      const unhandled = await routerItems(tx, "taken");
      return {
        ...board,
        advice: unhandled.some(({ source }) => isId("rpt", source)) ? ON_REPORTS : undefined,
        reminder:
          agent.steps > 0 && unhandled.length > 0 ? `Still to handle in this turn: ${idsOf(unhandled)}` : undefined,
      };
    },
    onPlainAnswer,
    onHoldup: ({ tx }, holdup) => holdMail(tx, holdup),
    onFailure: endTurn,
  };
}

/** Ends the turn if it is over. Until then, the Router takes no new mail. */
async function beforeRequest(step: Step): Promise<"take-mail" | "carry-on"> {
  const { tx, agent } = step;
  if (agent.steps > 0) await briefAllPinned(tx);
  if (agent.due && agent.steps > 0) await reopenRefused(step);
  const batch = await routerItems(tx, "taken", "handled");
  const isOver = batch.length === 0 || (!agent.due && batch.every(({ state }) => state === "handled"));
  if (isOver || agent.steps >= MAX_STEPS_PER_TURN) {
    if (batch.length > 0 || agent.due) await endTurn(step, NOT_HANDLED);
    await throwAwayTainted(step);
    await releaseDeliveries(tx);
    return "take-mail";
  }
  if (!agent.due) await updateAgent(tx, agent, { due: true });
  return "carry-on";
}

/** A message is not handled while one of the things that it asked for has been refused, whatever else was done. */
async function reopenRefused({ tx, agent }: Step): Promise<void> {
  const causes = refusedCalls(await loadWindow(tx, agent)).map(
    ({ input }) => (input as { cause?: unknown } | null)?.cause,
  );
  const handled = (await routerItems(tx, "handled")).map(({ source }) => source);
  await markRouterItems(
    tx,
    handled.filter((source) => isId("evt", source) && causes.includes(source)),
    "taken",
  );
}

async function endTurn({ tx, agent }: Step, reason: string): Promise<void> {
  const batch = await routerItems(tx, "taken", "handled");
  const unhandled = batch.filter(({ state }) => state === "taken");
  if (unhandled.length > 0) await noteGivenUp(tx, agent, reason);
  await handleInCode(tx, unhandled, reason);
  await markRouterItems(
    tx,
    batch.map(({ source }) => source),
    "closed",
  );
  if (agent.due) await updateAgent(tx, agent, { due: false });
}

/** Plain text is a reply only when there can be no doubt whom it is for. */
async function onPlainAnswer(step: Step, text: string): Promise<void> {
  const { tx, agent } = step;
  for (const item of SILENCE.test(text) ? await routerItems(tx, "taken") : [])
    if (await mayGoUnanswered(tx, item)) await markRouterItems(tx, [item.source], "handled");

  const owed = SILENCE.test(text) ? [] : await owedReplies(step);
  const unhandled = (await routerItems(tx, "taken", "handled")).filter(
    ({ source, state }) => state === "taken" || (isId("evt", source) && owed.includes(source.slice("evt_".length))),
  );
  if (unhandled.length === 0) return;
  const [message, ...others] = unhandled.filter(({ source }) => isId("evt", source));
  const isReply = message !== undefined && others.length === 0 && text !== "";
  const tooLong = isReply && lengthProblemOf(text);
  if (isReply && !tooLong) return void (await replyTool.run({ to: message.source, text }, step));

  const warning = tooLong || `That reached nobody. Handle each of these with a tool call: ${idsOf(unhandled)}.`;
  if (!(await warnOnce(tx, agent, warning)))
    await endTurn(step, tooLong ? "the model's answer was too long" : NOT_HANDLED);
}

function idsOf(items: RouterItem[]): string {
  return items.map(({ source }) => source).join(", ");
}
