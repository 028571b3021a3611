import type { Tool, Tools } from "../../agent/tool.ts";
import type { Ability } from "../../core/specialists.ts";

export interface WorkerTool<Input = unknown> extends Tool<Input> {
  /** A specialist gets the tool if its file names one of these. With "any", every specialist does. */
  abilities: readonly Ability[] | "any";
}

export type WorkerTools = Record<string, WorkerTool>;

export function workerTool<Input>(definition: WorkerTool<Input>): WorkerTool<Input> {
  return definition;
}

export function withAbility(ability: Ability | Ability[], tools: Tools): WorkerTools {
  return Object.fromEntries(
    Object.entries(tools).map(([name, each]) => [name, { ...each, abilities: [ability].flat() }]),
  );
}

export function toolsFor(abilities: Ability[], tools: WorkerTools): WorkerTools {
  const allowed = Object.entries(tools).filter(
    ([, each]) => each.abilities === "any" || each.abilities.some((one) => abilities.includes(one)),
  );
  return Object.fromEntries(allowed);
}
