// Merges changes with their target, resolves what needs no judgement, and judges what others have resolved.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ResolutionStep } from "../../core/landing.ts";
import { MOST_NEWS_CHARACTERS } from "../../core/landing.ts";
import { clip, lines } from "../../core/text.ts";
import { git } from "../git/git.ts";
import type { Source } from "../git/source.ts";
import { changedFiles, type Merged, mergeTrees, readBytes, type Sides, withFiles } from "../git/three-way.ts";
import { orNothing } from "../system/program.ts";
import { containedHunks, keepsVersions } from "./containment.ts";
import { type Conflicted, countMarkers, MARKER_SIZE, readHunks, sideOf, withHunks, withUsualMarkers } from "./hunks.ts";
import { recall, remember } from "./remembered.ts";
import { lockFileAt, resolveRoutinely } from "./routine.ts";

/** Past this, a merge is no routine, and reading each file would only cost time. */
const MOST_CONFLICTS_READ = 50;

export interface Resolved extends Merged {
  /** The files that code has resolved, as from `readBytes`. */
  resolved: Map<string, string>;
}

export interface Judgement extends ResolutionStep {
  /** The files in which markers are left. */
  unfinished: string[];
  /** Lets later merges resolve the same conflicts in the same way. */
  remember(): void;
}

export class Merger {
  readonly repo: string;
  readonly #source: Source;

  /** Git reads no attributes from a tree here, so those of the target that ask for a union are copied. */
  static async open(repo: string, source: Source, tip: string): Promise<Merger> {
    const attributes = (await orNothing(git(repo, ["cat-file", "blob", `${tip}:.gitattributes`]))) ?? "";
    const unions = [...attributes.matchAll(/^([^#\s]\S*)\s.*\bmerge=union\b/gm)].map(
      ([, path]) => `${path} merge=union`,
    );
    await mkdir(join(repo, "info"), { recursive: true });
    await writeFile(join(repo, "info/attributes"), `${lines(`* conflict-marker-size=${MARKER_SIZE}`, ...unions)}\n`);
    return new Merger(repo, source);
  }

  private constructor(repo: string, source: Source) {
    this.repo = repo;
    this.#source = source;
  }

  /** `conflicts` are those that are left. */
  async merge(sides: Sides, mayResolve = true): Promise<Resolved> {
    const { tree, conflicts } = await mergeTrees(this.repo, sides);
    const resolved = new Map<string, string>();
    for (const path of mayResolve && conflicts.length <= MOST_CONFLICTS_READ ? conflicts : []) {
      const file = await this.conflictIn(tree, path);
      const hunks = file.hunks.map((hunk) => resolveRoutinely(path, hunk) ?? recall(this.#source, hunk));
      const text = hunks.every((hunk) => hunk !== undefined) ? withHunks(file, hunks) : undefined;
      if (text !== undefined && containedHunks(path, file, text)) resolved.set(path, text);
    }
    return {
      tree: await withFiles(this.repo, tree, resolved),
      conflicts: conflicts.filter((path) => !resolved.has(path)),
      resolved,
    };
  }

  async conflictIn(tree: string, path: string): Promise<Conflicted> {
    return readHunks((await readBytes(this.repo, tree, path)) ?? "");
  }

  /** Compares the commit `made` with what git makes of these sides. */
  async judge(sides: Sides, made: string): Promise<Judgement> {
    const { tree, conflicts } = await mergeTrees(this.repo, sides);
    const changed = await changedFiles(this.repo, tree, made);
    const fresh = new Set([...changed, ...conflicts]);
    const unfinished: string[] = [];
    const lessons: (() => void)[] = [];
    for (const path of conflicts) {
      const [file, text] = [await this.conflictIn(tree, path), await readBytes(this.repo, made, path)];
      if (text === undefined || (await this.#diff(tree, made, [path], "--summary"))) continue;
      if (countMarkers(text) > countMarkers(sideOf(file, "target") + sideOf(file, "change"))) unfinished.push(path);
      const hunks = containedHunks(path, file, text);
      if (hunks || (lockFileAt(path) && keepsVersions(file, text))) fresh.delete(path);
      if (hunks)
        lessons.push(...file.hunks.map((hunk, index) => () => remember(this.#source, hunk, hunks[index] ?? [])));
    }
    const settled = [...fresh].filter((path) => !changed.includes(path));
    const news = lines(
      fresh.size > settled.length && withUsualMarkers(await this.#diff(tree, made, [...fresh])),
      ...settled.map((path) => `diff --git a/${path} b/${path}\nits conflict was settled for one side as a whole`),
    );
    return {
      from: sides.commit,
      isContained: fresh.size === 0,
      news: clip(news, MOST_NEWS_CHARACTERS),
      unfinished,
      remember() {
        for (const keep of lessons) keep();
      },
    };
  }

  #diff(from: string, to: string, paths: string[], ...options: string[]): Promise<string> {
    return git(this.repo, ["--literal-pathspecs", "diff", "--no-renames", ...options, from, to, "--", ...paths]);
  }
}
