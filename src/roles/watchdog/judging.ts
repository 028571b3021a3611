// A model compares a suspect Worker's steps with what was asked. Each look is a request of its own, so that no
// audience's text and no outsider's reaches another work item or the Watchdog's transcript.

import { askForVerdict } from "../../agent/single-request.ts";
import { declare } from "../../agent/tool.ts";
import { defuse } from "../../context/window/inline.ts";
import { callsIn } from "../../context/window/window.ts";
import { WATCHDOG } from "../../core/ids.ts";
import { clipMiddle, fenced, lines, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isAtWork } from "../../core/work.ts";
import type { Models } from "../../model/models.ts";
import { isForgetting } from "../../store/forgettings.ts";
import type { Store, Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { failWork } from "../../work/ending.ts";
import { kindOf } from "../../work/kinds.ts";
import { readPrompt } from "../common/prompt.ts";
import type { Restart } from "./interventions.ts";
import { intervene, JUDGE, lastLookAt, recordIntervention } from "./interventions.ts";
import { movesIn, signOfTrouble } from "./signs.ts";

const PROMPT = readPrompt(import.meta.dirname, "judge.md");
const TOOLS = declare({ judge: JUDGE });
const ENTRIES_READ = 120;
const SHOWN = { moves: 20, input: 400, result: 600, order: 4000 };

export interface JudgingParts {
  store: Store;
  models: Models;
  restart: Restart;
}

interface Case {
  work: Work;
  text: string;
  upTo: number;
  /** How many things it had been told when it was looked at. */
  orders: number;
}

export async function judgeSuspects(parts: JudgingParts, signal: AbortSignal): Promise<void> {
  const running = await parts.store.transact("work", ({ db }) =>
    db.selectFrom("work").select("id").where("state", "=", "running").execute(),
  );
  const hearings: Promise<void>[] = [];
  for (const { id } of running) {
    const found = await parts.store.transact("work", async (tx) => caseAgainst(tx, await getWork(tx, id)));
    if (found) hearings.push(hear(parts, found, signal));
  }
  await Promise.all(hearings);
}

async function caseAgainst(tx: Tx, work: Work): Promise<Case | undefined> {
  if (!isAtWork(work) || (await isForgetting(tx, "at all"))) return undefined;
  const last = await lastLookAt(tx, work);
  const newestFirst = await tx.db
    .selectFrom("entries")
    .select(["seq", "body"])
    .where("agent", "in", tx.db.selectFrom("agents").select("id").where("work", "=", work.id))
    .where("seq", ">", last?.upTo ?? 0)
    .orderBy("seq", "desc")
    .limit(ENTRIES_READ)
    .execute();
  const passages = newestFirst.toReversed().flatMap(({ body }) => (body.kind === "checkpoint" ? [] : body));
  const moves = movesIn(
    passages.slice(
      passages.findLastIndex((each) => each.kind === "mail" && ["correction", "stage"].includes(each.mail)) + 1,
    ),
  );
  if (moves.length === 0) return undefined;
  const orders = await ordersOf(tx, work);
  const kind = kindOf(tx, work);
  const isReadOnly = (await kind.hostNeeds?.(tx, work))?.isReadOnly;
  const sign = signOfTrouble({
    moves,
    sinceLookMs: !kind.mayAskPerson ? 0 : Date.now() - Math.max(+(last?.at ?? 0), +(orders.at(-1)?.at ?? 0)),
    shouldChangeFiles: work.intent === "execute" && !isReadOnly && kind.mayAskPerson,
    wasProgressing: last?.kind === "judged",
  });
  if (!sign) return undefined;
  // Such work is not worth a second model.
  if (!kind.mayAskPerson) {
    await recordIntervention(tx, { work: work.id, kind: "ended", text: sign, upTo: newestFirst[0]?.seq ?? 0 });
    return void (await failWork(tx, work, `The Watchdog ended it: ${sign}.`));
  }

  const steps = moves
    .slice(-SHOWN.moves)
    .map(
      ({ tool, input, ok, result }) =>
        `${tool} ${clipMiddle(input, SHOWN.input)}\n${ok ? "→" : "→ FAILED:"} ${clipMiddle(result, SHOWN.result)}`,
    );
  const text = paragraphs(
    `Judge ${work.id}. The rules have noticed that ${sign}.`,
    lines(
      "## What was asked, and then corrected",
      fenced(paragraphs(...orders.map((order) => clipMiddle(order.text, SHOWN.order)))),
    ),
    last && last.kind !== "judged" && lines(`## You have ${last.kind} it before`, last.text),
    lines("## Its latest steps", fenced(paragraphs(...steps))),
  );
  return { work, text: defuse(text), upTo: newestFirst[0]?.seq ?? 0, orders: orders.length };
}

async function hear(
  { store, models, restart }: JudgingParts,
  { work, text, upTo, orders }: Case,
  signal: AbortSignal,
): Promise<void> {
  const spender = { id: WATCHDOG, role: "watchdog", work: work.id, person: work.origin.person.id } as const;
  const request = { instructions: PROMPT, tools: TOOLS, messages: [{ role: "user" as const, content: text }] };
  const outcome = await askForVerdict((each) => models.ask(spender, each, "work", signal), request, JUDGE.input);
  if (["aborted", "unavailable", "cap", "no-model"].includes(outcome.kind)) return;
  const verdicts =
    outcome.kind === "answer" ? callsIn(outcome.message).map(({ input }) => JUDGE.input.safeParse(input).data) : [];
  const verdict = verdicts.find((each) => each?.work === work.id);
  await store.transact("work", async (tx) => {
    const current = await getWork(tx, work.id);
    // The verdict is on what it was doing then.
    if (!isAtWork(current) || (await ordersOf(tx, current)).length !== orders) return;
    if (verdict) await intervene(tx, current, verdict, restart);
    else await recordIntervention(tx, { work: work.id, kind: "judged", text: "The model gave no verdict.", upTo });
  });
}

function ordersOf({ db }: Tx, { worker }: Work): Promise<{ at: Date; text: string }[]> {
  const mail = db.selectFrom("mail").select(["at", "text"]).where("agent", "=", worker);
  return mail.where("kind", "in", ["brief", "handover", "stage", "correction", "trouble"]).orderBy("seq").execute();
}
