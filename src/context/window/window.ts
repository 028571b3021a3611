// From a transcript's entries to the messages of a request. All pure.

import type { FilePart, ModelMessage, TextPart, ToolResultPart, UserContent } from "ai";
import type { Checkpoint, Entry, Passage, ToolCall } from "../../core/agents.ts";
import { lines } from "../../core/text.ts";

export interface Picture {
  id: string;
  mediaType: string;
  data: Uint8Array;
}

export function messagesOf(window: Entry[], pictures: Picture[] = []): ModelMessage[] {
  const messages: ModelMessage[] = [];
  for (const entry of window) {
    const last = messages.at(-1);
    if (entry.kind === "answer") messages.push(entry.message);
    // Some chat templates refuse two user messages in a row.
    else if (entry.kind === "mail" && last?.role === "user") last.content = withMail(last.content, entry, pictures);
    else if (entry.kind === "mail") messages.push({ role: "user", content: withMail("", entry, pictures) });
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

/** For each answer, its calls. One that is still open has no result. */
export function callsWithResults(entries: Entry[]): { call: ToolCall; result?: Entry & { kind: "result" } }[][] {
  return entries.flatMap((entry, index) => {
    if (entry.kind !== "answer") return [];
    const calls = callsIn(entry.message).map((call, position) => {
      const result = entries[index + 1 + position];
      return { call, result: result?.kind === "result" ? result : undefined };
    });
    return [calls];
  });
}

/** The calls of the last answer that ended in an error. */
export function refusedCalls(window: Entry[]): ToolCall[] {
  return (callsWithResults(window).at(-1) ?? []).flatMap(({ call, result }) => (result?.ok === false ? call : []));
}

export function textIn({ content }: ModelMessage): string {
  return typeof content === "string"
    ? content
    : content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export function textOfEntry(body: Passage | Checkpoint): string {
  if (body.kind === "checkpoint") return "";
  if (body.kind !== "answer") return body.text;
  return lines(
    textIn(body.message),
    ...callsIn(body.message).map((call) => `${call.tool} ${JSON.stringify(call.input)}`),
  );
}

function withMail(
  before: UserContent,
  { text, images = [] }: Entry & { kind: "mail" },
  pictures: Picture[],
): UserContent {
  const files = images.flatMap((image): FilePart[] => {
    const { mediaType, data } = pictures.find(({ id }) => id === image) ?? {};
    return mediaType && data ? [{ type: "file", mediaType, data: Buffer.from(data).toString("base64") }] : [];
  });
  if (typeof before !== "string") return [...before, { type: "text", text }, ...files];
  const joined: TextPart = { type: "text", text: before ? `${before}\n\n${text}` : text };
  return files.length > 0 ? [joined, ...files] : joined.text;
}

function resultPartOf({ call, tool, ok, text }: Entry & { kind: "result" }): ToolResultPart {
  const output = ok
    ? ({ type: "text", value: text } as const)
    : ({ type: "error-text", value: `Error: ${text}` } as const);
  return { type: "tool-result", toolCallId: call, toolName: tool, output };
}
