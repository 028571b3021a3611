// A finished template. Workers get copies and nothing ever flows back, so none can spoil it for another.
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { newId } from "../../core/ids.ts";
import { largeFilesIn } from "../git/lfs.ts";
import type { Room, Space } from "../limits/room.ts";
import { place, recordsOf } from "../sandbox/placement.ts";
import { copyInto, removeTrees, replaceIn, sizeOf } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { Built } from "./build.ts";
import { differInInputs } from "./inputs.ts";
import { layersOf } from "./layers.ts";
import type { Trial } from "./trial.ts";

/** A copy that takes longer than this is made ahead of need, so that the next Worker starts at once. */
const SLOW_COPY_MS = 500;
const MOST_SPARES = 4;

export interface TemplateRecord extends Built {
  repo: string;
  /** Stands for everything in its recipe but the commit. */
  key: string;
  commit: string;
  /** It may serve other commits too. */
  isReusable: boolean;
  isWorkersTree: boolean;
  usedAt: number;
  /** Set if its setup failed, as the attempt before it had. */
  failedAgainAt?: number;
}

export function recordFileOf(template: string): string {
  return join(recordsOf(template), "template.json");
}

export class Template {
  readonly folder: string;
  readonly record: TemplateRecord;
  /** The latest run of each check on each tree, by `trialKey`. */
  readonly trials = new LRUCache<string, Trial>({ max: 200 });
  /** How many are copying it or running a check against it. */
  users = 0;
  readonly #served = new LRUCache<string, boolean>({ max: 100 });
  readonly #spares: Promise<string | undefined>[] = [];
  #size: Promise<Space> | undefined;
  #isRemoved = false;
  #isSlowToCopy: boolean;

  constructor(folder: string, record: TemplateRecord) {
    this.folder = folder;
    this.record = record;
    this.#isSlowToCopy = record.checkoutMs > SLOW_COPY_MS;
  }

  /** Whether what it installed is what setup would install on `commit`, which `history` has. */
  async serves(commit: string, history: string): Promise<boolean> {
    const { inputs, commit: own } = this.record;
    const isServed = this.#served.get(commit) ?? !(await differInInputs(history, inputs, own, commit));
    this.#served.set(commit, isServed);
    return isServed;
  }

  /** A Worker's commit brings its large files along, and a new base commit does not. */
  async lacksLargeFilesOf(commit: string, history: string): Promise<boolean> {
    const usesThem = existsSync(join(this.folder, "files/.git/lfs"));
    return usesThem && (await largeFilesIn(history, `${this.record.commit}..${commit}`)).length > 0;
  }

  /** What a copy takes at most. */
  size(): Promise<Space> {
    this.#size ??= sizeOf(this.#copiedParts());
    return this.#size;
  }

  /**
   * Waits for room first. `target` must be a sibling whose name is as long as the template's, so that paths can be rewritten in any file.
   * A copy in which setup is to run again needs only the caches.
   */
  async copyTo(
    target: string,
    { room, signal }: { room: Room; signal: AbortSignal },
    wanted: "all" | "caches" = "all",
  ): Promise<void> {
    const size = await this.size();
    const spare = this.#spares.shift();
    if (this.#isSlowToCopy) await this.keepSpares(1, room);
    await rename((await spare) ?? (await room.take(size, signal, () => this.#copy())), target);
    const { caches, installed } = layersOf(this.folder);
    const layers = { none: undefined, placed: [], layered: wanted === "all" ? [caches, installed] : [caches] }[
      this.record.sharing
    ];
    place(target, layers);
    await this.#relocate(target);
  }

  /** Begins copies that nobody needs yet, until there are `count`, as long as the disk has plenty of room. */
  async keepSpares(count: number, room: Room): Promise<void> {
    const size = await this.size();
    const noWaiting = AbortSignal.abort();
    while (!this.#isRemoved && this.#spares.length < Math.min(count, MOST_SPARES) && room.hasPlentyFor(size))
      this.#spares.push(orNothing(room.take(size, noWaiting, () => this.#copy())));
  }

  /** The one spare of a template that is slow to copy was no guess. */
  async dropSpares(which: "guessed" | "all"): Promise<void> {
    const spares = await Promise.all(this.#spares.splice(which === "guessed" && this.#isSlowToCopy ? 1 : 0));
    if (spares.length > 0) await removeTrees(...spares.flatMap((spare) => spare ?? []));
  }

  /** Gives a new template this one's package caches. */
  async lendHome(target: string): Promise<void> {
    await copyInto(target, [
      join(this.record.sharing === "layered" ? layersOf(this.folder).caches : this.folder, "home"),
    ]);
    await this.#relocate(target);
  }

  async save(): Promise<void> {
    await mkdir(recordsOf(this.folder), { recursive: true });
    const draft = join(recordsOf(this.folder), `${newId("tmp")}.json`);
    await writeFile(draft, JSON.stringify(this.record));
    await rename(draft, recordFileOf(this.folder));
  }

  async remove(): Promise<void> {
    this.#isRemoved = true;
    await removeTrees(recordFileOf(this.folder));
    await this.dropSpares("all");
    await removeTrees(this.folder, recordsOf(this.folder));
  }

  #copiedParts(): string[] {
    return (this.record.sharing === "layered" ? ["files"] : ["files", "home"]).map((part) => join(this.folder, part));
  }

  async #copy(): Promise<string> {
    const spare = join(dirname(this.folder), newId("spr"));
    const startedAt = performance.now();
    await copyInto(spare, this.#copiedParts()).catch(async (error: unknown) => {
      await removeTrees(spare);
      throw error;
    });
    this.#isSlowToCopy = performance.now() - startedAt > SLOW_COPY_MS;
    return spare;
  }

  #relocate(target: string): Promise<void> {
    return replaceIn(target, this.record.selfReferences, [[basename(this.folder), basename(target)]]);
  }
}
