// The `fetch` that providers' clients are given. They drop pings and comments, so only here can those be seen.

import { AsyncLocalStorage } from "node:async_hooks";
import type { Dispatcher } from "undici";

type Watcher = (bytes: Uint8Array) => void;

const watchers = new AsyncLocalStorage<Watcher>();

/** Where Node's own `fetch` looks for its dispatcher, which may be a proxy's. */
const SLOT = Symbol.for(`undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? "", 10) >= 8 ? 2 : 1}`);

/** Node gives up after five minutes of silence, whatever timeout the owner has set. A watched call keeps its own time. */
const PATIENT: Pick<Dispatcher, "dispatch"> = {
  dispatch: (options, handler) =>
    (Reflect.get(globalThis, SLOT) as Dispatcher).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
};

/** Tells `watcher` of all that `call` receives through `watchedFetch`. Headers count as no bytes. */
export function watching<Result>(watcher: Watcher, call: () => Result): Result {
  return watchers.run(watcher, call);
}

export const watchedFetch: typeof fetch = async (input, init) => {
  const watcher = watchers.getStore();
  if (!watcher) return fetch(input, init);
  const response = await fetch(input, { ...init, dispatcher: PATIENT } as RequestInit);
  watcher(new Uint8Array());
  if (!response.body) return response;
  const tap = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller) {
      watcher(bytes);
      controller.enqueue(bytes);
    },
  });
  return new Response(response.body.pipeThrough(tap), response);
};
