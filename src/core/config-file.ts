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
  timezone: timeZone.optional().describe("The time zone in which the daily caps reset. The default is the machine's"),
  publicUrl: origin.optional().describe("Drover's public address, if it is behind a reverse proxy"),
  tryUrl: origin
    .refine(
      (typed) => /^https:\/\/([\w-]+\.)+[a-z][\w-]*(:\d+)?$/.test(typed),
      "must be https:// and a domain, with no `*`, such as https://drover-tries.example",
    )
    .optional()
    .describe('A separate domain for the "Try it" previews, if Drover is behind a reverse proxy'),
  people: peopleConfig.describe("The owner and the members"),
  repos: named(repoConfig).describe("The repositories that Drover works on"),
  commits: section({
    author: author
      .prefault("Drover <drover@localhost>")
      .describe("The author of Drover's commits, as `Name <address>`"),
  })
    .prefault({})
    .describe("The commits that Drover makes"),
  models: section({
    default: text.optional().describe("The model of every role that has none of its own. `DROVER_MODEL` overrides it"),
    ...forEachRole(
      text.describe("The model of that role. `subagent`, `speculation` and `reviewer` fall back on `worker`"),
    ),
    effort: section(forEachRole(effort.describe("`default` leaves it to the provider")))
      .prefault({})
      .describe("How much each role's model reasons"),
    fallback: text.optional().describe("The model to use when a role's own model fails"),
    vision: text.optional().describe("The model for images, if a role's own model takes none"),
    embedding: text.optional().describe("An embedding model, for search by meaning"),
    timeoutSeconds: amount
      .refine((seconds) => seconds > 0 && seconds <= 86_400, "must be above 0, and at most 86400")
      .default(180)
      .describe("How long a model may be silent before its call fails. `DROVER_MODEL_TIMEOUT` overrides it"),
    windowTokens: positive.optional().describe("The size of the context window, for a model that Drover does not know"),
  })
    .prefault({})
    .describe("The models, each written as provider/model"),
  providers: named(
    section({
      url: url.optional().describe("The provider's address. An OpenAI-compatible server must have one"),
      keyVariable: text.optional().describe("The environment variable that holds the API key"),
      local: flag
        .optional()
        .describe("Whether the provider runs on your own machines. Set it if Drover's guess is wrong"),
      region: text.optional().describe("The region, for Bedrock and Vertex"),
      project: text.optional().describe("The project, for Vertex"),
      aliases: named(text).describe(
        "The real model behind each name of your own, so that Drover knows its price and context window",
      ),
    }),
  ).describe("OpenAI-compatible servers, or settings for a provider that Drover knows"),
  budget: section({
    dayUsd: amount.default(20).describe("The cap per day, in US dollars"),
    workUsd: amount.default(5).describe("The cap per task, in US dollars"),
    dayTokens: amount.default(50_000_000).describe("The cap per day, in tokens"),
    workTokens: amount.default(10_000_000).describe("The cap per task, in tokens"),
  })
    .prefault({})
    .describe("Spending caps"),
  workers: section({
    atOnce: positive
      .optional()
      .describe(
        "The most tasks that run at once, not counting those that wait for a person. By default the limit starts at 32, and rises to at most 128 while the machine has room",
      ),
    reclaimAfterMinutes: amount
      .default(120)
      .describe("How long a workspace may be idle before Drover saves its changes as commits and removes it"),
  })
    .prefault({})
    .describe("Limits on Workers and their workspaces"),
  landing: section({
    ahead: flag.default(true).describe("Whether to update and check changes before anybody says `merge`"),
    lookSeconds: amount
      .refine((seconds) => seconds >= 1, "must be at least 1")
      .default(30)
      .describe("How often to look for new commits on a target branch"),
  })
    .prefault({})
    .describe("The merge queue"),
  nodes: section({
    drainSeconds: amount.default(8).describe("How long a node that is shutting down waits for running commands"),
    lostAfterSeconds: amount
      .default(30)
      .describe("How long a node may be absent before its tasks move to another node"),
  })
    .prefault({})
    .describe("Shutdown and failover"),
  sandbox: section({
    enabled: flag.default(true).describe("`false` runs commands without a sandbox, and so without its protection"),
    memoryMegabytes: positive
      .optional()
      .describe("The memory limit of all sandboxes together. By default it is derived from the machine's memory"),
    processes: positive
      .optional()
      .describe(
        "The limit on processes and threads in each sandbox. By default it is derived from the number of cores",
      ),
    readable: listOf(
      text.refine(
        (path) => /^\/[^/]+\/[^/]/.test(path),
        "must be a whole path below a top folder, such as /data/fixtures",
      ),
    ).describe("Further paths on this machine that Workers may read"),
  })
    .prefault({})
    .describe("The sandbox in which Workers run commands"),
  speculation: section({
    share: amount
      .refine((share) => share <= 1, "must be from 0 to 1")
      .default(0.25)
      .describe("The share of the daily caps and of `workers.atOnce` that speculative work may use. 0 turns it off"),
    mostLines: positive.default(200).describe("The largest speculative fix that is offered, in changed lines"),
    staleAfterHours: amount.default(48).describe("How long speculative work is kept if nobody accepts it"),
  })
    .prefault({})
    .describe("Speculative work, which Drover starts before anybody asks for it"),
  watchdog: section({
    everySeconds: amount
      .refine((seconds) => seconds > 0 && seconds <= 86_400, "must be above 0, and at most 86400")
      .default(60)
      .describe("How often the Watchdog looks for faults"),
    leastFreeMegabytes: amount
      .default(1000)
      .describe("The Watchdog reports a fault if less disk space than this is free"),
  })
    .prefault({})
    .describe("The Watchdog, which monitors Drover itself"),
  pipelines: named(
    section({
      stages: listOf(text.transform((role) => role.toLowerCase()))
        .refine(({ length }) => length > 0 && length <= 12, "must list 1 to 12 roles")
        .describe("1 to 12 roles, in the order in which they work"),
      for: text.describe("The kind of task that the pipeline is for. The Router chooses by this text"),
    }),
  ).describe("Your own pipelines of roles"),
  web: section({
    search: url.optional().describe("The address of the search server that Workers use"),
    sources: listOf(webSource).describe("Sites whose pages you trust, so that reading them does not taint a task"),
  })
    .prefault({})
    .describe("Workers' access to the web"),
  learning: section({
    offersPerDay: amount
      .default(1)
      .describe("How many offers and reminders of lessons each person gets per day. 0 turns them off"),
  })
    .prefault({})
    .describe("Lessons"),
  decisions: section({
    remindAfterMinutes: amount
      .default(240)
      .describe("How long a decision waits before its person is reminded. After twice that time, the owner is told"),
  })
    .prefault({})
    .describe("Questions that wait for a person"),
  context: section({
    inlineTokens: amount
      .default(1500)
      .describe(
        "How many tokens of related context may be put before each batch of messages. With 0, the model gets only ids",
      ),
  })
    .prefault({})
    .describe("What models are shown"),
  retention: section({ days: positive.default(30).describe("How long bulky data, such as full tool output, is kept") })
    .prefault({})
    .describe("How long data is kept"),
  channels: channelsConfig.describe("Chat platforms, code hosts, email and the API"),
  accounts: accountsConfig.describe("Mailboxes and calendars"),
  mcpServers: mcpServersConfig.describe("MCP servers whose tools Workers may use"),
  commands: commandsConfig.describe("Named commands that Workers may run outside the sandbox"),
  agents: agentsConfig.describe("Other coding agents"),
  backups: section({
    keep: amount.default(7).describe("How many daily backups to keep. 0 turns them off"),
    folder: text.optional().describe("Where backups are stored. The default is `backups/` in the home"),
  })
    .prefault({})
    .describe("Automatic backups"),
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
