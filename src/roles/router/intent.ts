// What a person was doing, as the Router's act shows it. Pure.

import type { Intent } from "../../core/messages.ts";
import type { NamedStart, WorkRequest } from "../common/slots.ts";

export function intentOf(tool: string, input: Partial<WorkRequest>, starts: readonly NamedStart[]): Intent | undefined {
  if (tool === "reply") return "C";
  if (tool === "steer_work") return "D";
  if (tool !== "start_work") return undefined;
  return (
    starts.find(({ name }) => name === input.pipeline)?.intentOf(input) ?? (input.intent === "execute" ? "B" : "C")
  );
}
