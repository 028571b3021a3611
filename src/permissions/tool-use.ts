// Whether a Worker may call an outside tool, and the decision if it may not.

import { startJob } from "../agent/jobs.ts";
import type { ToolUse } from "../core/errands.ts";
import { Refusal } from "../core/errors.ts";
import type { RuleId } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { fenced, paragraphs } from "../core/text.ts";
import { labelOf, recipientOf, type Work } from "../core/work.ts";
import { about, openDecision, openOfKind, putToPerson, workOfDecision } from "../decisions/decisions.ts";
import { decisionKind, plainReceipt } from "../decisions/kinds.ts";
import { allRules, ruleKind, WHERE_RULES_ARE } from "../decisions/standing-rules.ts";
import type { Tx } from "../store/store.ts";
import { tellWorker } from "../work/telling.ts";

const MAX_OPEN_PER_WORK = 5;

interface Nature {
  isReadOnly: boolean;
  isOpenWorld: boolean;
  isSource: boolean;
}

export const toolRule = ruleKind<{ tool: string }>({
  name: "tool",
  holds: "no-words",
  describe: ({ tool }) => `Workers may call ${tool}`,
});

/** It holds the call, and after the go code makes that very call, so a model cannot swap its input. */
export const toolCall = decisionKind<{ use: ToolUse }>({
  name: "tool",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["checked", "ended"],
  holds: "members-words",
  isRuleTheOwners: true,
  wakesWorker: true,
  async onAnswer(tx, decision, choice) {
    const [work, { use }] = [await workOfDecision(tx, decision), decision.subject];
    if (choice === "no") {
      const text = `The person said no to your call of ${nameOf(use)}. Do without it, or report why you cannot.`;
      await tellWorker(tx, work, text, "wake");
      return plainReceipt("It was not called.");
    }
    await startJob(tx, work, work.worker, { kind: "errand", errand: { kind: "use-tool", use, isApproved: true } });
    if (choice === "go") return plainReceipt("It is being called.");
    await toolRule.add(tx, decision, null, { tool: nameOf(use) });
    return `It is being called, and ${nameOf(use)} needs no go from now on, except in work that has read an outsider's text. ${WHERE_RULES_ARE}`;
  },
});

/** Tainted work may be following a stranger: no rule covers it, and even a search could carry something out. */
function isFreeToUse(tool: Nature, facts: { tainted: boolean; hasRule: boolean; wasAllowed: boolean }): boolean {
  if (!facts.tainted) return tool.isReadOnly || facts.hasRule;
  return tool.isReadOnly && (!tool.isOpenWorld || facts.wasAllowed);
}

/** Nothing if the call takes a go. */
export async function leaveToUse(
  tx: Tx,
  { id, repo, tainted }: Work,
  use: ToolUse,
  tool: Nature,
): Promise<{ rule?: RuleId } | undefined> {
  const allowed: Decision[] = await tx.db
    .selectFrom("decisions")
    .selectAll()
    .where("work", "=", id)
    .where("answer", "in", ["go", "always"])
    .execute();
  const rule = toolRule
    .covering({ repo, tainted }, await allRules(tx))
    .find(({ details }) => details.tool === nameOf(use));
  const isFree = isFreeToUse(tool, {
    tainted,
    hasRule: rule !== undefined,
    wasAllowed: allowed.filter(toolCall.is).some(({ subject }) => nameOf(subject.use) === nameOf(use)),
  });
  return isFree ? { rule: rule?.id } : undefined;
}

/** Returns what to tell the Worker. */
export async function askToUse(tx: Tx, work: Work, use: ToolUse, { isReadOnly, isSource }: Nature): Promise<string> {
  if ((await openOfKind(tx, toolCall, work.id)).length >= MAX_OPEN_PER_WORK)
    throw new Refusal("conflict", `${MAX_OPEN_PER_WORK} of your calls wait for a go already. Wait for those first.`);
  const why = isReadOnly
    ? "That only reads, but this work has read an outsider's text, and what it sends could reach them. Let it use that tool from now on?"
    : "That may change something. Let it?";
  const lead = `${labelOf(work)} wants to call ${nameOf(use)}. ${why}`;
  const body = fenced(JSON.stringify(use.input, null, 1), "json");
  // No rule covers tainted work, and any use of a server that is no source taints.
  const options = work.tainted || !isSource ? ["go", "no"] : ["go", "always", "no"];
  const decision = await openDecision(tx, {
    ...about(work),
    subject: toolCall.subject({ use }),
    text: paragraphs(lead, body),
    options,
  });
  await putToPerson(tx, decision, recipientOf(work), { lead, body, tainted: true });
  return (
    "It has not run: the person has been asked. After their go, code makes this very call and its result arrives as a message, " +
    "so do not call it again. Go on with other things, then answer without a tool call to sleep until then."
  );
}

function nameOf({ server, tool }: ToolUse): string {
  return `${tool} on ${server}`;
}
