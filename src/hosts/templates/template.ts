// A finished template. Workers get copies and nothing ever flows back, so none can spoil it for another.
import { mkdir, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { newId } from "../../core/ids.ts";
import { copyInto, removeTrees, replaceIn } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { Built } from "./build.ts";

const PARTS = ["files", "home"];

export const RECORD = "template.json";

export interface TemplateRecord extends Built {
  repo: string;
  /** Stands for everything in its recipe. */
  key: string;
  usedAt: number;
}

export class Template {
  readonly folder: string;
  readonly record: TemplateRecord;
  /** How many are copying it or running a check against it. */
  users = 0;
  #spare: Promise<string | undefined> | undefined;

  constructor(folder: string, record: TemplateRecord) {
    this.folder = folder;
    this.record = record;
  }

  /** `target` must be a sibling whose name is as long as the template's, so that paths can be rewritten in any file. */
  async copyTo(target: string): Promise<void> {
    const pending = this.#spare;
    // The next copy is made ahead of need, so that the next Worker starts at once.
    this.#spare = orNothing(this.#copy());
    const spare = (await pending) ?? (await this.#copy());
    await mkdir(join(target, "tmp"), { recursive: true });
    for (const part of PARTS) await rename(join(spare, part), join(target, part));
    await removeTrees(spare);
    await this.#relocate(target);
  }

  /** Gives a new template this one's package caches. */
  async lendHome(target: string): Promise<void> {
    await copyInto(target, [join(this.folder, "home")]);
    await this.#relocate(target);
  }

  async save(): Promise<void> {
    const draft = join(this.folder, `${newId("tmp")}.json`);
    await writeFile(draft, JSON.stringify(this.record));
    await rename(draft, join(this.folder, RECORD));
  }

  async remove(): Promise<void> {
    await removeTrees(join(this.folder, RECORD));
    await removeTrees(this.folder, (await this.#spare) ?? this.folder);
  }

  async #copy(): Promise<string> {
    const spare = join(dirname(this.folder), newId("spr"));
    await copyInto(
      spare,
      PARTS.map((part) => join(this.folder, part)),
    ).catch(async (error: unknown) => {
      await removeTrees(spare);
      throw error;
    });
    return spare;
  }

  #relocate(target: string): Promise<void> {
    return replaceIn(target, this.record.selfReferences, [[basename(this.folder), basename(target)]]);
  }
}
