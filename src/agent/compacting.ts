// Keeps a window within its budget. A summary is asked for well ahead; if it is late, nobody waits, and it fills the gap later.

import type { Compacted, EffectOf } from "../context/compaction.ts";
import { gapEntry, oldestOver, replace, sizeOfWindow, spillOutput, summaryEntry } from "../context/compaction.ts";
import type { Entry } from "../core/agents.ts";
import { clip } from "../core/text.ts";
import { estimateTokens } from "../model/prices.ts";
import { askForSummary, closeSummaries, openSummaries } from "./summaries.ts";
import { type Step, type Tools, toolFor } from "./tool.ts";
import { append, loadWindow, startWindow } from "./transcript.ts";

/** Of the budget. Each change costs the provider's cache, so each makes room for long. */
const SHARE = { toAct: 0.7, afterSpilling: 0.5, keptWhole: 0.3, summary: 0.15, effects: 0.15 };
const EFFECT_CHARACTERS = 1000;

/** The window for the next request, or nothing if what must stay in it is over the budget. */
export async function fitWindow(step: Step, tools: Tools, budget: number): Promise<Entry[] | undefined> {
  const { tx, agent } = step;
  let window = await loadWindow(tx, agent);
  // A turn that will be thrown away must leave no summary, and use none up.
  const mayKeep = agent.cleanUpTo === null;
  const open = mayKeep ? await openSummaries(tx, agent) : [];
  const latest = open.at(-1);
  if (latest?.text) {
    const covered = new Set(open.flatMap(({ covers }) => covers));
    const summary = summaryEntry(latest.id, clipToTokens(latest.text, budget * SHARE.summary));
    window = await store(
      step,
      replace(spillOutput(window), covered, summary, effectsIn(tools), budget * SHARE.effects),
    );
    await closeSummaries(tx, agent);
  } else if (sizeOfWindow(window) > budget * SHARE.toAct) {
    const spilled = spillOutput(window);
    const oldest = oldestOver(spilled, budget * SHARE.keptWhole);
    if (estimateTokens(spilled) <= budget * SHARE.afterSpilling) window = await store(step, { entries: spilled });
    else if (mayKeep && !latest && estimateTokens(oldest) > budget * SHARE.summary * 2)
      await askForSummary(tx, agent, oldest);
  }
  if (sizeOfWindow(window) <= budget) return window;
  const smaller = await shrinkNow(step, tools, window, budget);
  return smaller && estimateTokens(smaller) <= budget ? smaller : undefined;
}

/** To about half of `budget`, with no model. Nothing if that is no real gain, so that it cannot go on for ever. */
export async function shrinkNow(
  step: Step,
  tools: Tools,
  window: Entry[],
  budget: number,
): Promise<Entry[] | undefined> {
  const { tx, agent } = step;
  const target = budget * SHARE.afterSpilling;
  let compacted: Compacted = { entries: spillOutput(window) };
  const lastAnswer = window.findLastIndex(({ kind }) => kind === "answer");
  const latest = new Set(window.slice(Math.max(lastAnswer, 0)).map(({ id }) => id));
  const drop = async (entries: Entry[]): Promise<void> => {
    if (entries.length === 0) return;
    const summary = agent.cleanUpTo === null ? await askForSummary(tx, agent, entries) : undefined;
    if (compacted.setAside) await append(tx, agent, compacted.setAside);
    const ids = new Set(entries.map(({ id }) => id));
    compacted = replace(compacted.entries, ids, gapEntry(summary), effectsIn(tools), budget * SHARE.effects);
  };

  await drop(oldestOver(compacted.entries, target).filter(({ id }) => !latest.has(id)));
  if (estimateTokens(compacted.entries) > budget * SHARE.toAct)
    compacted.entries = spillOutput(compacted.entries, true);
  if (estimateTokens(compacted.entries) > budget) await drop(oldestOver(compacted.entries, target));
  const size = estimateTokens(compacted.entries);
  const isGain = size < sizeOfWindow(window) * 0.95 || (size <= budget && sizeOfWindow(window) > budget);
  return isGain ? store(step, compacted) : undefined;
}

/** Leaves its orders, the list of its effects and, as soon as that is written, a summary. */
export async function startAfresh(step: Step, tools: Tools, budget: number): Promise<void> {
  const window = await loadWindow(step.tx, step.agent);
  const steps = oldestOver(window, 0);
  const gap = gapEntry(await askForSummary(step.tx, step.agent, steps));
  await store(step, replace(window, new Set(steps.map(({ id }) => id)), gap, effectsIn(tools), budget * SHARE.effects));
}

async function store({ tx, agent }: Step, { entries, setAside }: Compacted): Promise<Entry[]> {
  if (setAside) await append(tx, agent, setAside);
  return startWindow(tx, agent, entries);
}

function clipToTokens(text: string, tokens: number): string {
  return clip(text, Math.floor((text.length * tokens) / estimateTokens(text.replaceAll("\n", "\n| "))));
}

function effectsIn(tools: Tools): EffectOf {
  return ({ tool: name, input }, { ok, isSkipped }) => {
    const tool = toolFor(name, tools);
    const parsed = tool?.input.safeParse(input);
    if (!tool || tool.onlyLooks || isSkipped || (!ok && !tool.effect)) return undefined;
    const line = tool.effect && parsed?.success ? tool.effect(parsed.data, ok) : `${name} ${JSON.stringify(input)}`;
    return line && `- ${clip(line, EFFECT_CHARACTERS).replaceAll("\n", "\\n")}`;
  };
}
