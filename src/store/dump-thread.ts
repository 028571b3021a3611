// A running server's backup is read and written here, since opening a copy, or one large row, would hold up its thread.

import { answerWith } from "../core/threads.ts";
import type { HomeFiles } from "./backup-file.ts";
import { dump } from "./dump.ts";
import { type Place, readAsItIs } from "./store.ts";

await answerWith(({ place, file, own }: { place: Place; file: string; own: HomeFiles }) =>
  readAsItIs(place, (query) => dump(query, file, own)),
);
