// What only this process knows of itself, and how that reaches the other nodes.

import { existsSync } from "node:fs";
import { saveReadings } from "../../cluster/roster.ts";
import { type Account, currentReadings } from "../../cluster/views.ts";
import type { Readings } from "../../core/hosts.ts";
import { errorsSince } from "../../core/log.ts";
import { redact } from "../../core/secrets.ts";
import type { Runner } from "../../hosts/runner.ts";
import { HOW_TO_CONNECT } from "../../model/lineup.ts";
import type { Models } from "../../model/models.ts";
import type { Store, Tx } from "../../store/store.ts";
import { knownRepos } from "../../work/repos.ts";

/** Longer than the longest wait between two tries of anything. */
const ERRORS_MATTER_MS = 2 * 60_000;
const NO_MODEL = `No model is connected, so messages are kept until one is. ${HOW_TO_CONNECT}`;

export interface VitalsParts {
  store: Store;
  node: string;
  models: Models;
  runner: Runner;
  everyMs: number;
  /** Stands for the settings that it was started with. */
  settings: string;
  channels(): NonNullable<Readings["channels"]>;
  otherProblems(): string[];
}

export class Vitals {
  readonly #parts: VitalsParts;

  constructor(parts: VitalsParts) {
    this.#parts = parts;
  }

  own(): Readings {
    const { models, runner, everyMs, settings, channels, otherProblems } = this.#parts;
    const { problems, ...condition } = runner.condition();
    const outages = models.outages().map(({ model, reason }) => ({ model, reason: redact(reason) }));
    const now = Date.now();
    return {
      ...condition,
      problems: [
        ...(models.nameFor("router") ? [] : [NO_MODEL]),
        ...problems,
        ...outages.map(({ model, reason }) => `The model ${model} is failing (${reason}).`),
        ...otherProblems(),
      ],
      channels: channels(),
      outages,
      errors: { list: errorsSince(now - ERRORS_MATTER_MS - everyMs), since: now - everyMs },
      settings,
    };
  }

  /** Of every host that is there, this node first. */
  all(tx: Tx): Promise<Account[]> {
    return currentReadings(tx, this.#parts.node, this.own());
  }

  publish(): Promise<void> {
    const { store, node } = this.#parts;
    return store.transact("work", async (tx) => {
      const onDisk = [...(await knownRepos(tx)).values()].filter(
        ({ path, url, host }) => !url && !host && existsSync(path),
      );
      await saveReadings(tx, node, { ...this.own(), repos: onDisk.map(({ path }) => path) });
    });
  }
}
