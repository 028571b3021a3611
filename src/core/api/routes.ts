// Every route under /api: what it takes, which is validated by these schemas, and what it gives.

import { z } from "zod";
import { HOST_NAME } from "../hosts.ts";
import { LONGEST_MEMORY } from "../memories.ts";
import { SEARCH_KINDS } from "../search.ts";
import { APP_ROUTES } from "./github-app-routes.ts";
import { MANAGING_ROUTES } from "./managing-routes.ts";
import { REVIEW_ROUTES } from "./review-routes.ts";
import { limit, listOf, position, type RouteSpec, text, whole, words } from "./route-spec.ts";
import * as shape from "./shapes.ts";
import { TOOL_SERVER_ROUTES } from "./tool-server-routes.ts";

export const MAX_BODY_BYTES = 1_000_000;
/** For a batch of events. */
const MAX_BATCH_BYTES = 20_000_000;
export const MAX_FILE_BYTES = 50_000_000;
const MAX_ATTACHMENT_BYTES = 10_000_000;

const acted = shape.said.extend({ id: z.string(), state: shape.workState });

const flag = z.boolean("must be true or false").nullish();
/** Other systems often number their messages and rooms. */
const name = z.union([words(500), z.number().transform(String)], "must be text of up to 500 characters, and not empty");

const postedEvent = z.object(
  {
    key: name.describe("Unique within the room. Repeating a key returns the same id and creates no second event"),
    room: name,
    sender: name.describe(
      "A person's `api` name in the settings, or a name under `channels.api.sources`. Anyone else is an outsider",
    ),
    text: z.string("must be text").max(100_000, "is over 100,000 characters"),
    thread: name.nullish().describe("Omit this in a room without threads"),
    mention: flag.describe("It addresses Drover"),
    private: flag.describe("The message is addressed to Drover, and only its sender can read the answer"),
    at: z
      .string("must be a time such as 2027-03-01T09:00:00Z")
      .regex(/^\d{4}-\d\d-\d\d/, "must be a time such as 2027-03-01T09:00:00Z")
      .pipe(z.coerce.date<string>("must be a time such as 2027-03-01T09:00:00Z").min(new Date(0), "is before 1970"))
      .nullish(),
  },
  "must be an object",
);

export const ROUTES = {
  "POST /messages": {
    summary: "Send a message. The call returns once the message is stored",
    body: z.object({
      text,
      key: words(500).nullish().describe("Repeating a key returns the same id and creates no second event"),
      go: flag.describe("Approves in advance (`go`) the tasks that the message starts"),
      relayed: flag.describe("A model wrote the message, so no word in it counts as an approval or a command"),
      attachments: z.array(z.string("must be an id"), "must be a list of ids").max(20, "may hold 20 files").optional(),
    }),
    answer: z.object({ id: shape.notice.shape.replyTo.unwrap() }),
    status: 202,
  },
  "GET /messages/:id": { summary: "The progress of a message and of its tasks", answer: shape.progress },
  "POST /events": {
    needsRoom: true,
    summary: "Send another system's messages to the channel `api`. The call returns once they are stored",
    body: z.object({
      events: z.array(postedEvent, "must be a list").max(1000, "may hold 1,000 events. Send the rest in another call"),
      history: flag.describe("Store the events and sort them into threads, but do not act on them"),
    }),
    maxBytes: MAX_BATCH_BYTES,
    answer: z.object({ ids: z.array(shape.event.shape.id) }),
    status: 202,
    access: "token",
  },
  "GET /events": {
    summary: "The newest events, each with its verdict and reason",
    query: z.object({
      limit,
      verdict: z
        .enum(shape.event.shape.verdict.options, `must be one of ${shape.event.shape.verdict.options.join(", ")}`)
        .optional(),
      about: words(2000).optional().describe("An id, a message's link, or words from its text"),
    }),
    answer: listOf(shape.event),
  },
  "POST /events/:id/verdict": {
    summary: "Change an event's verdict",
    body: z.object({ verdict: z.enum(["request", "candidate", "ignore"], "must be request, candidate or ignore") }),
    answer: shape.said,
  },
  "POST /imports": {
    needsRoom: true,
    summary: "Read a room's earlier messages from its platform. Drover does not act on them",
    body: z.object({ channel: words(100), room: words(500), limit: whole(1, 10_000).default(1000) }),
    answer: z.object({ messages: z.int() }),
    access: "owner",
  },
  "POST /files": {
    needsRoom: true,
    summary:
      "Submit an email or a calendar file, as if it had arrived at Drover's address, or otherwise at the owner's",
    query: z.object({ kind: z.enum(["email", "calendar"], "must be email or calendar") }),
    body: "bytes",
    maxBytes: MAX_FILE_BYTES,
    answer: listOf(shape.event).extend({ problems: z.array(z.string()) }),
    access: "owner",
  },
  "GET /people": {
    summary: "The owner and the members, with their accounts",
    answer: listOf(shape.person).extend({
      former: z
        .array(z.string())
        .describe("Only for the owner: the people who were removed from the settings, but whose data is not erased"),
    }),
  },
  "POST /pairing-codes": {
    isAudited: true,
    summary:
      "Create a message that links the account that sends it to a person. The message works once, within an hour",
    body: z.object({ person: words(200).optional().describe("A name from the settings; the caller if left out") }),
    answer: z.object({ message: z.string() }),
    status: 201,
  },
  "DELETE /accounts/:channel/:account": {
    isAudited: true,
    summary: "Unlink an account that was linked with a code",
    answer: z.object({}),
  },
  "POST /attachments": {
    needsRoom: true,
    summary: "Store a file of up to 10 MB, to attach to a message",
    query: z.object({ name: words(200) }),
    body: "bytes",
    maxBytes: MAX_ATTACHMENT_BYTES,
    answer: shape.attachment,
    status: 201,
  },
  "GET /attachments/:id": { summary: "An attached file", answer: "bytes" },
  "GET /conversation": {
    summary:
      "The caller's messages and Drover's notices together: the newest, or those just before or after a position",
    query: z.object({ limit, before: position, after: position }),
    answer: listOf(shape.utterance),
  },
  "GET /notices": {
    summary: "The newest notices, or the first that follow one",
    query: z.object({ limit, after: z.string().optional() }),
    answer: listOf(shape.notice),
  },
  "GET /objects/:id": { summary: "Any object by its id, with its links", answer: shape.storedObject },
  "GET /search": {
    summary: "Search all that the caller may see, best first. With no words, the newest come first",
    query: z.object({
      q: z.string().max(10_000, "is over 10,000 characters").optional(),
      limit,
      person: words(200).optional().describe("A person's name, or any sender's"),
      since: words(100).optional().describe("A day or a time, in the caller's zone"),
      before: words(100).optional(),
      kind: z.enum(SEARCH_KINDS, `must be one of ${SEARCH_KINDS.join(", ")}`).optional(),
    }),
    answer: listOf(shape.hit),
  },
  "GET /memories": {
    summary: "All memories that the caller may see, including those that were replaced",
    answer: listOf(shape.memory),
  },
  "POST /memories/:id": {
    summary: "Correct a memory. The old one stays as history",
    body: z.object({ text: words(LONGEST_MEMORY) }),
    answer: z.object({ id: shape.memory.shape.id }),
  },
  "DELETE /memories/:id": {
    isAudited: true,
    summary: "Forget a memory",
    answer: shape.said,
  },
  "DELETE /events/:id": {
    isAudited: true,
    summary: "Permanently erase a message",
    answer: shape.said,
  },
  "DELETE /people/:name": {
    isAudited: true,
    summary: "Permanently erase everything that a person or an account has said",
    answer: shape.said,
  },

  "GET /work": {
    summary: "The newest tasks, or the newest of those that have ended since a given time",
    query: z.object({ limit, endedSince: z.iso.datetime("must be a time such as 2027-03-01T09:00:00Z").optional() }),
    answer: listOf(shape.work),
  },
  "POST /merges": {
    summary: "Queue changes for merging. If one change cannot be queued, none is. One notice reports the outcome",
    body: z.object({
      work: z.array(name, "must be a list of ids or numbers").min(1, "is empty").max(1000, "may hold 1,000 tasks"),
      commits: z
        .array(z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "must be a commit's full id"), "must be a list")
        .min(1, "is empty")
        .max(1000, "may hold 1,000 commits")
        .optional()
        .describe("The commits that the caller has seen. By default, the commits last offered to the caller"),
    }),
    answer: z.object({ work: z.array(shape.work.shape.id) }),
    status: 202,
  },
  "POST /work/:id/drop": {
    summary: "Drop an unmerged change or a failed task. Its branch is kept",
    answer: acted,
  },
  "POST /work/:id/revert": { summary: "Make a change that undoes a merged change, ready to merge", answer: acted },
  "GET /work/:id": { summary: "The details of a task, by its id or number", answer: shape.workDetail },
  "GET /work/:id/diff": {
    summary: "The diff of a task's checked commit",
    answer: z.object({
      diff: z.string(),
      isCut: z.boolean().describe("The diff is too large, and was truncated"),
      files: z.array(z.string()).describe("All changed files, even if the diff is truncated"),
    }),
  },
  "GET /work/:id/transcript": {
    summary: "The latest entries in a task's transcripts, and its running jobs",
    answer: shape.transcript,
  },
  "GET /work/:id/files": {
    summary:
      "A task's files: those that its Worker has shown, those of its result, and Drover's before-and-after captures",
    answer: listOf(shape.workDetail.shape.files.element),
  },
  "GET /work/:id/files/:path": { summary: "One of a task's files", answer: "bytes" },
  "GET /work/:id/try": {
    isOfFeature: true,
    summary: "Whether a task's change has a server to try, and whether the server is running",
    answer: shape.trying,
  },
  "POST /work/:id/try": {
    isOfFeature: true,
    needsRoom: true,
    summary:
      "Start the server of a task's checked commit in a sandbox, unless it is running. The link works once, for one browser",
    answer: z.object({ url: z.string(), until: z.iso.datetime() }),
    status: 201,
  },
  "DELETE /work/:id/try": {
    isOfFeature: true,
    summary: "Stop the server that was started to try a change",
    answer: z.object({}),
  },
  "POST /work/:id/steer": { summary: "Send a correction to a task's Worker", body: z.object({ text }), answer: acted },
  "POST /work/:id/pause": { summary: "Pause a task. The task makes no model call until it is resumed", answer: acted },
  "POST /work/:id/resume": { summary: "Resume a task that is paused, stopped, failed or abandoned", answer: acted },
  "POST /work/:id/hold": { summary: "Withdraw a task's approval (`go`). The task continues", answer: acted },
  "POST /work/:id/draft": { summary: "Offer a task's change as it is, even if its checks fail", answer: acted },
  "POST /work/:id/stop": { summary: "Stop a task. Its changes are kept", answer: acted },
  "POST /work/:id/checkout": {
    summary:
      "Start a job that checks out a task's result on its host. Read the job as an object to see when it has ended. The task's `checkout` then names the folder. The job's text, if any, says why the checkout is not ready to run",
    body: z.object({ folder: z.string("must be text").startsWith("/", "must be an absolute path").optional() }),
    answer: z.object({ job: z.string(), host: z.string() }),
    status: 202,
    access: "owner",
  },
  "POST /stop": {
    isAudited: true,
    summary: "Stop all tasks. Messages that are not handled yet are kept until everything is resumed",
    answer: shape.said.extend({
      stopped: z.int().describe("How many tasks were stopped"),
      kept: z.int().describe("How many messages were kept"),
    }),
    access: "owner",
  },
  "POST /resume": { summary: "Resume everything that `POST /stop` has stopped", answer: shape.said, access: "owner" },
  "DELETE /resume": {
    summary: "Leave those tasks stopped, and drop the messages that `POST /stop` has kept",
    answer: z.object({}),
    access: "owner",
  },

  "GET /decisions": {
    summary: "The caller's open decisions",
    query: z.object({ limit }),
    answer: listOf(shape.decision),
  },
  "POST /decisions/:id": {
    summary:
      "Answer a decision with an option or free text. Returns 409 if the decision is closed, or if `commit` is not the offered commit",
    body: z.object({ answer: text, commit: z.string("must be text").nullish() }),
    answer: shape.said.extend({ id: z.string() }),
  },
  "GET /timers": {
    isOfFeature: true,
    summary: "The timers that the caller may see, the soonest first",
    answer: listOf(shape.timer),
  },
  "POST /timers/:id": {
    isOfFeature: true,
    summary: "Change one of the caller's timers. Omitted fields keep their values",
    body: z.object({
      text: words(10_000).optional(),
      at: words(100).optional().describe("Once, at this time. With no offset it is in the timer's zone"),
      cron: words(200).optional().describe("Recurring: five fields"),
      go: z.boolean("must be true or false").optional(),
    }),
    answer: shape.said,
  },
  "DELETE /timers/:id": { isOfFeature: true, summary: "Cancel a timer", answer: shape.said },
  "GET /rules": { summary: "The standing rules", answer: listOf(z.object({ id: z.string(), text: z.string() })) },
  "DELETE /rules/:id": {
    isAudited: true,
    summary: "Remove a standing rule",
    answer: z.object({ id: z.string() }),
    access: "owner",
  },

  "GET /status": { summary: "The current tasks, changes, decisions and spending", answer: shape.status },
  "GET /changes": {
    summary: "Server-sent events with no content. Each event means that data has changed and should be fetched again",
    answer: "events",
  },
  "GET /spending": {
    summary: "Spending, and the numbers of notices and decisions, over recent days",
    query: z.object({ days: whole(1, 366).default(14) }),
    answer: shape.spending,
  },

  "GET /repos": { summary: "The repositories, with their current settings", answer: listOf(shape.repo) },
  "POST /repos": {
    isAudited: true,
    summary: "Add a repository by its path or clone URL",
    body: z.object({ location: words(4096) }),
    answer: shape.repo,
    status: 201,
    access: "owner",
  },
  "DELETE /repos/:name": {
    isAudited: true,
    summary: "Forget everything that was saved about a repository",
    answer: z.object({ name: z.string() }),
    access: "owner",
  },
  "GET /audit": {
    summary: "Approvals, overrides and actions outside Drover: the newest, or those just before a position",
    query: z.object({ limit, before: position }),
    answer: listOf(shape.auditLine),
    access: "owner",
  },
  "GET /skills": {
    isOfFeature: true,
    summary:
      "The skills that Drover has saved, and those in the server's folders. A repository's own skills are not listed",
    answer: listOf(z.object({ name: z.string(), description: z.string(), from: z.string() })),
    access: "owner",
  },
  "DELETE /skills/:name": {
    isOfFeature: true,
    isAudited: true,
    summary: "Remove a skill that Drover has saved",
    answer: z.object({}),
    access: "owner",
  },
  "GET /backup": { summary: "A backup, as of now", answer: "bytes", access: "token" },
  "GET /hosts": { summary: "The nodes and the devices", answer: listOf(shape.host) },
  "POST /hosts": {
    isAudited: true,
    summary: "Pair a device: make the token for one daemon. An earlier token for that name stops working",
    body: z.object({
      name: words(63).regex(HOST_NAME, "may hold only letters, digits, dots, _ and -"),
      person: words(200)
        .optional()
        .describe("The person whose tasks the device runs: a name from the settings; the owner if left out"),
    }),
    answer: z.object({ token: z.string(), server: z.string().describe("For --server") }),
    status: 201,
    access: "owner",
  },
  "DELETE /hosts/:name": {
    isAudited: true,
    summary: "Revoke a device's token, or declare an unreachable node lost",
    answer: shape.said,
    access: "owner",
  },
  "GET /setup": {
    summary: "The choices that the first-run setup offers",
    answer: z.object({
      providers: z.array(z.object({ name: z.string(), defaultModel: z.string() })),
      hasDemo: z.boolean(),
    }),
    access: "owner",
  },
  "POST /setup/model": {
    isAudited: true,
    summary: "Test a model, keep its key in the database, and use it from now on",
    body: z.object({
      provider: words(100).describe("One of the providers, or `server` for any OpenAI-compatible one"),
      key: words(2000).optional(),
      url: words(2000).optional(),
      model: words(200).optional(),
    }),
    answer: z.object({ model: z.string() }),
    access: "owner",
  },
  "POST /setup/demo": {
    summary: "Start the demo beside this server, and return a link to the demo",
    answer: z.object({ url: z.string() }),
    access: "owner",
  },
  "POST /setup/trial": {
    summary: "Start a trial of this server's model and machine, unless one is running",
    answer: shape.trial,
    status: 202,
    access: "owner",
  },
  "GET /setup/trial": {
    summary: "The latest trial since this node started, if any",
    answer: z.object({ trial: shape.trial.optional() }),
    access: "owner",
  },
  "DELETE /setup/trial": {
    summary: "Stop the trial. The call returns once the trial has ended",
    answer: shape.trial,
    access: "owner",
  },
  "GET /setup/trial/trace": { summary: "The trace of the trial, if it failed", answer: "bytes", access: "owner" },
  "GET /diagnostics": {
    summary: "The health of the sandbox and of the latest model calls. The answer contains no message text",
    answer: shape.diagnostics,
    access: "owner",
  },

  "GET /topics": { isOfFeature: true, summary: "The caller's own learning topics", answer: listOf(shape.topic) },
  "GET /guesses": {
    isOfFeature: true,
    summary: "The results and the cost of speculative work (working ahead) in the last 30 days",
    answer: shape.guessReport,
  },
  "GET /watchdog": {
    summary: "The Watchdog's latest incidents, questions and changes",
    answer: shape.watchdogReport,
    access: "owner",
  },
  "POST /watchdog": {
    summary: "Ask the Watchdog. Its answer appears in GET /watchdog",
    body: z.object({ text: words(10_000) }),
    answer: z.object({ id: z.string() }),
    status: 202,
    access: "owner",
  },
  "DELETE /amendments/:id": {
    isAudited: true,
    summary: "Revert a change that the Watchdog made",
    answer: shape.said,
    access: "owner",
  },

  "POST /sign-in-links": {
    summary: "Make a link that signs a person in once",
    body: z.object({ person: words(200).optional().describe("A name from the settings; the owner if left out") }),
    answer: z.object({ url: z.string() }),
    status: 201,
    access: "token",
  },
  "POST /session": {
    summary: "Exchange a sign-in link's code for a cookie",
    body: z.object({ code: words(200) }),
    answer: z.object({}),
    access: "anyone",
  },
  "DELETE /session": { summary: "Sign this browser out", answer: z.object({}) },
  ...REVIEW_ROUTES,
  ...MANAGING_ROUTES,
  ...APP_ROUTES,
  ...TOOL_SERVER_ROUTES,
  "GET /openapi.json": { summary: "This API", answer: z.record(z.string(), z.unknown()) },
} as const satisfies Record<string, RouteSpec>;

export type Route = keyof typeof ROUTES;

export type FeatureRoute = { [Name in Route]: Spec<Name> extends { isOfFeature: true } ? Name : never }[Route];

type Spec<Name extends Route> = (typeof ROUTES)[Name];
type ParamNames<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer More}`
    ? Name | ParamNames<More>
    : Rest
  : never;

export type ParamsOf<Name extends Route> = Record<ParamNames<Name>, string>;

/** As it is sent, with `"input"`, or once it has been validated. */
export type PartOf<Name extends Route, Part extends "query" | "body", Side extends "input" | "output"> =
  Spec<Name> extends Record<Part, infer Schema>
    ? Schema extends z.ZodType
      ? Schema["_zod"][Side]
      : Uint8Array
    : undefined;

export type AnswerOf<Name extends Route> = Spec<Name>["answer"] extends z.ZodType
  ? z.output<Spec<Name>["answer"]>
  : Response;
