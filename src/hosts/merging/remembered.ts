// How conflicts were resolved before. Only contained resolutions are kept, so they hold no line that the conflict lacks.

import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../../core/disk.ts";
import type { Source } from "../git/source.ts";
import type { Hunk } from "./hunks.ts";

/** Each line as its place among the hunk's own, or itself if it is blank. So no words are kept. */
type Recipe = (number | string)[];

export function remember(source: Source, hunk: Hunk, resolved: string[]): void {
  const lines = linesIn(hunk);
  const recipe: Recipe = resolved.map((line) => (line.trim() ? lines.indexOf(line) : line));
  if (recipe.includes(-1)) return;
  mkdirSync(dirname(fileOf(source, hunk)), { recursive: true });
  replaceFile(fileOf(source, hunk), JSON.stringify(recipe));
}

export function recall(source: Source, hunk: Hunk): string[] | undefined {
  if (!existsSync(fileOf(source, hunk))) return undefined;
  const recipe: Recipe = JSON.parse(readFileSync(fileOf(source, hunk), "utf8"));
  const lines = linesIn(hunk);
  return recipe.map((step) => (typeof step === "string" ? step : (lines[step] ?? "")));
}

/** The same whichever side is the target. */
function sidesOf({ target, change }: Hunk): string[][] {
  return target.join("") < change.join("") ? [target, change] : [change, target];
}

function linesIn(hunk: Hunk): string[] {
  return sidesOf(hunk).flat();
}

function fileOf(source: Source, hunk: Hunk): string {
  return join(source.folder, "resolutions", hash("sha256", JSON.stringify([hunk.base, sidesOf(hunk)])));
}
