// A repository, and what its tests need.

import { basename } from "node:path";
import type { EvidenceSettings } from "./evidence.ts";
import type { ForgeRef } from "./forge.ts";

export type Service =
  | { run: string; port?: number; ready?: string }
  /** An empty PostgreSQL server with these databases. */
  | { postgres: string[]; user: string; port: number; ready?: string };

export interface Commands {
  setup?: string;
  check?: string;
  /** What else must pass, such as the linter. What is found is not saved, since it changes with the workflows. */
  otherChecks?: string[];
}

/** What a sandbox lacks by default. */
export interface Needs {
  /** Ignored files to copy from the user's checkout, in .gitignore's syntax. */
  copy: string[];
  /** Each as `host:port`. */
  hosts: string[];
  /** Ports of this machine's loopback. */
  ports: number[];
  services: Record<string, Service>;
  env: Record<string, string>;
}

export interface RepoSettings extends Commands, Needs {
  /** False if its commit hooks are not to be run. */
  hooks?: boolean;
  /** Without it, all is gathered. */
  evidence?: EvidenceSettings;
}

export interface RepoRef {
  name: string;
  path: string;
  /** Where its pull requests go. */
  forge: ForgeRef | null;
}

export interface Repo extends RepoRef, RepoSettings {
  /** Where it is cloned from, if Drover keeps the clone. */
  url: string | null;
  /** The device that lends it. */
  host: string | null;
  /** Its commands have been tried once, and its owner has been asked for what was missing. */
  surveyed: boolean;
  /** Work may be ordered on it from any public room. */
  isPublic: boolean;
}

/** As a setup or a check: there is none, so do not look for one. */
export const NO_COMMAND = "none";

export const NO_NEEDS: Needs = { copy: [], hosts: [], ports: [], services: {}, env: {} };

/** `first` wins where they differ, and lists are joined. */
export function mergeSettings(first: RepoSettings, second: RepoSettings): RepoSettings {
  return {
    setup: first.setup ?? second.setup,
    check: first.check ?? second.check,
    otherChecks: first.otherChecks,
    hooks: first.hooks,
    evidence: first.evidence,
    copy: [...new Set([...first.copy, ...second.copy])],
    hosts: [...new Set([...first.hosts, ...second.hosts])],
    ports: [...new Set([...first.ports, ...second.ports])],
    services: { ...second.services, ...first.services },
    env: { ...second.env, ...first.env },
  };
}

export function isEmpty({ copy, hosts, ports, services }: Needs): boolean {
  return copy.length + hosts.length + ports.length + Object.keys(services).length === 0;
}

/** Only the transports that run no command of the URL's choosing. */
export function isCloneUrl(location: string): boolean {
  return /^(https?|ssh|git|file):\/\/[^\s-]\S*$|^\w[\w.-]*@\w[\w.-]*:[^\s:-]\S*$/.test(location);
}

export const LOGIN_IN_URL = "URL holds a password. Take it out, and keep it in git's credential helper.";

export function holdsLogin(url: string): boolean {
  return /^https?:\/\/[^/]*:[^/]*@/.test(url);
}

/** The last part of a path or a clone URL. */
export function nameFrom(location: string): string {
  return (
    basename(location.replace(/\/+$/, "").replace(/^.*:/, ""), ".git").replace(/[^\p{L}\p{N}_.-]+|^\.+/gu, "-") ||
    "repo"
  );
}

/** The variable that holds a service's port, such as DB_PORT. */
export function portVariableOf(service: string): string {
  return `${service.toUpperCase().replace(/\W/g, "_")}_PORT`;
}

export interface Author {
  name: string;
  email: string;
}

export interface DeclaredRepo extends RepoRef {
  url: string | null;
  host: string | null;
  isPublic: boolean;
  settings: RepoSettings;
}
