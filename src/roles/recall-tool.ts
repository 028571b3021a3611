import { z } from "zod";
import { tool } from "../agent/tool.ts";
import { defuse } from "../context/inline.ts";
import { recall } from "../context/recall.ts";
import { getWork } from "../work/items.ts";

export const recallTool = tool({
  description:
    "Read anything by its id: a message (evt_), an attached file (fil_), a work item with its brief, result and diff (wrk_), a report (rpt_), " +
    "a command's whole output (job_). Ends with the ids that it links to.",
  input: z.object({
    id: z.string(),
    offset: z.int().min(0).optional().describe("The character to start at"),
  }),
  async run({ id, offset = 0 }, { tx, agent }) {
    const tainted = agent.work !== null && (await getWork(tx, agent.work)).tainted;
    return defuse(await recall(tx, { audience: agent.audience, tainted }, id, offset));
  },
});
