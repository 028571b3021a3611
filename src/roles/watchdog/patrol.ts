// One round of the infrastructure, by rules alone.

import { listHosts } from "../../cluster/roster.ts";
import type { Config } from "../../core/config-file.ts";
import type { Models } from "../../model/models.ts";
import type { Budget } from "../../model/spending.ts";
import { liftRaisedCaps } from "../../permissions/caps.ts";
import type { Store } from "../../store/store.ts";
import { currentIncidents, treat } from "./incidents.ts";
import { examineMachinery, repeatedErrors } from "./machinery.ts";
import { examineStalls } from "./stalls.ts";
import { keyOf } from "./symptom.ts";
import type { Vitals } from "./vitals.ts";

export interface PatrolParts {
  store: Store;
  models: Models;
  config: Config;
  budget: Budget;
  vitals: Vitals;
}

export class Patrol {
  readonly #parts: PatrolParts;
  #marks = new Map<string, string | undefined>();

  constructor(parts: PatrolParts) {
    this.#parts = parts;
  }

  async round(): Promise<void> {
    const { store, models, config, budget, vitals } = this.#parts;
    const everyMs = config.watchdog.everySeconds * 1000;
    await store.transact("work", async (tx) => {
      const now = new Date();
      const hosts = await vitals.all(tx);
      const readings = hosts.map((host) => host.readings);
      const incidents = await currentIncidents(tx, now);
      const known = new Set(incidents.filter(({ clearedAt }) => !clearedAt).map(({ subject }) => subject));
      await liftRaisedCaps(tx, budget);
      const seen = [
        ...(await examineMachinery(tx, hosts, config, now)),
        ...(await examineStalls(tx, {
          present: (await listHosts(tx)).filter(({ state }) => state === "present").map(({ name }) => name),
          missing: readings.flatMap(({ missing = [] }) => missing),
          errors: readings.flatMap(({ errors }) => errors?.list ?? []),
          hasModel: models.nameFor("router") !== undefined,
        })),
        ...readings.flatMap(({ errors }) => (errors ? repeatedErrors(errors.list, errors.since, known) : [])),
      ];
      // Several nodes may have seen the same.
      const distinct = [...new Map(seen.map((each) => [keyOf(each), each])).values()];
      const lasting = distinct.filter((each) => each.mark === undefined || each.mark === this.#marks.get(keyOf(each)));
      await treat(tx, lasting, incidents, everyMs, now);
      this.#marks = new Map(seen.map((each) => [keyOf(each), each.mark]));
    });
  }
}
