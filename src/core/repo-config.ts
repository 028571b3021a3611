// A repository's entry in config.yaml.

import { z } from "zod";
import { flag, listOf, named, positive, section, text, verbatim } from "./config-values.ts";
import { EVIDENCE_PARTS } from "./evidence.ts";
import { HOST_NAME } from "./hosts.ts";
import { HABITS } from "./landing.ts";
import { readHost } from "./network-hosts.ts";
import { isCloneUrl, type Service } from "./repos.ts";

export const port = positive.refine((number) => number <= 65_535, "must be a port, up to 65535");
const word = text.refine((name) => /^[\w-]+$/.test(name), "may hold only letters, digits, _ and -");

export const networkHost = text.transform((typed, context) => {
  const read = readHost(typed);
  if ("address" in read) return read.address;
  context.addIssue(read.problem);
  return z.NEVER;
});

const service = z
  .preprocess(
    (value) => (typeof value === "string" ? { run: value } : value),
    section({
      run: text.optional().describe("The command that starts the service. Give either this or `postgres`"),
      postgres: listOf(word).describe("Start a PostgreSQL server with these databases"),
      user: word.default("postgres").describe("The PostgreSQL user"),
      port: port.optional().describe("The port that the service listens on. The default for PostgreSQL is 5432"),
      ready: text
        .optional()
        .describe("A command that is repeated until it passes, which shows that the service is ready"),
    }),
  )
  .refine(
    ({ run, postgres }) => (run === undefined) !== (postgres.length === 0),
    "needs either `run: COMMAND` or `postgres: DATABASE`",
  )
  .transform(
    ({ run = "", postgres, user, port: number, ready }): Service =>
      postgres.length > 0 ? { postgres, user, port: number ?? 5432, ready } : { run, port: number, ready },
  );

const hasPlainKeys = (pattern: RegExp) => (entries: object) => Object.keys(entries).every((key) => pattern.test(key));

/** `acme/shop`, or the repository's link. */
const onForge = text
  .transform((typed) =>
    (URL.parse(typed)?.pathname ?? typed)
      .replace(/\/$/, "")
      .replace(/\.git$/, "")
      .split("/")
      .slice(-2)
      .join("/")
      .toLowerCase(),
  )
  .refine((name) => /^[\w.-]+\/[\w.-]+$/.test(name), "must look like owner/name");

export const repoConfig = section({
  path: text.optional().describe("A local git repository. A relative path starts at Drover's home"),
  url: text
    .refine(isCloneUrl, "must be a clone URL, such as https://… or git@…")
    .optional()
    .describe("A URL to clone, in place of `path`"),
  host: text
    .refine((name) => HOST_NAME.test(name), "must be the --name of a daemon")
    .optional()
    .describe("The name of the device that has the repository"),
  github: onForge
    .optional()
    .describe("The repository on GitHub, as owner/name. By default it is read from the git remote"),
  gitea: onForge
    .optional()
    .describe("The repository on Gitea or Forgejo, as owner/name. By default it is read from the git remote"),
  public: flag.default(false).describe("Whether tasks that were ordered in public may use this repository"),
  setup: text.optional().describe("The command that prepares a clone, or `none`. By default Drover detects it"),
  check: z
    .union([text, z.array(text).min(1)], "must be a command, or a list of commands")
    .optional()
    .describe("The commands that a commit must pass, or `none`. By default Drover detects them"),
  hooks: flag.default(true).describe("Whether to run the repository's commit hooks"),
  evidence: section(
    Object.fromEntries(
      EVIDENCE_PARTS.map((part) => [part, flag.default(true).describe("Whether to collect this kind")]),
    ),
  )
    .optional()
    .describe("The kinds of evidence that Drover collects about a change"),
  merge: z
    .enum(HABITS, "must be squash, rebase or merge")
    .optional()
    .describe("How changes are merged. By default Drover follows the repository's history"),
  agent: text.optional().describe("Another coding agent to use in place of Drover's own Worker"),
  protected: listOf(text).describe("Paths that only an amendment may change, in the syntax of .gitignore"),
  copy: listOf(text).describe(
    "Git-ignored files to copy into each clone, in the syntax of .gitignore. Models can read them",
  ),
  hosts: listOf(networkHost).describe("Network hosts that Workers may reach, besides package registries"),
  ports: listOf(port).describe("Ports on this machine's loopback address that Workers may reach"),
  env: named(verbatim)
    .refine(hasPlainKeys(/^[A-Za-z_]\w*$/), "has a name that no variable can have")
    .describe("Environment variables for Workers' commands"),
  services: named(service)
    .refine(hasPlainKeys(/^[A-Za-z][\w-]*$/), "may be named only with letters, digits, _ and -")
    .describe("Services, such as a database, that are started in each Worker's sandbox"),
})
  .refine(
    (repo) => repo.path ?? repo.url ?? repo.host ?? repo.github ?? repo.gitea,
    "needs a `path`, or a `url` to clone",
  )
  .refine((repo) => !(repo.github && repo.gitea), "has both `github` and `gitea`. Keep one")
  .refine((repo) => !(repo.path && repo.url), "has both a `path` and a `url`. Keep one")
  .refine(
    (repo) => !(repo.host && repo.url),
    "has both a `host` and a `url`. A device lends a repository that it has, so keep one",
  );
