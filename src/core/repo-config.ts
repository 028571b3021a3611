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
      run: text.optional(),
      postgres: listOf(word),
      user: word.default("postgres"),
      port: port.optional(),
      ready: text.optional(),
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
  path: text.optional(),
  url: text.refine(isCloneUrl, "must be a clone URL, such as https://… or git@…").optional(),
  host: text.refine((name) => HOST_NAME.test(name), "must be the --name of a daemon").optional(),
  github: onForge.optional(),
  gitea: onForge.optional(),
  public: flag.default(false),
  setup: text.optional(),
  check: z.union([text, z.array(text).min(1)], "must be a command, or a list of commands").optional(),
  hooks: flag.default(true),
  evidence: section(Object.fromEntries(EVIDENCE_PARTS.map((part) => [part, flag.default(true)]))).optional(),
  merge: z.enum(HABITS, "must be squash, rebase or merge").optional(),
  agent: text.optional(),
  protected: listOf(text),
  copy: listOf(text),
  hosts: listOf(networkHost),
  ports: listOf(port),
  env: named(verbatim).refine(hasPlainKeys(/^[A-Za-z_]\w*$/), "has a name that no variable can have"),
  services: named(service).refine(hasPlainKeys(/^[A-Za-z][\w-]*$/), "may be named only with letters, digits, _ and -"),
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
