// What each table holds of people's words, but for those of features, which say so themselves.

import { sql } from "kysely";
import { hasRewritten, scrubEntry, scrubJob } from "../../agent/scrubbing.ts";
import { LOOK_WORDS } from "../../changes/review/looks.ts";
import { dropSuperseded } from "../../changes/writer.ts";
import { refreshIndex } from "../../context/indexing.ts";
import { CLOCK_SLACK_MS, ofWork } from "../../context/spread.ts";
import type { TableWords } from "../../context/words.ts";
import { wordsIn } from "../../context/words.ts";
import { DROVER } from "../../core/authority.ts";
import { hasGo } from "../../core/changes.ts";
import { ROUTER, WATCHDOG } from "../../core/ids.ts";
import { FORGOTTEN, isTimers } from "../../core/messages.ts";
import { isOpen } from "../../core/work.ts";
import { scrubDecision } from "../../decisions/erasing.ts";
import { ruleKinds } from "../../decisions/standing-rules.ts";
import { isAmong } from "../../store/filters.ts";
import { getWork } from "../../store/work.ts";
import { eraseEchoes } from "./forget.ts";
import { rewriteRow } from "./striking.ts";

const IN_COMMITS = { stays: "Commits are not rewritten." };
const ON_PLATFORM = { stays: "It copies what stands on a platform, and is compared with that." };
const HAS_GO = { stays: "A go was given on exactly this, and it is deleted once it is done." };
const THEIRS = { stays: "It is its sender's own, and is erased with its message or its person." };
const INDEX = { stays: "It follows the object that it indexes." };
const OF_WORKERS = sql<boolean>`agent not in (${ROUTER}, ${WATCHDOG})`;
/** Whoever is asked for a go must see exactly what would leave. */
const ASKS_FOR_GO = sql<boolean>`exists (select from decisions where decisions.id = notices.decision
  and decisions.state = 'open' and not decisions.is_question)`;

const SAID: TableWords[] = [
  wordsIn(
    "events",
    {
      text: "words",
      reason: "words",
      subject: THEIRS,
      senderName: THEIRS,
      url: THEIRS,
      key: "none",
      address: "none",
      roomName: "none",
      post: "none",
      sender: "none",
    },
    {
      goesWith: "nothing",
      // Somebody who says the same has said it themselves, and another's deletion must not take that away.
      forget: (_, event, strike) =>
        event.partOf || event.passesOn || isTimers(event) || event.sender.id === DROVER.id ? strike() : strike("text"),
    },
  ),
  wordsIn("attachments", { name: THEIRS, content: THEIRS }),
  wordsIn("memories", { text: "words", repo: "none", person: "none", by: "none" }, { goesWith: "nothing" }),
  wordsIn("occurrences", { summary: ON_PLATFORM, date: "none", person: "none" }),
  wordsIn(
    "meetings",
    {
      meeting: ON_PLATFORM,
      when: "none",
      person: "none",
      uid: "none",
      account: "none",
      href: "none",
      version: "none",
      alsoIn: "none",
    },
    { goesWith: "person" },
  ),
  wordsIn("identities", { name: THEIRS, channel: "none", account: "none", person: "none" }, { goesWith: "person" }),
];

const WORK: TableWords[] = [
  wordsIn(
    "work",
    {
      title: "words",
      brief: "words",
      result: "words",
      tips: "words",
      kind: "none",
      category: "none",
      phase: "none",
      repo: "none",
      start: "none",
      base: "none",
      host: "none",
      origin: "none",
      heardAt: "none",
      allowedHosts: "none",
      round: ["replies"],
    },
    {
      goesWith: "nothing",
      within: ({ work, since }) => (work ? isAmong("id", work) : sql`ended_at is null or ended_at >= ${since}`),
      async forget(tx, { id }, strike) {
        const work = await getWork(tx, id);
        const { change } = work;
        // Its branch is named after its title, and may be on its way.
        await (isOpen(work) && (hasGo(change) || change.delivered || change.checkout) ? strike("title") : strike());
        await dropSuperseded(tx, work);
      },
    },
  ),
  wordsIn(
    "changes",
    {
      description: "words",
      stakes: "words",
      pull: ON_PLATFORM,
      touched: IN_COMMITS,
      delivered: IN_COMMITS,
      status: "none",
      approvals: "none",
      checkout: "none",
      troubles: "none",
      links: IN_COMMITS,
      fit: IN_COMMITS,
      mend: ["result"],
      merging: ["note", "setback", "wait"],
      target: "none",
      mended: "none",
      landed: "none",
    },
    { goesWith: "nothing" },
  ),
  wordsIn(
    "revisions",
    {
      checks: "words",
      findings: "words",
      diff: IN_COMMITS,
      stat: IN_COMMITS,
      files: IN_COMMITS,
      gate: IN_COMMITS,
      resolution: IN_COMMITS,
      commit: "none",
      base: "none",
    },
    { goesWith: "work", late: true },
  ),
  wordsIn(
    "saves",
    { bundle: IN_COMMITS, history: "none", base: "none", head: "none", host: "none" },
    { goesWith: "work" },
  ),
  wordsIn(
    "downloads",
    { caption: "words", path: "whole", content: "whole", taken: "none" },
    { goesWith: "work", late: true },
  ),
  wordsIn("pictures", { content: "whole" }, { goesWith: "transcript", late: true }),
  wordsIn("reports", { text: "words", facts: "words", options: "words" }, { goesWith: "nothing" }),
  // No kind of job is exempt: all of its input and its output count as words.
  wordsIn(
    "jobs",
    { task: "words", output: "words", host: "none" },
    { goesWith: "nothing", late: true, forget: scrubJob },
  ),
  wordsIn("actions", { action: HAS_GO, what: HAS_GO, origin: "none" }),
];

const ASKED: TableWords[] = [
  wordsIn(
    "decisions",
    { text: "words", options: "words", answer: "words", subject: "words", person: "none", commit: "none" },
    { goesWith: "nothing", isRewritten: true, forget: scrubDecision },
  ),
  wordsIn(
    "rules",
    { details: "whole", kind: "none", repo: "none" },
    {
      goesWith: "nothing",
      forget: async (tx, { kind }, strike) =>
        ruleKinds.in(tx).find(({ name }) => name === kind)?.holds === "no-words" || strike(),
    },
  ),
  wordsIn(
    "notices",
    { text: "words", details: "words", address: "none", person: "none", commit: "none", topic: "none" },
    {
      goesWith: "nothing",
      within: ({ work, since }) =>
        sql`at >= ${since} and (tainted or ${work ? ofWork(work, "work") : sql`true`}) and not ${ASKS_FOR_GO}`,
      forget: async (tx, { id }, strike) => (await strike()) && eraseEchoes(tx, [id]),
    },
  ),
];

const AGENTS: TableWords[] = [
  wordsIn("mail", { text: "words", about: "none", person: "none" }, { goesWith: "transcript", late: OF_WORKERS }),
  wordsIn(
    "entries",
    { body: "words", shows: "none" },
    { goesWith: "transcript", late: OF_WORKERS, forget: (tx, entry, _, forgotten) => scrubEntry(tx, entry, forgotten) },
  ),
  wordsIn(
    "summaries",
    { text: "words" },
    {
      goesWith: "transcript",
      late: OF_WORKERS,
      within: ({ work, since }) =>
        sql`at >= ${new Date(+since - CLOCK_SLACK_MS)} and ${work ? ofWork(work, "agent") : sql`true`}`,
      // A transcript that has changed has just lost its summaries.
      forget: (tx, { id, text }, strike) => (text === null ? refreshIndex(tx, [id]) : strike()),
    },
  ),
  wordsIn("agents", { calls: "words", specialist: "none", person: "none" }, { goesWith: "nothing", isRewritten: true }),
  wordsIn("interventions", { text: "words" }, { goesWith: "transcript" }),
  wordsIn("incidents", { text: "words", subject: "none" }, { goesWith: "nothing" }),
  wordsIn(
    "consultations",
    { question: "words", answer: "words" },
    {
      goesWith: "nothing",
      async forget(tx, consultation, strike, forgotten) {
        const { at, answer } = consultation;
        await strike();
        // An answer retells what the Watchdog has read.
        if (answer && (forgotten.isNamedIn(answer) || hasRewritten(forgotten, WATCHDOG, at)))
          await rewriteRow(tx, "consultations", { ...consultation }, { answer: FORGOTTEN });
      },
    },
  ),
  wordsIn("amendments", { text: "words", diff: "words", name: "none", over: "none" }, { goesWith: "nothing" }),
];

const WORDLESS: TableWords[] = [
  wordsIn("audit", { person: "none", text: "none" }),
  wordsIn("ceilings", { scope: "none" }),
  wordsIn("counters", { name: "none" }),
  wordsIn("cursors", { channel: "none", name: "none", value: "none" }),
  wordsIn("forgettings", { person: "none", progress: "none" }),
  wordsIn("hosts", {
    name: "none",
    person: "none",
    digest: "none",
    node: "none",
    link: "none",
    life: "none",
    declared: "none",
    readings: "none",
  }),
  wordsIn("modelCalls", { person: "none", day: "none", model: "none", outcome: "none" }),
  wordsIn("ownTexts", { text: { stays: "It copies a file in the home." }, name: "none", node: "none", digest: "none" }),
  wordsIn("halts", { person: "none" }),
  wordsIn("members", { person: "none", timezone: "none" }),
  wordsIn("pairings", { digest: "none", person: "none" }),
  wordsIn("acknowledgements", {}),
  wordsIn("livePosts", { post: "none", shown: "none" }),
  wordsIn("posts", { channel: "none", room: "none", post: "none" }),
  wordsIn("rates", { key: "none" }),
  wordsIn("repos", {
    path: "none",
    name: "none",
    url: "none",
    host: "none",
    forge: "none",
    declared: "none",
    learned: "none",
    addedBy: "none",
  }),
  wordsIn("rings", { id: "none", node: "none" }),
  wordsIn("searchBacklog", {}),
  wordsIn("searchDocuments", { terms: INDEX, digest: INDEX, id: "none", conversation: "none" }),
  wordsIn("searchModel", { model: "none" }),
  wordsIn("searchPostings", { term: INDEX }),
  wordsIn("searchSenders", { name: INDEX, words: INDEX, person: "none" }),
  wordsIn("searchShelves", { person: "none" }),
  wordsIn("searchVectors", { sketch: INDEX, planes: INDEX }),
  wordsIn("sessions", { digest: "none", person: "none" }),
  wordsIn("settings", { name: "none", value: "none" }),
  wordsIn("subscriptions", {}),
  wordsIn("tallies", { scope: "none" }),
  wordsIn("traces", { traces: { stays: "It is what is being looked for, and is deleted when that has ended." } }),
  wordsIn("unindexed", { id: "none" }),
];

export const TABLE_WORDS = [...SAID, ...WORK, ...ASKED, ...AGENTS, ...WORDLESS, LOOK_WORDS];
