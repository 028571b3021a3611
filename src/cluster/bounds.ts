import type { Capacity } from "../work/capacity.ts";

/** The limits that a host's comings and findings are held against. */
export interface Bounds {
  /** Those of Drover's API and database. */
  ownPorts: number[];
  capacity: Capacity;
}
