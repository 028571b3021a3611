import { Refusal } from "../core/errors.ts";
import { type Event, originOf } from "../core/messages.ts";
import { describeOverview, describeWork } from "../core/overview.ts";
import { clip, lines, oneLine } from "../core/text.ts";
import type { Repo, Work } from "../core/work.ts";
import type { Budget } from "../model/spending.ts";
import { postNotice } from "../notices/notices.ts";
import { type Tx, withSavepoint } from "../store/store.ts";
import { answerDecision } from "../work/answers.ts";
import { findDecision, recordAnsweringEvent } from "../work/decisions.ts";
import { findWork } from "../work/items.ts";
import { decisionsFor, listWork, overviewFor } from "../work/overview.ts";
import { chooseRepo } from "../work/repos.ts";
import { proposeGoRule } from "../work/rules.ts";
import { stopEverything, stopOne } from "../work/stop.ts";
import { bind } from "./binding.ts";
import type { Command } from "./commands.ts";

export interface Surroundings {
  repos: Repo[];
  budget: Budget;
}

/** Carries out a command and answers it. Returns false if it turns out to be conversation, for the Router. */
export async function obey(tx: Tx, event: Event, command: Command, surroundings: Surroundings): Promise<boolean> {
  const outcome = await withSavepoint(tx, () => carryOut(tx, event, command, surroundings)).catch((error: unknown) => {
    if (error instanceof Refusal) return error.message;
    throw error;
  });
  if (typeof outcome === "string") await postNotice(tx, { kind: "answer", to: originOf(event), lead: outcome });
  return outcome !== false;
}

/** Returns what to say, or whether it was carried out. */
async function carryOut(
  tx: Tx,
  event: Event,
  command: Command,
  { repos, budget }: Surroundings,
): Promise<string | boolean> {
  const { sender, audience } = event;
  const forEach = async (targets: string[], act: (work: Work) => Promise<string>): Promise<string> => {
    const said: string[] = [];
    for (const target of targets) said.push(await act(await findWork(tx, target, audience)));
    return lines(...said);
  };
  switch (command.kind) {
    case "answer":
      return answer(tx, event, command);
    case "stop":
      return command.targets.length > 0
        ? forEach(command.targets, (work) => stopOne(tx, work, sender))
        : stopEverything(tx, sender);
    case "status":
      if (command.targets.length > 0) return forEach(command.targets, (work) => statusOf(tx, work));
      return describeOverview(await overviewFor(tx, sender, audience, budget));
    case "always-go":
      if (sender.trust !== "owner") return "Only the owner can make that rule.";
      await proposeGoRule(tx, originOf(event), chooseRepo(repos, command.repo));
      return true;
  }
}

async function answer(tx: Tx, event: Event, command: Command & { kind: "answer" }): Promise<string | false> {
  const binding = bind(command, {
    open: await decisionsFor(tx, event.sender),
    routerAsked: await routerAsked(tx, event),
  });
  if (binding.verdict !== "answer") return binding.verdict === "ask" && binding.text;

  const said: string[] = [];
  for (const { id } of binding.decisions) {
    // An earlier answer of the same message may have settled it.
    const decision = await findDecision(tx, id);
    if (decision?.state !== "open") continue;
    said.push(await answerDecision(tx, decision, event.sender, command.word));
    await recordAnsweringEvent(tx, decision, event.id);
  }
  return lines(...said);
}

async function routerAsked({ db }: Tx, { audience }: Event): Promise<boolean> {
  const latest = await db
    .selectFrom("notices")
    .leftJoin("events", "events.id", "notices.replyTo")
    .select(["notices.text", "notices.decision", "events.verdict"])
    .where("notices.audience", "=", audience)
    .orderBy("notices.seq", "desc")
    .limit(1)
    .executeTakeFirst();
  return latest?.verdict === "request" && latest.decision === null && /\?(\s|$)|？/.test(latest.text);
}

async function statusOf(tx: Tx, work: Work): Promise<string> {
  const views = await listWork(tx, work.audience, { id: work.id, limit: 1 });
  const query = tx.db.selectFrom("reports").select("text").where("work", "=", work.id);
  const report = await query.orderBy("seq", "desc").limit(1).executeTakeFirst();
  return lines(...views.map(describeWork), report && `Last report: ${clip(oneLine(report.text), 300)}`);
}
