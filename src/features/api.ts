// What features add to the HTTP API. The routes themselves are declared in core/api/, for the console and the CLI.

import type { AnswerOf, FeatureRoute, ParamsOf, PartOf, Route } from "../core/api/routes.ts";
import type { Person, Reader } from "../core/authority.ts";
import type { JobId } from "../core/ids.ts";
import { slot } from "../core/slots.ts";
import type { Signal } from "../store/signals.ts";
import type { Tx } from "../store/store.ts";

/** The server that a job runs. It is hostile code. */
export interface Served {
  job: JobId;
  host: string;
  /** As the server knows itself, and where a visit starts. */
  port: number;
  path: string;
  until: Date;
  /** Its pages may then load nothing from elsewhere. */
  isTainted: boolean;
}

/** A request that has been signed in and validated. */
export interface ApiCall<Name extends Route> {
  params: ParamsOf<Name>;
  query: PartOf<Name, "query", "output">;
  body: PartOf<Name, "body", "output">;
  caller: Person;
  /** What the caller may read. */
  reader: Reader;
  /** A change is a person waiting, so it goes ahead of a look. */
  transact<Result>(act: (tx: Tx) => Promise<Result>): Promise<Result>;
  /** Lets the caller's browser in once, on an origin of its own. Refuses where that cannot be safe, or cannot work. */
  linkTo(served: Served): string;
}

export type FeatureHandlers = { [Name in FeatureRoute]?: (call: ApiCall<Name>) => Promise<AnswerOf<Name>> };

export const routeHandlers = slot<FeatureHandlers>();

/** After these, the stream of changes tells its clients to look again. */
export const shownSignals = slot<Signal>();
