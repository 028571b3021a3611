// The owner's own words make the rule. No tool does, so no model can.

import { type Event, originOf } from "../../core/messages.ts";
import { askPerson, closeDecision, openOfKind } from "../../decisions/decisions.ts";
import { type PlainWords, requireOwner } from "../../intake/common/hooks.ts";
import type { Tx } from "../../store/store.ts";
import { chooseRepo } from "../../work/repos.ts";
import { proposalFor, proposedRoutineRule, ruleOf } from "./rule.ts";

const OPENING = "please|from now on,?|always|automatically|you (?:can|may)|(?:(?:make|add) (?:a|the) |new )?rule:?";
const VERB = "(?:auto[- ]?)?(?:merge|land)|resume merging";
const PLACE =
  "(?:in|for|on|into) (?:this repo(?:sitory)?|(?:the )?(?:repo(?:sitory)? )?(\\S+?)(?: repo(?:sitory)?)?)|here";
const ENDING = "automatically|from now on|without asking(?: me)?|again|please";
const WORDS = new RegExp(
  `^(?:(?:${OPENING}) )*(?:${VERB}) (?:all )?routine changes?(?:,? (?:${ENDING}))*(?: (?:${PLACE}))?(?:,? (?:${ENDING}))*$`,
);

/** Nothing unless the whole line asks for the rule. Pure. */
export function readRuleWords(line: string): { repo: string | undefined } | undefined {
  const found = WORDS.exec(line.replace(/["'`“”‘’]/g, "").replace(/\s+/g, " "));
  return found ? { repo: found[1] } : undefined;
}

export const ruleWords: PlainWords = (line) => {
  const asked = readRuleWords(line);
  return asked && (async (tx, event, isAddressed) => (isAddressed ? proposeRule(tx, event, asked.repo) : undefined));
};

async function proposeRule(tx: Tx, event: Event, name: string | undefined): Promise<{ reply?: string }> {
  requireOwner(event);
  const repo = await chooseRepo(tx, name);
  if ((await ruleOf(tx, repo.path))?.details.suspendedBy === null)
    return { reply: `That rule already stands for ${repo.name}.` };
  const proposal = proposalFor(repo);
  // One that Drover has offered in private cannot be answered from a room.
  for (const open of await openOfKind(tx, proposedRoutineRule))
    if (open.subject.repo === repo.path) await closeDecision(tx, open);
  await askPerson(tx, originOf(event), { ...proposal, audience: event.audience });
  return {};
}
