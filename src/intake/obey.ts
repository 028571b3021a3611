import { Refusal } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import { type Event, originOf } from "../core/messages.ts";
import { describeOverview, describeWork } from "../core/overview.ts";
import { clip, lines, oneLine } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import type { Budget } from "../model/spending.ts";
import { postNotice } from "../notices/notices.ts";
import { type Tx, withSavepoint } from "../store/store.ts";
import { answerDecision } from "../work/answers.ts";
import { pauseOne, resumeEverything, resumeOne, stopEverything, stopOne } from "../work/controls.ts";
import { findDecision, recordAnsweringEvent } from "../work/decisions.ts";
import { findWork } from "../work/items.ts";
import { decisionsFor, listWork, overviewFor } from "../work/overview.ts";
import { makeUrgent } from "../work/queue.ts";
import { lastReportOf } from "../work/reports.ts";
import { addRepo, chooseRepo } from "../work/repos.ts";
import { proposeGoRule } from "../work/rules.ts";
import { bind } from "./binding.ts";
import type { Command } from "./commands.ts";

export interface Surroundings {
  home: Home;
  budget: Budget;
}

/** `conversation` is a word that turns out to be for the Router. */
type Outcome = { kind: "obeyed"; reply?: string } | { kind: "conversation" };

/** Carries out a command and answers it. */
export async function obey(
  tx: Tx,
  event: Event,
  command: Command,
  surroundings: Surroundings,
): Promise<Outcome["kind"]> {
  const outcome = await withSavepoint(tx, () => carryOut(tx, event, command, surroundings)).catch(
    (error: unknown): Outcome => ({ kind: "obeyed", reply: explain(error) }),
  );
  if (outcome.kind === "obeyed" && outcome.reply) {
    await postNotice(tx, { kind: "answer", to: originOf(event), lead: outcome.reply });
  }
  return outcome.kind;
}

async function carryOut(tx: Tx, event: Event, command: Command, { home, budget }: Surroundings): Promise<Outcome> {
  const { sender, audience } = event;
  const obeyed = (reply?: string): Outcome => ({ kind: "obeyed", reply });
  // One mistyped number must not keep the others from being stopped.
  const forEach = async (targets: string[], act: (work: Work) => Promise<string>): Promise<Outcome> => {
    const said: string[] = [];
    for (const target of targets) said.push(await findWork(tx, target, audience).then(act).catch(explain));
    return obeyed(lines(...said));
  };
  switch (command.kind) {
    case "answer":
      return answer(tx, event, command);
    case "stop":
      if (command.targets.length > 0) return forEach(command.targets, (work) => stopOne(tx, work, sender));
      return obeyed(await stopEverything(tx, sender));
    case "status":
      if (command.targets.length > 0) return forEach(command.targets, (work) => statusOf(tx, work));
      return obeyed(describeOverview(await overviewFor(tx, sender, audience, budget)));
    case "resume":
      if (command.targets.length > 0) return forEach(command.targets, (work) => resumeOne(tx, work, sender));
      return obeyed(await resumeEverything(tx, sender));
    case "pause":
      return forEach(command.targets, (work) => pauseOne(tx, work, sender));
    case "urgent":
      return forEach(command.targets, (work) => makeUrgent(tx, work));
    case "add-repo":
      if (sender.trust !== "owner") return obeyed("Only the owner can add a repository.");
      await addRepo(tx, home, command.location, originOf(event));
      return obeyed();
    case "always-go":
      if (sender.trust !== "owner") return obeyed("Only the owner can make that rule.");
      await proposeGoRule(tx, originOf(event), await chooseRepo(tx, command.repo));
      return obeyed();
  }
}

async function answer(tx: Tx, event: Event, command: Command & { kind: "answer" }): Promise<Outcome> {
  const binding = bind(command, {
    open: await decisionsFor(tx, event.sender),
    routerAsked: await routerAsked(tx, event),
  });
  if (binding.verdict === "route") return { kind: "conversation" };
  if (binding.verdict === "ask") return { kind: "obeyed", reply: binding.text };

  const said: string[] = [];
  for (const { id } of binding.decisions) {
    // An earlier answer of the same message may have settled it.
    const decision = await findDecision(tx, id);
    if (decision?.state !== "open") continue;
    said.push(await answerDecision(tx, decision, event.sender, command.word));
    await recordAnsweringEvent(tx, decision, event.id);
  }
  return { kind: "obeyed", reply: lines(...said) };
}

function explain(error: unknown): string {
  if (error instanceof Refusal) return error.message;
  throw error;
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
  const report = await lastReportOf(tx, work);
  return lines(...views.map(describeWork), report && `Last report: ${clip(oneLine(report), 300)}`);
}
