import type { Surroundings } from "../../intake/common/surroundings.ts";
import type { Store } from "../../store/store.ts";
import type { HeldAccount } from "./holdings.ts";

/** What mailboxes and calendars need from the rest of Drover. */
export interface AccountParts {
  store: Store;
  surroundings: Surroundings;
  accounts: HeldAccount[];
}
