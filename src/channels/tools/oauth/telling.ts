import { OWNER } from "../../../core/authority.ts";
import { postNotice, wasToldLately } from "../../../notices/notices.ts";
import { findPerson } from "../../../notices/whereabouts.ts";
import type { Store } from "../../../store/store.ts";
import type { SignInNeeded } from "./tool-login.ts";

const YEAR_MS = 365 * 24 * 3600_000;

/** Once, however much work runs into it, and on whichever node. */
export function tellOwnerToSignIn(store: Pick<Store, "transact">, { topic, message }: SignInNeeded): Promise<void> {
  return store.transact("work", async (tx) => {
    if (await wasToldLately(tx, topic, YEAR_MS)) return;
    await postNotice(tx, { kind: "blocked", to: await findPerson(tx, OWNER), topic, lead: message });
  });
}
