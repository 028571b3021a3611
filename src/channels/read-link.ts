// A thread, a diff, CI's failures or a list of issues, for a Worker that may read them.

import { lookUp } from "../context/objects/objects.ts";
import { recall, TAINT_WARNING } from "../context/recall.ts";
import { defuse } from "../context/window/inline.ts";
import type { RoomAddress } from "../core/authority.ts";
import type { FailedCheck } from "../core/ci.ts";
import { Refusal } from "../core/errors.ts";
import type { PullRequest } from "../core/forge.ts";
import type { Errand } from "../core/jobs.ts";
import { type Event, threadAt } from "../core/messages.ts";
import { clip, count, fenced, lines, oneLine, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { readerOf } from "../core/work.ts";
import { roomsOf } from "../intake/common/cursors.ts";
import { listIdentities, personWith } from "../intake/people.ts";
import { receiveArrivals } from "../intake/receive.ts";
import { namesAccount, settingsOf } from "../intake/rooms.ts";
import { getEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { taint } from "../work/writer.ts";
import type { ErrandContext, ErrandParts } from "./errand.ts";
import { forgeOf } from "./forge-access.ts";
import { unless } from "./forges/api.ts";

const MESSAGES_READ = 100;
const ISSUES_LISTED = 100;
/** Of all issues together, so that the list is shown whole. */
const ISSUES_CHARACTERS = 10_000;

export async function readLink({ address, part }: Errand & { kind: "read" }, parts: ErrandContext): Promise<string> {
  const { store, channels, surroundings, job } = parts;
  const channel = channels[address.channel];
  const isPublic = await channel?.forge?.isPublic(address.room);
  if (isPublic !== undefined)
    await store.transact("work", async (tx) => requireReadable(tx, await getWork(tx, job.work), address, isPublic));

  if (part === "discussion") {
    const arrivals = (await channel?.history?.(address, MESSAGES_READ)) ?? [];
    // An issue or a chat thread is no pull request.
    const pull = await channel?.forge
      ?.pullRequest(address.room, Number(address.thread))
      .catch(unless(["not_found"], undefined));
    return store.transact("work", async (tx) => {
      await receiveArrivals(tx, arrivals, surroundings, true);
      const reader = readerOf(await getWork(tx, job.work));
      if (!(await lookUp(tx, threadAt(address), reader, { characters: 1 })))
        throw new Refusal("not_found", "There is no such thread that this work may read.");
      return lines(pull && describePull(pull), defuse((await recall(tx, reader, threadAt(address), {})).text));
    });
  }

  const forge = forgeOf(channels, address);
  const pull = await forge.pullRequest(address.room, Number(address.thread));
  const text =
    part === "diff"
      ? await forge.diff(address.room, pull.number)
      : describeFailures(pull, await forge.failedChecks(address.room, pull.head, pull.baseBranch));
  if (!(await isStrangers(pull, address.channel, parts))) return text;
  await store.transact("work", async (tx) => taint(tx, await getWork(tx, job.work)));
  return lines(TAINT_WARNING, text);
}

/** Whoever plans them must read them, so an outsider's stands there too, and taints. */
export async function listIssues(
  { on, filter }: Errand & { kind: "list-issues" },
  parts: ErrandContext,
): Promise<string> {
  const { store, channels, surroundings, job } = parts;
  const isPublic = await forgeOf(channels, on).isPublic(on.room);
  await store.transact("work", async (tx) => requireReadable(tx, await getWork(tx, job.work), on, isPublic));
  const all = (await channels[on.channel]?.openIssues?.(on.room, filter)) ?? [];
  if (all.length === 0) return "No open issue matches.";
  const shown = all.slice(0, ISSUES_LISTED);
  return store.transact("work", async (tx) => {
    const work = await getWork(tx, job.work);
    const events: Event[] = [];
    for (const id of await receiveArrivals(tx, shown, surroundings, true)) events.push(await getEvent(tx, id));
    const isTainted = events.some(({ tainted }) => tainted);
    if (isTainted) await taint(tx, work);
    return lines(
      isTainted && TAINT_WARNING,
      `${count(all.length, "open issue")}${all.length > shown.length ? `, of which these are the oldest ${shown.length}` : ""}. \`read_link\` gives one whole, with its comments.`,
      ...events.map(
        ({ address, text }) => `- #${address.thread}: ${clip(defuse(oneLine(text)), ISSUES_CHARACTERS / shown.length)}`,
      ),
    );
  });
}

/** The token may well reach further than the team's repositories. */
async function requireReadable(tx: Tx, work: Work, { channel, room }: RoomAddress, isPublic: boolean): Promise<void> {
  if (isPublic || (readerOf(work) !== "public" && (await roomsOf(tx, channel)).includes(room))) return;
  throw new Refusal("not_found", "There is no such repository that this work may read.");
}

function describePull({ number, state, hasConflicts }: PullRequest): string {
  return `Pull request ${number} is ${state}${hasConflicts ? ", and has conflicts" : ""}.`;
}

function describeFailures({ head }: PullRequest, failures: FailedCheck[]): string {
  if (failures.length === 0)
    return `No check has failed on its commit ${head}. Some may still be running, or it may have none.`;
  return paragraphs(
    `On its commit ${head}:`,
    ...failures.map(({ name, log, isOptional }) => lines(`${name}${isOptional ? " (optional)" : ""}:`, fenced(log))),
  );
}

/** Only those who may write to the repository can push to its own branches. */
export async function isStrangers(
  { isFork, author }: PullRequest,
  channel: string,
  { store, surroundings }: ErrandParts,
): Promise<boolean> {
  const { people, channels } = surroundings.config;
  if (isFork) return true;
  if (author.isSelf || namesAccount(settingsOf(channels, channel).sources, author)) return false;
  return !personWith(await store.transact("work", (tx) => listIdentities(tx, people)), people, channel, author.id);
}
