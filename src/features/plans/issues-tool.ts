import { z } from "zod";
import { tool } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import { runOnHost, workOf } from "../../roles/worker/own-work.ts";

const name = z.string().trim().min(1).max(200).optional();

export const listIssues = tool({
  description: "List the open issues of your repository on its forge: all, or those with a label or in a milestone.",
  input: z.object({ label: name, milestone: name }),
  onlyLooks: true,
  async run(filter, step) {
    const on = (await workOf(step)).repo?.forge;
    if (!on)
      throw new Refusal("invalid", "Your repository is on no forge. Look for the list among its files, or ask for it.");
    return runOnHost(step, { kind: "errand", errand: { kind: "list-issues", on, filter } });
  },
});
