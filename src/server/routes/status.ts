import { streamSSE } from "hono/streaming";
import { channelsIn, problemsIn, viewHosts } from "../../cluster/views.ts";
import { mayRead } from "../../core/authority.ts";
import { shownSignals } from "../../features/api.ts";
import { countWaiting } from "../../intake/triage-queue.ts";
import { stoppedWithEverything } from "../../requests/controls.ts";
import type { Signal } from "../../store/signals.ts";
import { overviewFor } from "../../views/overview.ts";
import { spendingReport } from "../../views/spending.ts";
import { listRepos } from "../../work/repos.ts";
import { routerItems } from "../../work/router-mail.ts";
import type { Handlers, ServerParts } from "./handlers.ts";
import { servedRoutes } from "./handlers.ts";
import { describeApi } from "./openapi.ts";

const KEEP_ALIVE_MS = 25_000;
/** However busy the Workers are, a client is asked to look again only this often. */
const QUIET_MS = 150;

const SHOWN: Signal[] = [
  "work",
  "decisions",
  "notices",
  "spending",
  "messages",
  "repos",
  "hosts",
  "channels",
  "memories",
  "watchdog",
];

export const statusRoutes = ({ store, budget, config, auth, models, vitals }: ServerParts) =>
  ({
    "GET /status": ({ caller, reader, transact }) =>
      transact(async (tx) => {
        const accounts = await vitals.all(tx);
        return {
          ...(await overviewFor(tx, caller, reader, budget)),
          person: { id: caller.id, isOwner: caller.trust === "owner" },
          model: models.nameFor("router"),
          repos: (await listRepos(tx)).map(({ name }) => name),
          unhandled: (await routerItems(tx, "waiting", "taken")).filter(
            (item) => caller.trust === "owner" || mayRead(reader, item.audience),
          ).length,
          untriaged: await countWaiting(tx),
          channels: channelsIn(accounts),
          resumable: caller.trust === "owner" ? (await stoppedWithEverything(tx)).length : 0,
          keptRequests: caller.trust === "owner" ? (await routerItems(tx, "kept")).length : 0,
          hosts: await viewHosts(tx),
          problems: problemsIn(accounts),
        };
      }),

    "GET /spending": ({ query, reader, transact }) =>
      transact((tx) => spendingReport(tx, reader, budget, config.people, query.days)),

    // It carries no data, so a client that reconnects catches up exactly as it keeps up: by asking.
    "GET /changes": async ({ context }) => {
      // Tells nginx not to hold events back.
      context.header("x-accel-buffering", "no");
      return streamSSE(context, async (stream) => {
        let changed = Promise.withResolvers<void>();
        const notify = (): void => changed.resolve();
        const keepAlive = setInterval(notify, KEEP_ALIVE_MS);
        const stopListening = store.on([...SHOWN, ...shownSignals.in(store)], notify);
        stream.onAbort(notify);
        while (!stream.aborted) {
          changed = Promise.withResolvers<void>();
          await stream.writeSSE({ data: "changed" });
          await Promise.all([changed.promise, stream.sleep(QUIET_MS)]);
        }
        clearInterval(keepAlive);
        stopListening();
      });
    },

    "GET /openapi.json": async () => describeApi(servedRoutes(store), auth.cookie),
  }) satisfies Partial<Handlers>;
