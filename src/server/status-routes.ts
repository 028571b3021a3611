import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { routerItems } from "../agent/mailbox.ts";
import type { ApiChannel } from "../channels/api/api-channel.ts";
import type { Status } from "../core/api.ts";
import { privateTo, readableBy } from "../core/authority.ts";
import type { Surroundings } from "../intake/obey.ts";
import type { Store } from "../store/store.ts";
import { overviewFor } from "../work/overview.ts";
import { listRepos } from "../work/repos.ts";
import type { Env } from "./requests.ts";

const KEEP_ALIVE_MS = 25_000;
/** However busy the Workers are, a client is asked to look again only this often. */
const QUIET_MS = 100;

export interface StatusParts {
  store: Store;
  surroundings: Surroundings;
  channel: ApiChannel;
  health(): Pick<Status, "model" | "problems">;
}

export function statusRoutes({ store, surroundings, channel, health }: StatusParts): Hono<Env> {
  return new Hono<Env>()
    .get("/status", async (context) => {
      const caller = context.get("caller");
      const audience = privateTo(caller);
      const status: Status = await store.transact("dispatch", async (tx) => {
        const unhandled = (await routerItems(tx, "waiting", "taken")).filter((item) =>
          readableBy(audience).includes(item.audience),
        );
        const overview = await overviewFor(tx, caller, audience, surroundings.budget);
        return {
          ...overview,
          ...health(),
          repos: (await listRepos(tx)).map(({ name }) => name),
          unhandled: unhandled.length,
        };
      });
      return context.json(status);
    })
    .get("/changes", (context) =>
      // It carries no data, so a client that reconnects catches up exactly as it keeps up: by asking.
      streamSSE(context, async (stream) => {
        let changed = Promise.withResolvers<void>();
        const notify = (): void => changed.resolve();
        const keepAlive = setInterval(notify, KEEP_ALIVE_MS);
        const stops = [store.on(["work", "decisions", "spending", "messages"], notify), channel.onNotice(notify)];
        stream.onAbort(notify);
        while (!stream.aborted) {
          changed = Promise.withResolvers<void>();
          await stream.writeSSE({ data: "changed" });
          await Promise.all([changed.promise, stream.sleep(QUIET_MS)]);
        }
        clearInterval(keepAlive);
        for (const stop of stops) stop();
      }),
    );
}
