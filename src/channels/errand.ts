import type { z } from "zod";
import type { FindingShapes, JobSpec, Unfinished } from "../core/job-kinds.ts";
import type { Job } from "../core/jobs.ts";
import type { Surroundings } from "../intake/common/surroundings.ts";
import type { Store } from "../store/store.ts";
import type { ConnectedAccounts } from "./connected-accounts.ts";
import type { Channels } from "./registry.ts";
import type { Toolbox } from "./tools/toolbox.ts";

export interface ErrandParts {
  store: Store;
  channels: Channels;
  surroundings: Surroundings;
  toolbox: Toolbox;
  accounts(): Promise<ConnectedAccounts>;
}

export type ErrandContext = ErrandParts & { job: Job };

export function errand<Name extends string, Input extends z.ZodRawShape, Findings extends FindingShapes>(
  spec: JobSpec<Name, Input, Findings>,
): Unfinished<Name, Input, Findings, ErrandContext, unknown> {
  return { does: (perform) => ({ ...spec, perform }) };
}
