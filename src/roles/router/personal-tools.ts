import { z } from "zod";
import type { Tools } from "../../agent/tool.ts";
import { taintTurn } from "../common/throwaway.ts";
import type { PersonalTools } from "../personal/tool.ts";
import { actingTool, causeId } from "./acting.ts";

/** Each acts for the sender of the message that it cites. */
export function forRouter(tools: PersonalTools): Tools {
  const adapted = Object.entries(tools).map(([name, { description, input, proposes, run }]) => [
    name,
    actingTool({
      description,
      input: z.object({ cause: causeId, ...(input.shape as object) }),
      needsNoLook: proposes,
      onlyLooks: !proposes,
      act: proposes ? "propose" : "reply",
      async run({ cause: _, ...rest }, step) {
        const { origin } = step.cause;
        const text = await run(rest, {
          tx: step.tx,
          origin,
          reader: origin.audience,
          work: null,
          taint: () => taintTurn(step),
        });
        return { text, isStillOwed: !proposes };
      },
    }),
  ]);
  return Object.fromEntries(adapted);
}
