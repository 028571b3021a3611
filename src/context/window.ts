// From a transcript's entries to the messages of a request, and how to make them fit. All pure.
import type { ModelMessage, ToolResultPart } from "ai";
import type { Entry, ToolCall } from "../core/agents.ts";
import { newId } from "../core/ids.ts";
import { clip, count, lines } from "../core/text.ts";
import { estimateTokens } from "../model/prices.ts";

const WORTH_SPILLING = 400;
const CALLS_LISTED = 20;

export function messagesOf(window: Entry[]): ModelMessage[] {
  const messages: ModelMessage[] = [];
  for (const entry of window) {
    const last = messages.at(-1);
    if (entry.kind === "answer") messages.push(entry.message);
    else if (entry.kind === "mail" && last?.role === "user") last.content = `${last.content}\n\n${entry.text}`;
    else if (entry.kind === "mail") messages.push({ role: "user", content: entry.text });
    else if (last?.role === "tool") last.content.push(resultPartOf(entry));
    else messages.push({ role: "tool", content: [resultPartOf(entry)] });
  }
  return messages;
}

export function callsIn(message: ModelMessage): ToolCall[] {
  const parts = typeof message.content === "string" ? [] : message.content;
  return parts.flatMap((part) =>
    part.type === "tool-call" ? { id: part.toolCallId, tool: part.toolName, input: part.input } : [],
  );
}

/** The calls of the last answer that ended in an error. */
export function refusedCalls(window: Entry[]): ToolCall[] {
  const [answer, ...after] = window.slice(window.findLastIndex((entry) => entry.kind === "answer"));
  if (answer?.kind !== "answer") return [];
  return callsIn(answer.message).filter((_, index) => after[index]?.kind === "result" && !after[index].ok);
}

export function textIn({ content }: ModelMessage): string {
  return typeof content === "string"
    ? content
    : content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/**
 * A window of at most `tokens` if that can be had, or else the smallest that can. Undefined if it is no real gain.
 * Old output goes first, since its id brings it back; then the oldest exchanges, whole.
 */
export function shrink(window: Entry[], tokens: number): Entry[] | undefined {
  const lastAnswer = window.findLastIndex((entry) => entry.kind === "answer");
  let smaller = window.map((entry, index) => (index < lastAnswer ? spill(entry) : entry));
  if (estimateTokens(smaller) > tokens) smaller = dropOldest(smaller, tokens);
  if (estimateTokens(smaller) > tokens) smaller = smaller.map(spill);
  return estimateTokens(smaller) < estimateTokens(window) * 0.95 ? smaller : undefined;
}

function spill(entry: Entry): Entry {
  const isOutput = entry.kind === "result" || (entry.kind === "mail" && entry.mail === "result");
  if (!isOutput || entry.text.length <= WORTH_SPILLING) return entry;
  return { ...entry, text: `${clip(entry.text, 200)}\n[The rest was set aside to save room: recall ${entry.id}]` };
}

function dropOldest(window: Entry[], tokens: number): Entry[] {
  const kept = mustKeep(window);
  let excess = estimateTokens(window) - tokens;
  let cut = 0;
  for (const [index, entry] of window.entries()) {
    // A result must follow its call, so a cut never falls just before one.
    if (entry.kind !== "result") cut = index;
    if (cut === index && excess <= 0) break;
    if (!kept.has(entry)) excess -= estimateTokens(entry);
  }
  const older = window.slice(0, cut);
  const dropped = older.filter((entry) => !kept.has(entry));
  if (dropped.length === 0) return window;
  return [...older.filter((entry) => kept.has(entry)), noteOn(dropped), ...window.slice(cut)];
}

/** The brief, every correction, and the batch in hand stay word for word. */
function mustKeep(window: Entry[]): Set<Entry> {
  const isMail = (entry: Entry, ...kinds: string[]): boolean => entry.kind === "mail" && kinds.includes(entry.mail);
  const batchEnd = window.findLastIndex((entry) => isMail(entry, "event", "report"));
  const beforeBatch = window.findLastIndex((entry, index) => index < batchEnd && !isMail(entry, "event", "report"));
  const isInBatch = (index: number): boolean => index > beforeBatch && index <= batchEnd;
  return new Set(
    window.filter((entry, index) => isInBatch(index) || isMail(entry, "brief", "workspace", "correction")),
  );
}

function noteOn(dropped: Entry[]): Entry {
  const calls = dropped.flatMap((entry) => (entry.kind === "answer" ? callsIn(entry.message) : []));
  const text = lines(
    `[To save room, ${count(dropped.length, "earlier message")} were taken out here.`,
    calls.length > 0 && "The last calls among them, which were already made:",
    ...calls.slice(-CALLS_LISTED).map((call) => `${call.tool} ${clip(JSON.stringify(call.input ?? {}), 100)}`),
    "]",
  );
  return { id: newId("ent"), kind: "mail", mail: "note", text };
}

function resultPartOf({ call, tool, ok, text }: Entry & { kind: "result" }): ToolResultPart {
  const output = ok
    ? ({ type: "text", value: text } as const)
    : ({ type: "error-text", value: `Error: ${text}` } as const);
  return { type: "tool-result", toolCallId: call, toolName: tool, output };
}
