import type { Config } from "../core/config-file.ts";
import { personIdsOf } from "../core/team-config.ts";

/** The settings that a host's findings are held against. */
export interface Bounds {
  /** Those of Drover's API and database. */
  ownPorts: number[];
  atOnce: number;
  /** Of a fix that nobody has asked for. */
  mostLines: number;
  offersPerDay: number;
  /** The patterns of each repository's protected paths, by its name. */
  protectedIn: Map<string, string[]>;
  /** The ids of the owner and the members. */
  people: string[];
}

/** For the results of errands and of lost jobs, which hold no such finding. */
export const NO_BOUNDS: Bounds = {
  ownPorts: [],
  atOnce: 0,
  mostLines: 0,
  offersPerDay: 0,
  protectedIn: new Map(),
  people: [],
};

export function boundsOf({ speculation, learning, repos, people, workers }: Config, ownPorts: number[]): Bounds {
  return {
    ownPorts,
    atOnce: workers.atOnce,
    mostLines: speculation.mostLines,
    offersPerDay: learning.offersPerDay,
    protectedIn: new Map(Object.entries(repos).map(([name, repo]) => [name, repo.protected])),
    people: personIdsOf(people),
  };
}
