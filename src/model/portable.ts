// Providers refuse much that models write, their own or another's. What is mended here depends only on what came
// before it in the transcript, so requests still only grow.

import { hash } from "node:crypto";
import type { AssistantModelMessage, ModelMessage, ToolCallPart, ToolModelMessage } from "ai";

/** Anthropic's characters, and the length that OpenAI's chat completions take. */
const PLAIN_ID = /^[\w-]{1,40}$/;
const NOTHING = "(empty)";

export interface Reader {
  /** Whether it gave this answer itself. */
  wrote(answer: AssistantModelMessage): boolean;
  /** It may depend on the form of its own call ids, as Kimi does on `functions.bash:0`. */
  needsOwnIds?: boolean;
}

export function portable(messages: ModelMessage[], reader: Reader): ModelMessage[] {
  const taken = new Set<string>();
  let unanswered: { writtenId: string; call: ToolCallPart }[] = [];

  function mendCall(written: ToolCallPart, isOwn: boolean): ToolCallPart {
    const writtenId = written.toolCallId;
    const isFit = isOwn && (reader.needsOwnIds ? writtenId !== "" : PLAIN_ID.test(writtenId));
    let id = isFit ? writtenId : idFrom(writtenId);
    while (taken.has(id)) id = idFrom(`${id} ${taken.size}`);
    taken.add(id);
    const call = { ...written, toolCallId: id, toolName: plainName(written.toolName), input: asObject(written.input) };
    unanswered.push({ writtenId, call });
    return call;
  }

  function mendAnswer(answer: AssistantModelMessage): AssistantModelMessage {
    unanswered = [];
    if (typeof answer.content === "string") return { ...answer, content: filled(answer.content) };
    const content = answer.content
      .filter((part) => part.type !== "text" || part.text.trim() || isSigned(part))
      .map((part) => (part.type === "tool-call" ? mendCall(part, reader.wrote(answer)) : part));
    const saysSomething = content.some(
      (part) => part.type === "tool-call" || (part.type === "text" && part.text.trim()),
    );
    return { ...answer, content: saysSomething ? content : [...content, { type: "text", text: NOTHING }] };
  }

  function mendResult(part: ToolModelMessage["content"][number]): typeof part {
    if (part.type !== "tool-result") return part;
    const answered = unanswered.find(({ writtenId }) => writtenId === part.toolCallId);
    unanswered = unanswered.filter((each) => each !== answered);
    const { toolCallId, toolName } = answered?.call ?? part;
    const { output } = part;
    const isText = output.type === "text" || output.type === "error-text";
    return { ...part, toolCallId, toolName, output: isText ? { ...output, value: filled(output.value) } : output };
  }

  return messages.map((message) => {
    if (message.role === "assistant") return mendAnswer(message);
    if (message.role === "tool") return { ...message, content: message.content.map(mendResult) };
    if (message.role === "system") return message;
    if (typeof message.content === "string") return { ...message, content: filled(message.content) };
    const content = message.content.map((part) => (part.type === "text" ? { ...part, text: filled(part.text) } : part));
    return { ...message, content };
  });
}

/** Nine letters and digits: Mistral takes no other form, and everyone else takes this one. */
function idFrom(seed: string): string {
  return hash("sha256", seed).slice(0, 9);
}

function plainName(name: string): string {
  return name
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![a-z_])/i, "_")
    .slice(0, 64);
}

function asObject(input: unknown): object {
  return typeof input === "object" && input !== null && !Array.isArray(input) ? input : { invalid: input ?? null };
}

/** Half of a surrogate pair, as clipping leaves, is no JSON to Anthropic. */
function filled(text: string): string {
  return text.trim() ? text.toWellFormed() : NOTHING;
}

/** Gemini puts a signature on an empty text. */
function isSigned({ providerOptions = {} }: Pick<ToolCallPart, "providerOptions">): boolean {
  return Object.values(providerOptions).some((options) => options.thoughtSignature);
}
