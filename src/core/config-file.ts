// config.yaml: its keys and their defaults.

import { z } from "zod";
import { accountsConfig } from "./accounts.ts";
import { ROLE_NAMES, type RoleName } from "./agents.ts";
import { amount, flag, listOf, named, positive, section, text, timeZone, url } from "./config-values.ts";
import { repoConfig } from "./repo-config.ts";
import type { Author } from "./repos.ts";
import type { SpecialistModel } from "./specialists.ts";
import { channelsConfig, peopleConfig } from "./team-config.ts";
import { agentsConfig, commandsConfig, mcpServersConfig } from "./tool-config.ts";
import { webSource } from "./web-sources.ts";
import type { YamlFile } from "./yaml-file.ts";
import { readYamlFile } from "./yaml-file.ts";

const author = text.transform((typed, context): Author => {
  const [, name, email] = /^([^<>\n]+?) *<([^<>\s]+)>$/.exec(typed) ?? [];
  if (name && email) return { name, email };
  context.addIssue("must look like `Name <address>`");
  return z.NEVER;
});

/** From least to most. */
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

const effort = z.enum([...EFFORTS, "default"], `must be ${EFFORTS.join(", ")} or default`);

const forEachRole = <Value extends z.ZodType>(value: Value) =>
  Object.fromEntries(ROLE_NAMES.map((role) => [role, value.optional()])) as Record<RoleName, z.ZodOptional<Value>>;

const origin = url
  .refine((typed) => URL.parse(typed)?.pathname === "/", "must have no path: give Drover a host name of its own")
  .transform((typed) => new URL(typed).origin);

export const configSchema = section({
  timezone: timeZone.optional(),
  publicUrl: origin.optional(),
  tryUrl: origin
    .refine(
      (typed) => /^https:\/\/([\w-]+\.)+[a-z][\w-]*(:\d+)?$/.test(typed),
      "must be https:// and a domain, with no `*`, such as https://drover-tries.example",
    )
    .optional(),
  people: peopleConfig,
  repos: named(repoConfig),
  commits: section({ author: author.prefault("Drover <drover@localhost>") }).prefault({}),
  models: section({
    default: text.optional(),
    ...forEachRole(text),
    effort: section(forEachRole(effort)).prefault({}),
    fallback: text.optional(),
    vision: text.optional(),
    embedding: text.optional(),
    timeoutSeconds: amount
      .refine((seconds) => seconds > 0 && seconds <= 86_400, "must be above 0, and at most 86400")
      .default(180),
    windowTokens: positive.optional(),
  }).prefault({}),
  providers: named(
    section({
      url: url.optional(),
      keyVariable: text.optional(),
      local: flag.optional(),
      region: text.optional(),
      project: text.optional(),
      aliases: named(text),
    }),
  ),
  budget: section({
    dayUsd: amount.default(20),
    workUsd: amount.default(5),
    dayTokens: amount.default(50_000_000),
    workTokens: amount.default(10_000_000),
  }).prefault({}),
  workers: section({ atOnce: positive.optional(), reclaimAfterMinutes: amount.default(120) }).prefault({}),
  landing: section({
    ahead: flag.default(true),
    lookSeconds: amount.refine((seconds) => seconds >= 1, "must be at least 1").default(30),
  }).prefault({}),
  nodes: section({ drainSeconds: amount.default(8), lostAfterSeconds: amount.default(30) }).prefault({}),
  sandbox: section({
    enabled: flag.default(true),
    memoryMegabytes: positive.optional(),
    processes: positive.optional(),
    readable: listOf(
      text.refine(
        (path) => /^\/[^/]+\/[^/]/.test(path),
        "must be a whole path below a top folder, such as /data/fixtures",
      ),
    ),
  }).prefault({}),
  speculation: section({
    share: amount.refine((share) => share <= 1, "must be from 0 to 1").default(0.25),
    mostLines: positive.default(200),
    staleAfterHours: amount.default(48),
  }).prefault({}),
  watchdog: section({
    everySeconds: amount
      .refine((seconds) => seconds > 0 && seconds <= 86_400, "must be above 0, and at most 86400")
      .default(60),
    leastFreeMegabytes: amount.default(1000),
  }).prefault({}),
  pipelines: named(
    section({
      stages: listOf(text.transform((role) => role.toLowerCase())).refine(
        ({ length }) => length > 0 && length <= 12,
        "must list 1 to 12 roles",
      ),
      for: text,
    }),
  ),
  web: section({ search: url.optional(), sources: listOf(webSource) }).prefault({}),
  learning: section({ offersPerDay: amount.default(1) }).prefault({}),
  decisions: section({ remindAfterMinutes: amount.default(240) }).prefault({}),
  context: section({ inlineTokens: amount.default(1500) }).prefault({}),
  retention: section({ days: positive.default(30) }).prefault({}),
  channels: channelsConfig,
  accounts: accountsConfig,
  mcpServers: mcpServersConfig,
  commands: commandsConfig,
  agents: agentsConfig,
  backups: section({ keep: amount.default(7), folder: text.optional() }).prefault({}),
});

export type Config = z.infer<typeof configSchema>;

export interface ConfigFile extends Pick<YamlFile<Config>, "faultAt"> {
  config: Config;
  /** From the roles' own files, by their names. */
  specialistModels?: Record<string, SpecialistModel>;
}

export function readConfigFile(file: string): ConfigFile {
  const { values, faultAt } = readYamlFile(file, configSchema);
  return { config: values, faultAt };
}

/** For editors. It knows the keys and their kinds; the finer checks are made at the start. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configSchema, {
    io: "input",
    target: "draft-07",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.type !== "array" || typeof jsonSchema.items !== "object") return;
      // One item needs no brackets.
      jsonSchema.anyOf = [{ type: "array" }, jsonSchema.items as z.core.JSONSchema.BaseSchema];
      delete jsonSchema.type;
    },
  });
}
