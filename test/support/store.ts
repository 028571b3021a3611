import { cpSync } from "node:fs";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { BUILT_IN } from "../../src/built-in.ts";
import { openStore } from "../../src/store/store.ts";
import { createDatabase } from "./postgres.ts";
import { temporaryFolder } from "./temporary.ts";

/** An empty store in this process, for what the owner's API cannot bring about. */
export async function emptyStore() {
  const { template, server, migrated } = inject("backend");
  const folder = join(temporaryFolder(), "database");
  if (template) cpSync(template, folder, { recursive: true });
  const store = await openStore(template ? { folder } : { url: await createDatabase(server, migrated) });
  store.registry.register(BUILT_IN);
  onTestFinished(() => store.close());
  return store;
}
