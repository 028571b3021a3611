// Whether a Worker may call an outside tool, and the decision if it may not.

import { startJob } from "../../agent/jobs.ts";
import type { ToolUse } from "../../core/errands.ts";
import { Refusal } from "../../core/errors.ts";
import type { RuleId } from "../../core/ids.ts";
import type { Decision, Subject } from "../../core/messages.ts";
import { fenced, paragraphs } from "../../core/text.ts";
import { labelOf, type Work } from "../../core/work.ts";
import { about, openDecision, openDecisions, putToPerson } from "../../decisions/decisions.ts";
import { addRule, allRules, WHERE_RULES_ARE } from "../../decisions/standing-rules.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../addressing.ts";
import { tellWorker } from "../telling.ts";

const MAX_OPEN_PER_WORK = 5;

interface Nature {
  isReadOnly: boolean;
  isOpenWorld: boolean;
  isSource: boolean;
}

/** Tainted work may be following a stranger: no rule covers it, and even a search could carry something out. */
function isFreeToUse(tool: Nature, facts: { tainted: boolean; hasRule: boolean; wasAllowed: boolean }): boolean {
  if (!facts.tainted) return tool.isReadOnly || facts.hasRule;
  return tool.isReadOnly && (!tool.isOpenWorld || facts.wasAllowed);
}

/** Nothing if the call takes a go. */
export async function leaveToUse(
  tx: Tx,
  { id, tainted }: Work,
  use: ToolUse,
  tool: Nature,
): Promise<{ rule?: RuleId } | undefined> {
  const allowed = await tx.db
    .selectFrom("decisions")
    .select("subject")
    .where("work", "=", id)
    .where("answer", "in", ["go", "always"])
    .execute();
  const rule = (await allRules(tx)).find((each) => each.tool === nameOf(use));
  const isFree = isFreeToUse(tool, {
    tainted,
    hasRule: rule !== undefined,
    wasAllowed: allowed.some(({ subject }) => subject.kind === "tool" && nameOf(subject.use) === nameOf(use)),
  });
  return isFree ? { rule: rule?.id } : undefined;
}

/** Returns what to tell the Worker. */
export async function askToUse(tx: Tx, work: Work, use: ToolUse, { isReadOnly, isSource }: Nature): Promise<string> {
  if ((await openDecisions(tx, { work: work.id, kinds: ["tool"] })).length >= MAX_OPEN_PER_WORK)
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
    subject: { kind: "tool", use },
    text: paragraphs(lead, body),
    options,
  });
  await putToPerson(tx, decision, recipientOf(work), { lead, body, tainted: true });
  return (
    "It has not run: the person has been asked. After their go, code makes this very call and its result arrives as a message, " +
    "so do not call it again. Go on with other things, then answer without a tool call to sleep until then."
  );
}

export async function answerToolUse(
  tx: Tx,
  work: Work,
  decision: Decision,
  { use }: Subject & { kind: "tool" },
): Promise<string> {
  if (decision.answer === "no") {
    await tellWorker(
      tx,
      work,
      `The person said no to your call of ${nameOf(use)}. Do without it, or report why you cannot.`,
      "wake",
    );
    return "It was not called.";
  }
  await startJob(tx, work, work.worker, { kind: "errand", errand: { kind: "use-tool", use, isApproved: true } });
  if (decision.answer === "go") return "It is being called.";
  await addRule(tx, { repo: "", host: null, room: null, tool: nameOf(use), decision: decision.id });
  return `It is being called, and ${nameOf(use)} needs no go from now on, except in work that has read an outsider's text. ${WHERE_RULES_ARE}`;
}

function nameOf({ server, tool }: ToolUse): string {
  return `${tool} on ${server}`;
}
