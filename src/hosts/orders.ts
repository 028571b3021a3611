// All that a host is told. A device trusts none of it, so whatever could become a path or an argument has a strict shape.

import { z } from "zod";
import { FORGE_NAMES } from "../core/forge.ts";
import type { Id } from "../core/ids.ts";
import type { HostTask } from "../core/jobs.ts";
import type { Repo } from "../core/repos.ts";

export const id = <Prefix extends string>(prefix: Prefix) =>
  z.string().regex(new RegExp(`^${prefix}_[a-z0-9]{1,20}$`)) as unknown as z.ZodType<Id<Prefix>, string>;
export const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
export const texts = z.array(z.string());
const bytes = z.codec(z.base64(), z.custom<Uint8Array>(), {
  decode: (text) => Buffer.from(text, "base64"),
  encode: (content) => Buffer.from(content).toString("base64"),
});

export const commands = z.object({ setup: z.string().optional(), check: z.string().optional() });
export const reproduction = z.object({ command: z.string(), commit, files: texts, output: z.string() });

const ready = z.string().optional();
export const needs = z.object({
  copy: texts,
  hosts: texts,
  ports: z.array(z.int()),
  services: z.record(
    z.string(),
    z.union([
      z.object({ run: z.string(), port: z.int().optional(), ready }),
      z.object({ postgres: texts, user: z.string(), port: z.int(), ready }),
    ]),
  ),
  env: z.record(z.string(), z.string()),
});

const forge = z.object({ channel: z.enum(FORGE_NAMES), room: z.string() }).nullable();

const repo = z.object({
  ...commands.shape,
  ...needs.shape,
  name: z.string(),
  path: z.string(),
  url: z.string().nullable(),
  host: z.string().nullable(),
  forge,
  surveyed: z.boolean(),
  isPublic: z.boolean(),
}) satisfies z.ZodType<Repo>;

/** No brief and no transcript is among it. */
const work = z.object({
  id: id("wrk"),
  number: z.int(),
  title: z.string(),
  intent: z.enum(["think", "execute"]),
  origin: z.object({ person: z.object({ id: z.string() }) }),
  tainted: z.boolean(),
  isPublic: z.boolean(),
  go: z.boolean(),
  repo: z.object({ forge }).nullable(),
  start: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("default") }),
    z.object({ kind: z.literal("uncommitted") }),
    z.object({ kind: z.literal("branch"), name: z.string() }),
    z.object({ kind: z.literal("pull"), number: z.int() }),
  ]),
  base: z.object({ commit }).nullable(),
  checkout: z.string().nullable(),
  submission: z.object({ commit }).nullable(),
  delivered: z.object({ branch: z.string(), commit, head: commit }).nullable(),
  pull: z.object({ url: z.string(), branch: z.string(), baseBranch: z.string() }).nullable(),
  round: z.object({ kind: z.enum(["comment", "repair"]) }).nullable(),
  /** Whatever its Worker changes is thrown away. */
  isReadOnly: z.boolean().optional(),
  /** Its workspace goes back to this commit when it is next prepared. */
  resetTo: commit.or(z.literal("base")).optional(),
  /** The last commit that an earlier Worker of its has had checked. It is saved with the others. */
  keptCommit: commit.optional(),
  /** It `mustPass` at `done`. `brokenAt` is the newest commit of the default branch on which it is known to fail. */
  reproduction: reproduction.extend({ mustPass: z.boolean(), brokenAt: commit.nullable() }).optional(),
});

export const kind = <Kind extends string, Shape extends z.ZodRawShape>(name: Kind, shape: Shape) =>
  z.object({ kind: z.literal(name), ...shape });
const [path, optional] = [z.string(), z.string().optional()];

const task = z.discriminatedUnion("kind", [
  kind("pin", { cited: texts }),
  kind("hash-files", { paths: texts }),
  kind("prepare", {}),
  kind("command", { command: z.string(), timeoutSeconds: z.number() }),
  kind("read", { path, offset: z.int().optional(), limit: z.int().optional() }),
  kind("write", { path, content: z.string() }),
  kind("edit", { path, old: z.string(), new: z.string() }),
  kind("skill", { name: z.string(), files: z.array(z.object({ path, content: z.base64() })).optional() }),
  kind("agent", { name: z.string(), text: optional, opening: optional, isNudge: z.boolean().optional() }),
  kind("attachment", { id: id("fil") }),
  kind("submit", { description: optional, ownCheck: optional, result: optional, files: texts.optional() }),
  kind("reproduce", { command: z.string() }),
  kind("recheck", {}),
  kind("deliver", { commit }),
  kind("checkout", { folder: path }),
  kind("reclaim", {}),
]) satisfies z.ZodType<HostTask>;

/** What a work item may reach: these hosts, and of those that its host opens unasked, all, the registries or none. */
const reach = z.object({ hosts: texts, usual: z.enum(["all", "registries", "none"]) });

const order = z.object({
  job: id("job"),
  task,
  work,
  repo: repo.optional(),
  /** For the job that puts it into the sandbox. */
  attachment: z.object({ id: id("fil"), name: z.string(), content: bytes }).optional(),
});

const plan = z.object({
  /** Any other job is to be killed, and its result forgotten. */
  jobs: z.array(id("job")),
  /** Any other work needs no sandbox now. One that `isAtWork` should have a workspace. */
  work: z.array(z.object({ id: id("wrk"), reach, isAtWork: z.boolean(), tainted: z.boolean() })),
});

export const toDevice = z.discriminatedUnion("kind", [
  kind("welcome", { person: z.string(), author: z.object({ name: z.string(), email: z.string() }) }),
  kind("plan", { plan }),
  kind("order", { order }),
]);

export type WorkFacts = z.output<typeof work>;
export type Reach = z.output<typeof reach>;
export type Plan = z.output<typeof plan>;
export type WireOrder = z.output<typeof order>;
