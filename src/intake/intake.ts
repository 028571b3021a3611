// What each step of intake is given.

import type { Arrival } from "../core/channel.ts";
import type { Tx } from "../store/store.ts";
import type { Surroundings } from "./common/surroundings.ts";
import type { Identity } from "./people.ts";
import type { RoomLog } from "./room-log.ts";

/** With its files fetched. */
export type Landed = Arrival & { contents?: { name: string; content: Uint8Array }[] };

/** One arrival on its way in. */
export interface Intake {
  tx: Tx;
  log: RoomLog;
  arrival: Landed;
  identities: Identity[];
  /** How many messages its sender has written there in that minute. */
  rate: number;
  surroundings: Surroundings;
}
