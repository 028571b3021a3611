// A guess is work that nobody has asked for. It asks and tells nobody anything, until it has one thing to offer.

import type { Proposal } from "../../core/actions.ts";
import { isPersonal } from "../../core/actions.ts";
import { Refusal } from "../../core/errors.ts";
import type { Work } from "../../core/work.ts";
import { isOpen } from "../../core/work.ts";
import { WHERE_RULES_ARE } from "../../decisions/standing-rules.ts";
import { findEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { endWork } from "../../work/ending.ts";
import type { WorkHooks } from "../../work/hooks.ts";
import type { Reported, WorkKind } from "../../work/kinds.ts";
import { asksForHelp } from "../../work/reports.ts";
import { steerGuess } from "./adoption.ts";
import { dropGuess, eraseGuessesFrom } from "./dropping.ts";
import { findGuess, GUESS_KINDS, guessOf, settleGuess, takeUp, updateGuess } from "./guesses.ts";
import type { Policy } from "./policies.ts";
import { tellIfStillRed } from "./red-ci.ts";
import { concludeGuess, provenFixRule } from "./surfacing.ts";

/** A guess's own words may be an outsider's. */
const LABELS: Record<Policy, string> = {
  "fix-a-bug": "a fix for a reported bug",
  "prepare-for-a-meeting": "preparation for a meeting",
  "draft-an-answer": "a drafted answer",
};

/** Once a person wants it, it is ordinary work that remembers where it came from. */
export const TAKEN_GUESS: WorkKind = {
  name: GUESS_KINDS.taken,
  wasOrdered: false,
  isBriefed: true,
  mayAskPerson: true,
  labelOf: async (tx, id) => LABELS[(await guessOf(tx, { id })).policy],

  async hostNeeds(tx, work) {
    const { reproduction, brokenAt, outcome } = await guessOf(tx, work);
    return { reproduction: reproduction ? { ...reproduction, brokenAt, mustPass: outcome !== "taken" } : undefined };
  },

  /** Only a guess has proven its fix, and only an issue's own text says what the issue is about. */
  async fixedIssue(tx, { origin, repo }) {
    const event = await findEvent(tx, origin.event);
    if (!event || event.address.channel !== repo?.forge?.channel || event.address.room !== repo.forge.room)
      return undefined;
    const { thread } = event.address;
    return event.url?.endsWith(`/issues/${thread}`) ? thread : undefined;
  },
};

/** `mostLines` is the size up to which a fix is offered. */
export function unaskedGuess(mostLines: number): WorkKind {
  return {
    ...TAKEN_GUESS,
    name: GUESS_KINDS.unasked,
    isBriefed: false,
    mayAskPerson: false,
    mayDeliver: async () => false,
    asksForGo: async () => false,
    takeReport,
    holdAction,
    takeSteering: steerGuess,
    onWanted: takeUp,
    onUnwanted: (tx, work) => settleGuess(tx, work, "dismissed"),
    onDone: (tx, work, text) => concludeGuess(tx, work, text, mostLines),
    onFiled: async (tx, work, { text }) => (isOpen(work) ? undefined : tellIfStillRed(tx, work, text)),
    giveUp: (tx, work) => dropGuess(tx, work, "stopped", "Everything was stopped."),

    async onNews(tx, work, news) {
      if (news === "stopped") await settleGuess(tx, work, "dismissed");
      if (news === "ended" && work.state !== "done") await settleGuess(tx, work, "unproven");
    },

    async onPrepared(tx, work) {
      if ((await guessOf(tx, work)).begunAt === null) await updateGuess(tx, work, { begunAt: Date.now() });
    },

    async onAlways(tx, work, decision) {
      await provenFixRule.add(tx, decision, work.repo?.path ?? "", { room: (await guessOf(tx, work)).room });
      return `Later proven fixes from there need no go. ${WHERE_RULES_ARE}`;
    },

    /** Until its Worker's first step, only the repository's own setup has run. */
    async usualReach(tx, work) {
      if ((await guessOf(tx, work)).begunAt === null) return "all";
      return work.tainted ? "none" : "registries";
    },
  };
}

export const GUESS_HOOKS: WorkHooks = {
  onMessagesGone: eraseGuessesFrom,
  async erase(tx, work, what) {
    if (what === "all" && (await findGuess(tx, work)))
      await updateGuess(tx, work, { reproduction: null, action: null });
  },
};

async function takeReport(tx: Tx, work: Work, { kind, text }: Reported): Promise<string | undefined> {
  if (kind === "done" && work.repo && !(await guessOf(tx, work)).reproduction)
    throw new Refusal("conflict", "Nothing proves the bug. Undo any fix and call `reproduce`, or report `abandoned`.");
  if (!asksForHelp({ kind })) return undefined;
  await endWork(tx, work, { kind: "abandoned", text });
  return "Reported. The work has ended.";
}

async function holdAction(tx: Tx, work: Work, proposal: Proposal, words?: string): Promise<string> {
  if (work.intent !== "think" || !isPersonal(proposal.action))
    throw new Refusal("forbidden", "Nobody has asked for this task, so it cannot do that.");
  await updateGuess(tx, work, { action: { ...proposal, words } });
  return "It is kept, in place of any earlier draft, and is put to the person with your `answer`.";
}
