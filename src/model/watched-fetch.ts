// The `fetch` that providers' clients are given. They drop pings and comments, so only here can those be seen.

import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import type { Dispatcher } from "undici";

type Watcher = (bytes: Uint8Array) => void;

/** A client parses all that it is given without a pause, so a flood would hold up everything else in the process. */
const BYTES_PER_TURN = 4096;

const watchers = new AsyncLocalStorage<Watcher>();

/** Where Node's own `fetch` looks for its dispatcher, which may be a proxy's. */
const SLOT = Symbol.for(`undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? "", 10) >= 8 ? 2 : 1}`);

/** Node gives up after five minutes of silence, whatever timeout the owner has set. This waits `ms`, or with 0 for ever. */
export function fetchWithPatience(ms: number, ...[input, init]: Parameters<typeof fetch>): Promise<Response> {
  const dispatcher: Pick<Dispatcher, "dispatch"> = {
    dispatch: (options, handler) =>
      (Reflect.get(globalThis, SLOT) as Dispatcher).dispatch(
        { ...options, headersTimeout: ms, bodyTimeout: ms },
        handler,
      ),
  };
  return fetch(input, { ...init, dispatcher } as RequestInit);
}

/** Tells `watcher` of all that `call` receives through `watchedFetch`. Headers count as no bytes. */
export function watching<Result>(watcher: Watcher, call: () => Result): Result {
  return watchers.run(watcher, call);
}

export const watchedFetch: typeof fetch = async (input, init) => {
  const watcher = watchers.getStore();
  if (!watcher) return fetch(input, init);
  // A watched call keeps its own time.
  const response = await fetchWithPatience(0, input, init);
  watcher(new Uint8Array());
  return response.body ? new Response(response.body.pipeThrough(tap(watcher)), response) : response;
};

function tap(watcher: Watcher): TransformStream<Uint8Array, Uint8Array> {
  let sinceTurn = 0;
  return new TransformStream({
    async transform(bytes, controller) {
      watcher(bytes);
      for (let start = 0; start < bytes.length; start += BYTES_PER_TURN) {
        const slice = bytes.subarray(start, start + BYTES_PER_TURN);
        controller.enqueue(slice);
        sinceTurn += slice.length;
        if (sinceTurn < BYTES_PER_TURN) continue;
        sinceTurn = 0;
        await setImmediate();
      }
    },
  });
}
