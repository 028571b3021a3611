// What the HTTP API gives. Its OpenAPI document and its clients' types both come from these.

import { z } from "zod";
import { SPENDING_ROLES } from "../agents.ts";
import { DOUBTS } from "../checks.ts";
import { finding, RISKS } from "../evidence.ts";
import { HOST_STATES } from "../hosts.ts";
import type { Id } from "../ids.ts";
import { MERGE_STATES } from "../landing.ts";
import { MEMORY_KINDS } from "../memories.ts";
import { taken } from "../showing.ts";
import { TRIAL_STEPS } from "../trial.ts";
import { WAITING_REASONS } from "../waiting.ts";
import { FAULTS } from "../watching.ts";

const id = <Prefix extends string>(prefix: Prefix) => z.string().startsWith(`${prefix}_`) as z.ZodType<Id<Prefix>>;
const time = z.iso.datetime();

const amount = z.object({ usd: z.number(), tokens: z.number() });
export const workState = z.enum(["queued", "running", "waiting", "done", "failed", "abandoned", "stopped"]);
export const said = z.object({ text: z.string().describe("A line that says what was done") });

export const notice = z.object({
  id: id("ntc"),
  kind: z.enum(["acceptance", "decision", "blocked", "failure", "abandoned", "answer"]),
  text: z.string(),
  details: z.string().optional().describe("The whole notice, when `text` shows only its start"),
  foldMark: z.string().optional().describe("The line of `text` that stands for the rest, when there are `details`"),
  typingHints: z
    .array(z.string())
    .optional()
    .describe("Sentences that may be in it to say what to type. A client with buttons can leave them out"),
  url: z.string().describe("Its page in the console. It carries no credential"),
  channel: z.string(),
  room: z.string().optional(),
  replyTo: id("evt").optional(),
  answers: z
    .object({ sender: z.string(), text: z.string() })
    .optional()
    .describe("The start of the member's message in `replyTo`, unless the caller sent it to Drover in private"),
  to: z.string().optional().describe("The person whom the notice is for, if that is not the caller"),
  work: id("wrk").optional(),
  works: z
    .array(id("wrk"))
    .optional()
    .describe("Given if the notice is about several tasks, such as the outcome of a merge"),
  decision: id("dec").optional(),
  at: time,
});

export const attachment = z.object({ id: id("fil"), name: z.string(), bytes: z.int() });

const message = z.object({ id: id("evt"), text: z.string(), attachments: z.array(attachment), at: time });

export const utterance = z.discriminatedUnion("from", [
  z.object({ from: z.literal("person"), position: z.int(), message }),
  z.object({ from: z.literal("drover"), position: z.int(), notice }),
]);

export const work = z.object({
  id: id("wrk"),
  number: z.int(),
  title: z.string(),
  state: workState,
  isPreparing: z.boolean().optional().describe("It is running, but its workspace is still being set up"),
  setupSince: time.optional().describe("Since when it has been waiting for its repository's setup"),
  speculative: z.boolean(),
  waitingOn: z.enum(WAITING_REASONS).optional(),
  repo: z.string().optional(),
  host: z.string(),
  plan: id("wrk").optional().describe("The plan that this task is part of"),
  after: z.array(z.int()).optional().describe("The numbers of the tasks that this task still waits for"),
  standsOn: z
    .array(z.int())
    .optional()
    .describe("The numbers of the unmerged changes that this task's change builds on"),
  branch: z.string().optional(),
  pullRequest: z.string().optional().describe("Its link"),
  merge: z
    .enum(MERGE_STATES)
    .optional()
    .describe("Whether the checked commit can be merged into the current target branch, is queued, or is merged"),
  target: z.string().optional().describe("The branch that the change will be merged into, or was merged into"),
  together: z
    .enum(["passes", "conflicts", "fails"])
    .optional()
    .describe("The change's result when its requester's ready changes were checked together"),
  rivals: z.array(id("wrk")).optional().describe("The ready changes that it conflicts with"),
  isDropped: z.boolean().optional().describe("Its change is not to be merged"),
  isMending: z.boolean().optional().describe("The change is being updated from its target branch"),
  mergeWaitsFor: z.string().optional().describe("What holds up a change that is queued"),
  changesRequested: z
    .string()
    .optional()
    .describe("A sentence that says who has requested changes on its open pull request, and has not approved it since"),
  revertedBy: id("wrk")
    .optional()
    .describe("The latest task that was started to undo this change. That task may not be merged yet"),
  spent: amount,
});

const warnings = z
  .object({
    label: z.string().describe("The work's number and title"),
    risk: z.enum(RISKS),
    reasons: z.array(z.string()).describe("Why it is not routine, the gravest first"),
    otherReasons: z.array(z.string()).describe("The reasons that no entry of `points` explains"),
    size: z.object({ files: z.int(), added: z.int(), removed: z.int() }),
    linesFolded: z.int().describe("How many of its changed lines are generated, or new tests that you need not read"),
    points: z.array(z.string()).describe("In Markdown: on its checks, its evidence, its target and other changes"),
  })
  .describe("What to know about a commit before you approve it");

export const decision = z.object({
  id: id("dec"),
  number: z.int(),
  kind: z.string().describe("Such as delivery, question, network, cap, preview or deed"),
  headline: z.string().describe("The question alone, in one line"),
  text: z.string(),
  options: z.array(z.string()),
  work: id("wrk").optional(),
  commit: z.string().optional().describe("The checked commit that it offers"),
  mayMerge: z.boolean().optional().describe("Given with a commit: the caller may answer `merge`"),
  warnings: warnings.optional(),
  canWait: z.boolean().optional().describe("It is a go in advance: its work goes on without an answer"),
  isOptional: z.boolean().optional().describe("It is a suggestion, which needs no answer"),
  isOthers: z.boolean().optional().describe("It waits for a member, in whose place the owner may answer"),
});

const change = work.extend({
  isYours: z.boolean().describe("The caller may steer, pause, stop, drop and revert it"),
  mayMerge: z.boolean().describe("The caller may merge its change, once it has one"),
  awaitsYourMerge: z.boolean().optional().describe("It is delivered, and the caller is the one to merge it"),
  commit: z.string().optional().describe("The checked commit, whose diff can be had"),
  isOthers: z.boolean().optional().describe("Another member has asked for it"),
  warnings: warnings.optional().describe("In the status, of a change whose work has ended"),
  failure: z.string().optional().describe("Why it failed or was abandoned"),
});

const check = z.object({
  command: z.string(),
  by: z.enum(["repository", "hook", "worker", "reproduction"]),
  output: z.string().describe("Of a reproduction: how it fails without the fix"),
  baseOutput: z.string().optional().describe("Given when it fails, as it does on the base commit"),
  doubt: z.enum(DOUBTS).optional().describe("Why it cannot be relied on"),
  flaky: z
    .array(z.string())
    .optional()
    .describe("Given when it passed only on a later run, with the tests that had failed"),
  couldNotRun: z.boolean().optional().describe("Its program is not installed"),
});

const moment = z.object({
  at: time,
  what: z.string().describe("Such as `Asked`, `Steered` or `Report: done`"),
  text: z.string(),
  channel: z.string().optional(),
  object: z.string().optional().describe("The id of the object that holds the full text"),
});

export const workDetail = change.extend({
  brief: z.string(),
  intent: z.enum(["think", "execute"]),
  base: z.object({ commit: z.string(), description: z.string() }).optional(),
  result: z.string().optional(),
  tasks: z.array(work).optional().describe("Of a plan"),
  hasGo: z.boolean(),
  isSuperseded: z.boolean().describe("The commit and checks are those of an earlier delivery"),
  checkout: z.string().optional().describe("The folder of its latest checkout, on its host. Only if `isYours`"),
  evidence: z
    .object({
      commit: z.string(),
      risk: z.enum(RISKS),
      reasons: z.array(z.string()),
      findings: z.array(finding),
      foldedTests: z.array(z.string()).describe("Files of new tests, which you need not read"),
    })
    .optional()
    .describe("What Drover has measured about the task's commit"),
  checks: z.array(check).optional().describe("Missing until a commit has been checked; empty if no check was run"),
  limit: amount,
  decisions: z.array(decision),
  files: z.array(
    z.object({
      path: z.string(),
      bytes: z.int(),
      caption: z.string().optional(),
      isImage: z.boolean(),
      taken: taken
        .optional()
        .describe(
          "Given if Drover captured the file, from the checked commit or its base. Any other file comes from the Worker",
        ),
    }),
  ),
  timeline: z.array(moment),
});

export const trying = z.object({
  command: z.string().optional().describe("What starts its server. Missing if there is nothing to try"),
  running: z.object({ commit: z.string(), until: time }).optional(),
});

export const transcript = z.object({
  omitted: z.int().describe("How many earlier entries there are"),
  entries: z.array(
    z.object({
      id: id("ent"),
      kind: z.enum(["mail", "answer", "result", "error"]),
      bySubagent: z.boolean(),
      text: z.string(),
    }),
  ),
  running: z.array(z.object({ id: id("job"), title: z.string(), output: z.string() })),
});

const plan = work.extend({ tasks: z.array(work) });
export type PlanView = z.output<typeof plan>;

const overview = z.object({
  work: z.array(work),
  plans: z.array(plan).describe("Those with a task in one of the other lists"),
  changes: z.array(change).describe("Those with a checked commit that is neither merged nor dropped, open work too"),
  failed: z.array(change).describe("Failed tasks, until somebody resumes or drops them"),
  abandoned: z
    .array(change)
    .describe("The same, for a week at most. Not a plan's tasks, nor what waiting work follows"),
  decisions: z.array(decision),
  today: z.object({
    spent: amount,
    limit: amount,
    pausedAt: z.enum(["usd", "tokens"]).optional().describe("The cap at which Drover waits for the owner"),
  }),
});

export const host = z.object({
  name: z.string(),
  kind: z.enum(["node", "device"]),
  state: z.enum(HOST_STATES),
  since: time,
  person: z.string().optional().describe("Whose device it is"),
  isLead: z.boolean().describe("Of several nodes, it holds the channels, the timers and the Watchdog's rounds"),
  repos: z.array(z.string()).describe("Those that a device lends"),
  openWork: z.int(),
});

export const auditLine = z.object({
  position: z.int(),
  at: time,
  kind: z.enum(["approval", "override", "effect"]),
  person: z.string().optional(),
  work: id("wrk").optional(),
  text: z.string(),
});

export const status = overview.extend({
  person: z.object({ id: z.string(), isOwner: z.boolean() }),
  model: z.string().optional().describe("The Router's, if one is connected"),
  repos: z.array(z.string()),
  unhandled: z.int().describe("Messages and reports that the Router has yet to handle"),
  untriaged: z.int().describe("Messages that wait for triage"),
  channels: z
    .array(z.object({ name: z.string(), problem: z.string().optional() }))
    .describe("Those that are connected"),
  hosts: z.array(host),
  resumable: z.int().describe("How many tasks `POST /stop` has stopped"),
  keptRequests: z.int().describe("How many unhandled messages `POST /stop` has kept"),
  problems: z.array(z.string()).describe("What keeps Drover from working, each with its remedy"),
});

export const progress = z.object({
  answered: z.boolean().describe("The Router's turn on it is over, or the merge that it ordered has had its notice"),
  held: z.boolean().describe("It is kept until a person connects a model or raises a cap"),
  work: z
    .array(z.object({ id: id("wrk"), state: workState }))
    .describe("The work that it started, steered or said go to"),
  merging: z.array(work).describe("The changes that it said merge to, until their notice"),
  moving: z.boolean().describe("That work, or other work that its summary waits for, goes on by itself"),
  reporting: z.boolean().describe("A report on that work is still on its way to a person"),
});

export const storedObject = z.object({
  id: z.string(),
  kind: z.string(),
  text: z.string(),
  links: z.array(z.string()),
  titles: z.record(z.string(), z.string()).describe("A line about each of the first links that the caller may see"),
  thread: z.string().optional().describe("Of an event"),
  verdict: z.string().optional().describe("Of an event"),
  intent: z.string().optional().describe("Of an event that the Router has acted on: A, B, C, D or L"),
  reason: z.string().optional().describe("Of an event"),
  isShadow: z.boolean().optional().describe("Of an event"),
  state: z.string().optional().describe("Of a job"),
  ok: z.boolean().nullish().describe("Of a job that has ended"),
});

export const event = z.object({
  id: id("evt"),
  at: time,
  place: z.string().describe("Its channel and room"),
  sender: z.string(),
  person: z.string().optional().describe("The sender's name in the settings, if it is the owner or a member"),
  trust: z.enum(["owner", "member", "source", "outsider"]),
  isDrovers: z
    .boolean()
    .optional()
    .describe("Drover posted it. It may quote an outsider, so it has an outsider's trust"),
  text: z.string().describe("Its start"),
  thread: id("thr"),
  url: z.string().optional().describe("On its platform"),
  verdict: z.enum(["request", "command", "passed", "candidate", "ignore", "pending", "history"]),
  reason: z.string(),
  isShadow: z.boolean().describe("The verdict was only recorded"),
});

export const person = z.object({
  name: z.string(),
  isOwner: z.boolean(),
  accounts: z.array(
    z.object({
      channel: z.string(),
      account: z.string(),
      name: z.string(),
      isLinked: z.boolean().describe("By a code, not by the settings"),
    }),
  ),
});

export const timer = z.object({
  id: id("tmr"),
  text: z.string(),
  cron: z.string().optional().describe("Left out for one that fires once"),
  zone: z.string(),
  dueAt: time,
  timing: z.string().describe("When it is due, in words"),
  go: z.boolean().describe("The work that it starts has its creator's go"),
  person: z.string(),
  place: z.string().describe("Where its answers go"),
  mayChange: z.boolean(),
  mayCancel: z.boolean(),
});

export const hit = z.object({
  id: z.string(),
  kind: z.string(),
  title: z.string().describe("Such as who said it, and where"),
  at: time,
  text: z.string().describe("Of a long one, the part that matches best"),
});

export const memory = z.object({
  id: id("mem"),
  kind: z.enum(MEMORY_KINDS),
  text: z.string(),
  repo: z.string().optional(),
  audience: z.string(),
  by: z.string(),
  source: z.string().describe("The message or task that it comes from"),
  at: time,
  supersededBy: id("mem").optional(),
});

export const repo = z.object({
  name: z.string(),
  path: z.string(),
  url: z.string().optional(),
  host: z.string().optional(),
  forge: z.string().optional().describe("Such as `github acme/shop`"),
  setup: z.string().optional(),
  check: z.string().optional(),
  copy: z.array(z.string()),
  hosts: z.array(z.string()),
  ports: z.array(z.int()),
  services: z.record(z.string(), z.record(z.string(), z.unknown())),
  env: z.array(z.string()).describe("Names only, since a value may be a secret"),
});

export const spending = z.object({
  days: z.array(z.object({ day: z.iso.date(), roles: z.record(z.enum(SPENDING_ROLES), amount) })),
  work: z
    .array(z.object({ id: id("wrk"), number: z.int(), title: z.string(), spent: amount, limit: amount }))
    .describe("The costliest"),
  people: z
    .array(z.object({ name: z.string(), spent: amount }))
    .describe("`shared` is the triage of members' messages, and `outsiders` is the triage of all other messages"),
  caps: z
    .object({ day: amount, work: amount })
    .describe("Today's, with any raise, and the cap that a task starts with"),
  inputTokens: z.number(),
  cachedTokens: z.number(),
  attention: z
    .object({ finished: z.int(), notices: z.int(), decisions: z.int() })
    .describe("Of the work that ended in these days"),
});

export type NoticeView = z.infer<typeof notice>;
export type AttachmentView = z.infer<typeof attachment>;
export type Utterance = z.infer<typeof utterance>;
export type ChangeView = z.infer<typeof change>;
export type WorkView = z.infer<typeof work>;
export type WorkDetail = z.infer<typeof workDetail>;
export type Moment = z.infer<typeof moment>;
export type Transcript = z.infer<typeof transcript>;
export type DecisionView = z.infer<typeof decision>;
export type Warnings = z.infer<typeof warnings>;
export type Overview = z.infer<typeof overview>;
export type Status = z.infer<typeof status>;
export type Progress = z.infer<typeof progress>;
export type Spending = z.infer<typeof spending>;
export type EventView = z.infer<typeof event>;
export type TimerView = z.infer<typeof timer>;
export type MemoryView = z.infer<typeof memory>;

export const POLICIES = ["fix-a-bug", "prepare-for-a-meeting", "draft-an-answer"] as const;

export const guessReport = z.object({
  policies: z.array(
    z.object({
      policy: z.enum(POLICIES),
      made: z.int(),
      surfaced: z.int(),
      accepted: z.int(),
      wasted: z.int(),
      spent: amount,
      savedSeconds: z.int().describe("The work that was already done when a person took it"),
    }),
  ),
  resting: z.array(z.object({ policy: z.enum(POLICIES), room: z.string(), until: time })),
  latest: z.array(z.object({ id: id("wrk"), number: z.int(), title: z.string(), outcome: z.string().optional() })),
});

export const watchdogReport = z.object({
  incidents: z.array(
    z.object({
      id: id("inc"),
      fault: z.enum(FAULTS),
      text: z.string(),
      at: time,
      state: z.enum(["open", "repaired", "passed"]),
      isTold: z.boolean(),
    }),
  ),
  consultations: z.array(z.object({ id: id("ask"), question: z.string(), answer: z.string().optional(), at: time })),
  amendments: z
    .array(z.object({ id: id("amd"), name: z.string(), diff: z.string(), at: time }))
    .describe("Those in force"),
});

export const topic = z.object({
  id: z.string().describe('What follows "learn"'),
  title: z.string(),
  state: z.enum(["new", "studied", "assessed", "outdated"]),
  score: z.int().optional().describe("Right answers in the last diagnostic, of 3"),
  rating: z.int().optional().describe("The person's own, from 1 to 5"),
  dueAt: time.optional(),
});

export const diagnostics = z.object({
  sandboxProblem: z.string().optional().describe("Why this node has no sandbox, with the remedy"),
  outages: z
    .array(
      z.object({
        model: z.string(),
        reason: z.string(),
        remedy: z.string().optional().describe("If it will not pass by itself"),
      }),
    )
    .describe("Those that have lasted"),
  caveats: z.array(z.string()).describe("What requests have shown of a model, such as a window that is too small"),
  calls: z
    .array(
      z.object({
        at: time,
        role: z.string(),
        model: z.string(),
        outcome: z.string().optional().describe("Such as `answer`, `rejected` or `unavailable`, once it has ended"),
        ms: z.number().optional(),
        inputTokens: z.number(),
        cachedTokens: z.number(),
        outputTokens: z.number(),
      }),
    )
    .describe("The latest model calls"),
  answers: z
    .array(z.object({ role: z.string(), tools: z.array(z.string()) }))
    .describe("Which tools the latest answers called"),
});

export const trial = z.object({
  state: z.enum(["running", "passed", "failed", "stopped"]),
  model: z.string().optional(),
  steps: z.array(
    z.object({
      name: z.enum(TRIAL_STEPS),
      state: z.enum(["waiting", "running", "passed", "failed", "skipped"]),
      text: z.string().optional().describe("What code found, if it passed"),
      seconds: z.number().optional(),
    }),
  ),
  spent: amount,
  cachedShare: z.number().optional().describe("Of the input tokens, from 0 to 1, if the provider counted them"),
  failure: z.object({ cause: z.string(), remedy: z.string() }).optional(),
  trace: z.string().optional().describe("The file for a bug report, after a failure"),
});

export type Diagnostics = z.infer<typeof diagnostics>;
export type Trial = z.infer<typeof trial>;
export type TopicView = z.infer<typeof topic>;
export type GuessReport = z.infer<typeof guessReport>;
export type WatchdogReport = z.infer<typeof watchdogReport>;
export type HostView = z.infer<typeof host>;
export type AuditLine = z.infer<typeof auditLine>;
