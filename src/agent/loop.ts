// The one loop that runs every agent. Each step is a transaction, so a crash between any two loses nothing.

import { sizeOfWindow } from "../context/compaction.ts";
import { callsIn, textIn } from "../context/window/window.ts";
import type { Agent } from "../core/agents.ts";
import { nap } from "../core/durations.ts";
import type { Models, Outcome } from "../model/models.ts";
import type { ModelRequest } from "../model/request.ts";
import type { Tab } from "../model/tab.ts";
import { awaitForgetting, mustWait } from "../store/forgettings.ts";
import type { Store, Tx } from "../store/store.ts";
import { outlast } from "../store/sweeper.ts";
import { getAgent, updateAgent } from "./agents.ts";
import { prepareCalls, serveCall } from "./calls.ts";
import { isCallAsText } from "./calls-as-text.ts";
import { fitWindow, shrinkNow } from "./compacting.ts";
import { takeMail } from "./mailbox.ts";
import { buildRequest } from "./request.ts";
import type { Role } from "./role.ts";
import type { Step } from "./tool.ts";
import { append, loadWindow, warnOnce } from "./transcript.ts";

const LONGEST_NAP_MS = 60_000;
/** Enough for a call and the request after it, and little for anybody else to wait for. */
const MOVES_PER_TRANSACTION = 2;
const TOO_LONG = "it is too long for the model's context window";
const CUT_OFF = "Your answer ran past the output limit, so none of it was used. Go on in smaller pieces.";
const CALL_AS_TEXT =
  "You wrote a tool call as text, so it was not run and reached nobody. Make it a real tool call. If it was only an example, pass your answer in a tool call or say it in words.";

export interface LoopParts {
  store: Store;
  models: Models;
  roleOf(agent: Agent): Role;
}

type Next =
  | { kind: "again" | "sleep" }
  /** Something is being forgotten, for which its next step waits, or the answer that it has just got. */
  | { kind: "held" | "unheard" }
  | { kind: "ask"; agent: Agent; request: ModelRequest; tab: Tab }
  | { kind: "nap"; until: number };

/** A node that is `leaving` lets a request end, and begins no other. At `shutdown`, it aborts that too. */
export interface Ending {
  leaving: AbortSignal;
  shutdown: AbortSignal;
}

/** Runs the agent until it has nothing to do but wait, or its epoch is over. */
export async function runAgent(
  woken: Agent,
  { store, models, roleOf }: LoopParts,
  { leaving, shutdown }: Ending,
): Promise<void> {
  const { id, epoch } = woken;
  const { priority = "work" } = roleOf(woken);
  const fenced = async (tx: Tx, act: (step: Step, role: Role) => Promise<Next>): Promise<Next> => {
    const agent = await getAgent(tx, id);
    return agent.epoch === epoch ? act({ tx, agent }, roleOf(agent)) : { kind: "sleep" };
  };
  const moveOn = async (tx: Tx, from: Next): Promise<Next> => {
    let reached = from;
    for (let moves = 0; reached.kind === "again" && moves < MOVES_PER_TRANSACTION && !leaving.aborted; moves++)
      reached = await fenced(tx, (step, role) => advance(step, role, models));
    return reached;
  };
  const haltable = async <Result>(or: AbortSignal, wait: (signal: AbortSignal) => Promise<Result>): Promise<Result> => {
    const halted = new AbortController();
    const stopListening = store.on([`halt:${id}`], () => halted.abort());
    return wait(AbortSignal.any([or, halted.signal])).finally(stopListening);
  };

  const ask = async ({ agent, request, tab }: Next & { kind: "ask" }): Promise<Next> => {
    const outcome = await haltable(shutdown, (signal) => models.ask(agent, request, priority, signal, tab));
    if (outcome.kind === "answer") await prepareCalls(roleOf(agent).tools, callsIn(outcome.message));
    // It may be written from words that are being forgotten. If so, its epoch is over once they are.
    const take = async (tx: Tx): Promise<Next> => {
      if (await mustWait(tx, agent)) return { kind: "unheard" };
      await tab.settle(tx);
      return fenced(tx, (step, role) => absorb(step, role, outcome));
    };
    const keep = (): Promise<Next> =>
      store
        .transact(priority, async (tx) => moveOn(tx, await take(tx)))
        .catch(async () => {
          // The answer has been paid for, so neither a lost connection nor a fault in what follows may take it along.
          const takeOnce = async (tx: Tx): Promise<Next> => ((await tab.isSettled(tx)) ? { kind: "again" } : take(tx));
          return outlast(() => store.transact(priority, takeOnce), shutdown);
        });
    let next = await keep();
    while (next.kind === "unheard" && !shutdown.aborted) next = await awaitForgetting(store, shutdown).then(keep);
    return next;
  };

  let next = { kind: "again" } as Next;
  while (next.kind === "ask" || (next.kind !== "sleep" && !leaving.aborted)) {
    if (next.kind === "held") await awaitForgetting(store, leaving);
    if (next.kind === "nap") {
      const delay = Math.min(Math.max(next.until - Date.now(), 0), LONGEST_NAP_MS);
      await haltable(leaving, (signal) => nap(delay, signal));
    }
    next = await (next.kind === "ask" ? ask(next) : store.transact(priority, (tx) => moveOn(tx, { kind: "again" })));
  }
}

/** Runs the next open call, or else takes mail and builds a request. */
async function advance(step: Step, role: Role, models: Models): Promise<Next> {
  const { tx, agent } = step;
  if (!(await role.mayRun(step))) return { kind: "sleep" };
  const budget = Math.min(role.windowTokens, models.windowOf(agent) * 0.6);
  const [call] = agent.calls;
  if (await mustWait(tx, agent, call && role.tools[call.tool]?.readsHistory)) return { kind: "held" };
  if (call) return { kind: (await serveCall({ ...step, windowTokens: budget }, role, call)) ? "again" : "sleep" };

  if ((await role.beforeRequest?.(step)) !== "carry-on")
    await takeMail(tx, agent, budget * (role.batchShare ?? Infinity), async (batch) => role.background?.(step, batch));
  if (!agent.due) return { kind: "sleep" };

  const window = await fitWindow(step, role.tools, budget);
  if (!window) {
    await role.onFailure(step, TOO_LONG);
    return { kind: "again" };
  }
  const message = await role.answer?.(step, window);
  if (message) return absorb(step, role, { kind: "answer", message });

  const request = await buildRequest(step, role, window);
  return { kind: "ask", agent, request, tab: await models.openTab(tx, agent, request) };
}

/** Stores what came of a request. An answer's calls are stored before any job of theirs starts. */
async function absorb(step: Step, role: Role, outcome: Outcome): Promise<Next> {
  const { tx, agent } = step;
  switch (outcome.kind) {
    case "answer":
    case "empty": {
      const message = outcome.kind === "answer" ? outcome.message : undefined;
      const calls = message ? callsIn(message) : [];
      if (message) await append(tx, agent, { kind: "answer", message });
      await updateAgent(tx, agent, {
        calls,
        due: false,
        steps: agent.steps + 1,
        warned: agent.warned && calls.length === 0,
      });
      if (calls.length === 0) await takePlainAnswer(step, role, message ? textIn(message).trim() : "");
      break;
    }
    case "cut-off":
      if (!(await warnOnce(tx, agent, CUT_OFF)))
        await role.onFailure(step, "the model's answer was cut off at its output limit");
      break;
    case "window-full": {
      const window = await loadWindow(tx, agent);
      if (!(await shrinkNow(step, role.tools, window, sizeOfWindow(window) * 0.9)))
        await role.onFailure(step, outcome.limitTokens ? overAllowance(outcome.limitTokens) : TOO_LONG);
      break;
    }
    case "rejected":
      await role.onFailure(step, `the model gave no usable answer (${outcome.reason})`);
      break;
    case "cap":
    case "no-model":
    case "unavailable":
      await role.onHoldup(step, outcome);
      return outcome.kind === "unavailable" ? { kind: "nap", until: outcome.until } : { kind: "sleep" };
    case "aborted":
      break;
  }
  return { kind: "again" };
}

function overAllowance(tokens: number): string {
  return `it is larger than the ${tokens} tokens a minute that your account with the provider allows. Raise that limit, or choose another model`;
}

async function takePlainAnswer(step: Step, role: Role, text: string): Promise<void> {
  if (!isCallAsText(text, role.tools, role.callMarks)) await role.onPlainAnswer(step, text);
  else if (!(await warnOnce(step.tx, step.agent, CALL_AS_TEXT)))
    await role.onFailure(
      step,
      "the model writes its tool calls as text. Choose a model, or a server, that supports tool calls",
    );
}
