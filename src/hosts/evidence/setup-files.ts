// The files that Jest or Vitest load before any test, or in a module's place. Their paths need not say so.

import { git } from "../git/git.ts";
import type { Span } from "./span.ts";

const SCRIPT = /\.[cm]?[jt]sx?$/;
const SETTINGS = ["*jest*.conf*", "*vite*.conf*", "*package.json"];
const NAMED = /\b(?:setupFiles\w*|globalSetup)["']?\s*:\s*(\[[^\]]*|.*)/g;

/** Those among the change's files, by the base's settings. */
export async function setupFilesIn(results: string, { base, files }: Span): Promise<string[]> {
  const scripts = files.filter((path) => SCRIPT.test(path));
  if (scripts.length === 0) return [];
  const search = ["grep", "-h", "--after-context=10", "-E", "setupFiles|globalSetup", base, "--", ...SETTINGS];
  const named = [...(await git(results, search, { alsoFine: [1] })).matchAll(NAMED)]
    .flatMap(([, list = ""]) => [...list.matchAll(/["'`](?:<rootDir>\/|\.{1,2}\/)*([^"'`]+)["'`]/g)])
    .map(([, path = ""]) => `/${path.replace(SCRIPT, "")}`);
  return scripts.filter(
    (path) => /(^|\/)__mocks__\//.test(path) || named.some((name) => `/${path.replace(SCRIPT, "")}`.endsWith(name)),
  );
}
