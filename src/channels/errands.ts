// Every kind of errand: all that this file exports. Errands never leave the server, so their shapes are only types.

import { z } from "zod";
import { TAINT_WARNING } from "../context/recall.ts";
import { defuse } from "../context/window/inline.ts";
import type { RoomAddress } from "../core/authority.ts";
import type { FailedCheck } from "../core/ci.ts";
import type { EmailQuery, ToolUse } from "../core/errands.ts";
import { Refusal } from "../core/errors.ts";
import type { Draft, ForgeRef, IssueFilter, MergeOrder, MergeOutcome, PullRequest } from "../core/forge.ts";
import type { EventId } from "../core/ids.ts";
import { found, said } from "../core/job-kinds.ts";
import { paragraphs } from "../core/text.ts";
import { getWork } from "../store/work.ts";
import { taint } from "../work/writer.ts";
import type { ErrandContext } from "./errand.ts";
import { errand } from "./errand.ts";
import { forgeOf } from "./forge-access.ts";
import { mergeIfAllowed } from "./merge-errand.ts";
import { isStrangers, listIssues, readLink } from "./read-link.ts";
import { findTools, useTool } from "./tools/errands.ts";

const forge = z.custom<ForgeRef>();
const pull = z.custom<PullRequest>();
const draft = z.custom<Draft>();
const failure = z.custom<FailedCheck>();

/** The pull request that the work is given. */
export const lookingUp = errand({
  name: "look-up",
  input: { on: forge, number: z.int() },
  findings: { "looked-up": { pull, isStrangers: z.boolean() } },
  isRepeatable: true,
  describe: () => "look-up",
}).does(async ({ on, number }, context) => {
  const pull = await forgeOf(context.channels, on).pullRequest(on.room, number);
  return found({ kind: "looked-up", pull, isStrangers: await isStrangers(pull, on.channel, context) });
});

export const publishing = errand({
  name: "publish",
  input: { on: forge, draft },
  findings: { published: { pull, draft } },
  isRepeatable: true,
  describe: () => "publish",
}).does(async ({ on, draft }, { channels, job }) =>
  found({ kind: "published", draft, pull: await forgeOf(channels, on).publish(on.room, { ...draft, key: job.id }) }),
);

/** `reported` is the failure as it came in, for a forge that then lists none. `queued` is a merge queue's commit that holds `commit`. */
export const listingFailures = errand({
  name: "failures",
  input: {
    on: forge,
    commit: z.string(),
    reported: failure,
    into: z.string().optional(),
    queued: z.string().optional(),
  },
  findings: { failures: { commit: z.string(), failures: z.array(failure) } },
  isRepeatable: true,
  describe: () => "failures",
}).does(async ({ on, commit, reported, into, queued }, { channels }) => {
  // A log that cannot be had must not keep the Worker from hearing of the failure.
  const listed = await forgeOf(channels, on)
    .failedChecks(on.room, queued ?? commit, into)
    .catch(() => []);
  const named = queued ? listed.map((each) => ({ ...each, name: `${each.name}, in the merge queue` })) : listed;
  const failures = queued || listed.length === 0 ? [reported, ...named] : named;
  return found({ kind: "failures", commit, failures });
});

/** An outage is an outcome, so that its person hears of it. `pull` is given once that has ended. */
export const merging = errand({
  name: "merge",
  input: { on: forge, number: z.int(), order: z.custom<MergeOrder>() },
  findings: { "merge-answered": { outcome: z.custom<MergeOutcome>(), pull: pull.optional() } },
  isRepeatable: true,
  describe: () => "merge",
}).does(async (task, context) => {
  try {
    const forge = forgeOf(context.channels, task.on);
    const outcome = await mergeIfAllowed(forge, task, context);
    const hasEnded = outcome.is === "merged" || outcome.is === "ended";
    const pull = hasEnded ? await forge.pullRequest(task.on.room, task.number) : undefined;
    return found({ kind: "merge-answered", outcome, pull: pull?.state === "open" ? undefined : pull });
  } catch (error) {
    if (!(error instanceof Refusal) || (error.code !== "unavailable" && error.code !== "unauthorized")) throw error;
    return found({ kind: "merge-answered", outcome: { is: "waiting", text: error.message, isScheduled: false } });
  }
});

export const cancellingMerge = errand({
  name: "cancel-merge",
  input: { on: forge, number: z.int() },
  findings: { "merge-cancelled": { pull } },
  isRepeatable: true,
  describe: () => "cancel-merge",
}).does(async ({ on, number }, { channels }) => {
  const forge = forgeOf(channels, on);
  await forge.cancelMerge(on.room, number).catch(async (error: unknown) => {
    if ((await forge.pullRequest(on.room, number)).state !== "merged") throw error;
  });
  return found({ kind: "merge-cancelled", pull: await forge.pullRequest(on.room, number) });
});

export const retargeting = errand({
  name: "retarget",
  input: { on: forge, number: z.int(), from: z.string(), to: z.string() },
  findings: { retargeted: { baseBranch: z.string() } },
  isRepeatable: true,
  describe: () => "retarget",
}).does(async ({ on, number, from, to }, { channels }) =>
  found({ kind: "retargeted", baseBranch: await forgeOf(channels, on).retarget(on.room, number, from, to) }),
);

/** `event` tells that `check` has failed on a later commit. */
export const askingIfRed = errand({
  name: "was-red",
  input: { on: forge, commit: z.string(), event: z.custom<EventId>(), check: z.string(), stepsBack: z.int() },
  findings: { red: {}, "not-red": {} },
  isRepeatable: true,
  describe: () => "was-red",
}).does(async ({ on, commit }, { channels }) =>
  (await forgeOf(channels, on).failedChecks(on.room, commit)).length > 0
    ? found({ kind: "red" })
    : found({ kind: "not-red" }),
);

export const reading = errand({
  name: "read",
  input: { address: z.custom<RoomAddress>(), part: z.enum(["discussion", "diff", "ci"]) },
  findings: {},
  isRepeatable: true,
  describe: () => "read",
}).does(async (task, context) => said(await readLink(task, context)));

export const listingIssues = errand({
  name: "list-issues",
  input: { on: forge, filter: z.custom<IssueFilter>() },
  findings: {},
  isRepeatable: true,
  describe: () => "list-issues",
}).does(async (task, context) => said(await listIssues(task, context)));

export const searchingEmail = errand({
  name: "search-email",
  input: { query: z.custom<EmailQuery>() },
  findings: {},
  isRepeatable: true,
  describe: () => "search-email",
}).does(async ({ query }, context) => {
  const { origin } = await context.store.transact("work", (tx) => getWork(tx, context.job.work));
  const matches = await (await context.accounts()).search(origin.person.id, query);
  if (matches.length === 0) return said("No email matches.");
  await taintWork(context);
  return said(paragraphs(TAINT_WARNING, ...matches));
});

export const findingTools = errand({
  name: "find-tools",
  input: { query: z.string(), server: z.string().optional() },
  findings: {},
  isRepeatable: true,
  describe: () => "find-tools",
}).does(async (task, { job, store, toolbox }) => said(await findTools(task, job, store, toolbox)));

export const usingTool = errand({
  name: "use-tool",
  input: { use: z.custom<ToolUse>(), isApproved: z.boolean() },
  findings: {},
  isRepeatable: false,
  describe: ({ use }) => use.tool,
}).does(({ use, isApproved }, { job, store, toolbox }) => useTool(use, isApproved, job, store, toolbox));

export const searchingWeb = errand({
  name: "web-search",
  input: { query: z.string() },
  findings: {},
  isRepeatable: true,
  describe: () => "web-search",
}).does(async ({ query }, context) => {
  const { searchWeb } = await import("./web/pages.ts");
  // Even an error may quote the other side.
  await taintWork(context);
  return said(defuse(paragraphs(TAINT_WARNING, await searchWeb(context.surroundings.config.web.search, query))));
});

/** An address that `isComposed` by a model may hold anything that it knows, so it must not lead out of the sources. */
export const fetchingPage = errand({
  name: "web-fetch",
  input: { url: z.string(), isComposed: z.boolean().optional() },
  findings: {},
  isRepeatable: true,
  describe: () => "web-fetch",
}).does(async ({ url, isComposed }, context) => {
  const { fetchPage } = await import("./web/pages.ts");
  let hasLeft = false;
  const beforeLeaving = (): Promise<void> => {
    if (isComposed) throw new Refusal("forbidden", "That address leads out of the owner's sources.");
    hasLeft = true;
    return taintWork(context);
  };
  const page = await fetchPage(url, { sources: context.surroundings.config.web.sources, beforeLeaving });
  return said(defuse(paragraphs(hasLeft && TAINT_WARNING, page)));
});

function taintWork({ store, job }: ErrandContext): Promise<void> {
  return store.transact("work", async (tx) => taint(tx, await getWork(tx, job.work)));
}
