// What a person was doing, as the Router's act shows it. Pure.

import type { Intent } from "../../core/messages.ts";
import { ARCHITECT } from "../../core/pipelines.ts";
import type { Team } from "../team/team.ts";

export const LESSON = "lesson";

export function intentOf(
  tool: string,
  input: { intent?: string; pipeline?: string },
  { pipelines }: Team,
): Intent | undefined {
  if (tool === "reply") return "C";
  if (tool === "steer_work") return "D";
  if (tool !== "start_work") return undefined;
  if (input.pipeline === LESSON) return "L";
  const stages = pipelines.get(input.pipeline ?? "")?.stages;
  if (input.intent === "execute" && (stages?.some(({ writes }) => writes) ?? true)) return "B";
  return stages?.some(({ role }) => role === ARCHITECT) ? "A" : "C";
}
