// A role with no transcript, such as triage, gives its verdict in one answer.

import type { ToolResultPart } from "ai";
import type { z } from "zod";
import { callsIn } from "../context/window/window.ts";
import type { ToolCall } from "../core/agents.ts";
import { messageOf } from "../core/errors.ts";
import type { Outcome } from "../model/models.ts";
import type { ModelRequest } from "../model/request.ts";
import { requireKnownArguments } from "./arguments.ts";

/** An answer with an argument that the tool lacks is refused. The model is told so once. */
export async function askForVerdict(
  ask: (request: ModelRequest) => Promise<Outcome>,
  request: ModelRequest,
  input: z.ZodType,
): Promise<Outcome> {
  const first = await ask(request);
  const complaint = complaintAbout(first, input);
  if (first.kind !== "answer" || !complaint) return first;
  const content = callsIn(first.message).map((call) => refusalOf(call, complaint));
  const second = await ask({ ...request, messages: [...request.messages, first.message, { role: "tool", content }] });
  return complaintAbout(second, input) ? { kind: "rejected", reason: complaint } : second;
}

function complaintAbout(outcome: Outcome, input: z.ZodType): string | undefined {
  try {
    for (const call of outcome.kind === "answer" ? callsIn(outcome.message) : [])
      requireKnownArguments(Object(call.input), input);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function refusalOf({ id, tool }: ToolCall, complaint: string): ToolResultPart {
  return {
    type: "tool-result",
    toolCallId: id,
    toolName: tool,
    output: { type: "error-text", value: `Error: ${complaint}` },
  };
}
