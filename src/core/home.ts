// The folder that holds settings, secrets, data and workspaces, and what a client needs from it.
import { hash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join, resolve } from "node:path";
import { Refusal } from "./errors.ts";
import { nameFrom } from "./repos.ts";

const DEFAULT_PORT = 7433;

export interface Home {
  root: string;
  config: string;
  log: string;
  /** The user's own specialists. */
  roles: string;
  skills: string;
  mcp: string;
  /** Variables that are set for it if its environment lacks them. */
  secrets: string;
  backups: string;
  token: string;
  /** Encrypts the secrets in the database. */
  key: string;
  /** Holds the name by which other nodes know this one. */
  node: string;
  /** What signing in to a mailbox or calendar has granted, until the server has taken it. */
  accounts: string;
  /** Holds the URL that the running server listens on. */
  url: string;
  lock: string;
  database: string;
  sources: string;
  workspaces: string;
  /** Repositories that were added by URL. */
  clones: string;
  checkouts: string;
  /** A link to this run's folder of sockets. */
  run: string;
}

export function homeOf(env: NodeJS.ProcessEnv): Home {
  const root = resolvePath(env.DROVER_HOME || "~/.drover", process.cwd());
  return {
    root,
    config: join(root, "config.yaml"),
    roles: join(root, "roles"),
    skills: join(root, "skills"),
    mcp: join(root, "mcp.json"),
    secrets: join(root, "secrets.env"),
    backups: join(root, "backups"),
    log: join(root, "log"),
    token: join(root, "token"),
    key: join(root, "key"),
    node: join(root, "node"),
    accounts: join(root, "accounts"),
    url: join(root, "url"),
    lock: join(root, "lock"),
    database: join(root, "database"),
    sources: join(root, "sources"),
    workspaces: join(root, "workspaces"),
    clones: join(root, "repos"),
    checkouts: join(root, "checkouts"),
    run: join(root, "run"),
  };
}

/** A path as people type it: relative, or starting with `~`. */
export function resolvePath(path: string, from: string): string {
  return resolve(from, path.replace(/^~(?=$|\/)/, homedir));
}

export function clonePathOf(home: Home, url: string): string {
  return join(home.clones, `${nameFrom(url)}-${hash("sha256", url).slice(0, 6)}`);
}

export function readHomeFile(file: string): string | undefined {
  return (existsSync(file) && readFileSync(file, "utf8").trim()) || undefined;
}

export function findToken(home: Home, env: NodeJS.ProcessEnv): string | undefined {
  return env.DROVER_TOKEN?.trim() || readHomeFile(home.token);
}

export function makeToken(home: Home): string {
  const token = randomBytes(32).toString("base64url");
  writeFileSync(home.token, `${token}\n`, { mode: 0o600, flush: true });
  return token;
}

/** It goes with the home, as the workspaces do: a node with a new disk is a new host, and one that has moved is not. */
export function nodeNameOf(home: Home): string {
  const known = readHomeFile(home.node);
  if (known) return known;
  const machine = /[a-z0-9][a-z0-9-]{0,39}/.exec(hostname().toLowerCase())?.[0] ?? "node";
  const name = `${machine}-${randomBytes(3).toString("hex")}`;
  writeFileSync(home.node, `${name}\n`, { flush: true });
  return name;
}

export function portOf(env: NodeJS.ProcessEnv): number {
  const port = Number(env.DROVER_PORT || DEFAULT_PORT);
  if (Number.isInteger(port) && port >= 0 && port <= 65_535) return port;
  throw new Refusal("invalid", `DROVER_PORT is "${env.DROVER_PORT}". Set it to a number up to 65535, or unset it.`);
}
