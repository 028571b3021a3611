// Keeps the latest templates of each repository, and builds each one once however many Workers wait for it.
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../core/durations.ts";
import { newId } from "../../core/ids.ts";
import { log } from "../../core/log.ts";
import { passedVariables } from "../sandbox/view.ts";
import { removeTrees } from "../system/folders.ts";
import { buildTemplate, chooseCommands, type Recipe } from "./build.ts";
import { SharedTasks } from "./shared-tasks.ts";
import { RECORD, Template, type TemplateRecord } from "./template.ts";

const KEPT_PER_REPO = 2;
const UNUSED_FOR_MS = 14 * DAY_MS;

export class Templates {
  readonly #folder: string;
  readonly #all = new Set<Template>();
  readonly #builds = new SharedTasks<Template>();

  /** Templates lie among the workspaces. What a killed process left half made there is removed. */
  constructor(workspaces: string) {
    this.#folder = workspaces;
    for (const name of readdirSync(workspaces).filter((each) => /^(tpl|spr|try)_/.test(each))) {
      const folder = join(workspaces, name);
      const record = join(folder, RECORD);
      if (existsSync(record)) this.#all.add(new Template(folder, JSON.parse(readFileSync(record, "utf8"))));
      else removeTrees(folder).catch((error: unknown) => log.error(`Removing ${folder}`, error));
    }
  }

  /** The template is not removed while `use` runs. */
  async with<Result>(
    recipe: Recipe,
    signal: AbortSignal,
    use: (template: Template) => Promise<Result>,
  ): Promise<Result> {
    const key = keyOf(recipe);
    const ready = [...this.#all].find(({ record }) => record.key === key && isUsable(record, recipe));
    const template =
      ready ??
      (await this.#builds.join(`${key} ${recipe.repo.setup} ${recipe.site.hosts}`, signal, (wanted) =>
        this.#build(key, recipe, wanted),
      ));
    template.users++;
    template.record.usedAt = Date.now();
    try {
      return await use(template);
    } finally {
      await template.save();
      template.users--;
      this.prune();
    }
  }

  prune(): void {
    for (const templates of Map.groupBy(this.#all, ({ record }) => record.repo).values()) {
      const newestFirst = templates.sort((a, b) => b.record.usedAt - a.record.usedAt);
      for (const [rank, template] of newestFirst.entries()) {
        const isWanted = rank < KEPT_PER_REPO && Date.now() - template.record.usedAt < UNUSED_FOR_MS;
        if (isWanted || template.users > 0) continue;
        this.#all.delete(template);
        template.remove().catch((error: unknown) => log.error(`Removing ${template.folder}`, error));
      }
    }
  }

  async #build(key: string, recipe: Recipe, signal: AbortSignal): Promise<Template> {
    const folder = join(this.#folder, newId("tpl"));
    // Caches that were filled with the user's logins are not for tainted work, and what that fills is for no other.
    const repo = `${recipe.repo.path} (${recipe.purpose})`;
    try {
      await this.#warmUp(folder, repo);
      const built = await buildTemplate(folder, recipe, signal);
      signal.throwIfAborted();
      // What a snapshot leaves in the caches warms up no other template.
      const template = new Template(folder, {
        ...built,
        repo: recipe.isSnapshot ? `${repo} (snapshot)` : repo,
        key,
        usedAt: Date.now(),
      });
      this.#all.add(template);
      return template;
    } catch (error) {
      await removeTrees(folder);
      throw error;
    }
  }

  async #warmUp(folder: string, repo: string): Promise<void> {
    const [latest] = [...this.#all]
      .filter(({ record }) => record.repo === repo)
      .sort((a, b) => b.record.usedAt - a.record.usedAt);
    if (!latest) return;
    latest.users++;
    await latest.lendHome(folder).finally(() => latest.users--);
  }
}

/** A setup that was found is saved as a setting afterwards, so it is compared as it was run and not as it was set. */
function isUsable({ commands, detected, setupFailure }: TemplateRecord, { repo }: Recipe): boolean {
  return setupFailure === undefined && commands.setup === chooseCommands(repo, detected).setup;
}

function keyOf({ repo, commit, author, files, purpose, site, source }: Recipe): string {
  const facts = [
    repo.path,
    source.folder,
    commit,
    author,
    purpose,
    site.needs.env,
    files.map(({ path, digest }) => [path, digest]),
    passedVariables().PATH,
  ];
  return hash("sha256", JSON.stringify(facts));
}
