// The tests of a repository that have both passed and failed on one tree. This host keeps them beside its history.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../core/disk.ts";
import { DAY_MS } from "../../core/durations.ts";
import type { Source } from "../git/source.ts";

const KEPT_FOR_MS = 30 * DAY_MS;
const MOST_KEPT = 500;

type Sighting = [test: string, at: number];

export function flakyTestsOf(source: Source): Set<string> {
  return new Set(sightingsIn(source).map(([test]) => test));
}

export function rememberFlaky(source: Source, tests: string[]): void {
  if (tests.length === 0) return;
  const earlier = sightingsIn(source).filter(([test]) => !tests.includes(test));
  const all = [...earlier, ...tests.map((test): Sighting => [test, Date.now()])];
  replaceFile(fileOf(source), JSON.stringify(all.slice(-MOST_KEPT)));
}

function sightingsIn(source: Source): Sighting[] {
  const all: Sighting[] = existsSync(fileOf(source)) ? JSON.parse(readFileSync(fileOf(source), "utf8")) : [];
  return all.filter(([, at]) => Date.now() - at < KEPT_FOR_MS);
}

function fileOf(source: Source): string {
  return join(source.folder, "flaky.json");
}
