// The Watchdog's way to change a text: a checked edit, tried on recent events, and put to the owner.

import { createPatch } from "diff";
import { z } from "zod";
import type { Step, Tools } from "../../agent/tool.ts";
import { slowTool, tool } from "../../agent/tool.ts";
import { givesOrders, OWNER, privateTo } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { WATCHDOG } from "../../core/ids.ts";
import { redact } from "../../core/secrets.ts";
import { clip, count, fenced, lines, oneLine, printable } from "../../core/text.ts";
import type { PromptChange } from "../../core/watching.ts";
import type { Waiting } from "../../intake/triage-queue.ts";
import type { Models } from "../../model/models.ts";
import { saidTo } from "../../store/filters.ts";
import type { Store, Tx } from "../../store/store.ts";
import { editableNames, LONGEST_EDITABLE, textInForce, versionInForce } from "../common/editable.ts";
import { requireUntainted } from "../common/throwaway.ts";
import { requestFor, verdictsIn } from "../triage/request.ts";
import { currentConsultation } from "./consultations.ts";
import { proposePromptChange } from "./prompt-changes.ts";

const REPLAYED = 40;
const REPLAY_TIMEOUT_MS = 30 * 60_000;

const change = z.object({
  name: z.string(),
  old: z.string().describe("Exact text that stands in it once, or empty to add to its end"),
  new: z.string().max(LONGEST_EDITABLE),
});

export interface AmendingParts {
  store: Store;
  models: Models;
  home: Home;
  config: Config;
}

export function amendingTools(parts: AmendingParts): Tools {
  const { store, home } = parts;
  const name = z.enum(editableNames(store));
  return {
    read_text: tool({
      description:
        "Read a text that you may change: the table that triage applies, a prompt, or a policy for working ahead.",
      input: z.object({ name }),
      onlyLooks: true,
      run: async (input, { tx }) => (await textInForce(tx, home, input.name)) || "It is empty, so this policy is off.",
    }),
    propose_change: slowTool({
      description: "Edit one of those texts. The owner gets the diff, and it applies on their go.",
      input: change.extend({ name }),
      async compute(input) {
        if (input.name !== "admission") return undefined;
        return replay(parts, (await store.transact("work", (tx) => edited(tx, home, input))).text);
      },
      async finish(effect, input, step) {
        await requireOwnersWord(step);
        await proposePromptChange(step.tx, await edited(step.tx, home, input), effect?.text);
        return lines("It waits for the owner's go.", effect?.summary);
      },
    }),
  };
}

async function requireOwnersWord(step: Step): Promise<void> {
  const { tx } = step;
  requireUntainted(step);
  if ((await currentConsultation(tx))?.incident !== null)
    throw new Refusal("forbidden", "That needs the owner's message.");
}

async function edited(tx: Tx, home: Home, input: z.output<typeof change>): Promise<Omit<PromptChange, "id" | "state">> {
  const { text: before, ...version } = await versionInForce(tx, home, input.name);
  const parts = input.old ? before.split(input.old) : [`${before}\n`, ""];
  if (parts.length !== 2)
    throw new Refusal("invalid", `\`old\` stands in it ${count(parts.length - 1, "time")}, and must do so once.`);
  const text = parts.join(input.new).trim();
  const problem = problemWith(input.name, input.new, before, text);
  if (problem) throw new Refusal("invalid", problem);
  const diff = createPatch(input.name, `${before}\n`, `${text}\n`, undefined, undefined, { context: 0 }).replace(
    /^.*?(?=^@@)/ms,
    "",
  );
  return { ...version, name: input.name, text, diff };
}

function problemWith(edits: string, added: string, before: string, after: string): string | undefined {
  if (after === before) return "That changes nothing.";
  if (after.length > LONGEST_EDITABLE) return `It would be over ${count(LONGEST_EDITABLE, "character")}.`;
  if (redact(added) !== added) return "It holds a secret.";
  if (printable(added) !== added || /\p{Cf}/u.test(added)) return "It holds characters that the owner could not see.";
  if (edits.startsWith("prompts/") && !after) return "A prompt cannot be empty.";
  const missing = ["request", "candidate", "ignore"].find(
    (verdict) => edits === "admission" && !after.includes(verdict),
  );
  return missing && `The table must still say what \`${missing}\` is for.`;
}

/** Triage is asked again about the latest events that the owner may read, and nothing is done about its answers. */
async function replay(
  { store, models, config }: AmendingParts,
  table: string,
): Promise<{ text: string; summary: string }> {
  const events = await store.transact("work", ({ db }) =>
    db
      .selectFrom("events")
      .selectAll()
      .where(saidTo(privateTo(OWNER)))
      .where("isTriaged", "=", true)
      .orderBy("seq", "desc")
      .limit(REPLAYED)
      .execute(),
  );
  const changed: string[] = [];
  let judged = 0;
  for (const batch of Map.groupBy(
    events.reverse(),
    ({ audience, tainted }: Waiting) => `${audience} ${tainted}`,
  ).values()) {
    const request = await store.transact("work", (tx) => requestFor(tx, table, config.people, batch));
    const spender = { id: WATCHDOG, role: "triage", work: null, person: OWNER.id } as const;
    const outcome = await models.ask(spender, request, "work", AbortSignal.timeout(REPLAY_TIMEOUT_MS));
    if (outcome.kind !== "answer")
      throw new Refusal("unavailable", "Triage could not be asked, so the change could not be tried.");
    const verdicts = verdictsIn(outcome.message);
    for (const { id, verdict, text, sender, tainted } of batch) {
      const given = verdicts.get(id)?.judgement.verdict;
      const now = given === "request" && !givesOrders(sender) ? "candidate" : given;
      if (now) judged++;
      if (now && now !== verdict)
        changed.push(`${verdict} → ${now}: ${id} ${tainted ? "(an outsider's)" : clip(oneLine(text), 80)}`);
    }
  }
  const summary = `Of ${count(judged, "recent message")}, ${changed.length} would have been admitted differently. Triage was asked afresh, so a close call may differ by chance.`;
  return { summary, text: lines(summary, changed.length > 0 && fenced(lines(...changed))) };
}
