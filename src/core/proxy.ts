// The usual proxy variables, for all that this process sends over HTTP. No library that loads later can undo them.

import http, { type Agent } from "node:http";
import https from "node:https";
import type { Dispatcher } from "undici";
import { Refusal } from "./errors.ts";

const LOOPBACK = "localhost,127.0.0.1,::1,[::1]";

/** Where Node's `fetch` and every copy of undici look for their dispatcher: one slot for each version of its interface. */
const DISPATCHER_SLOTS = ["undici.globalDispatcher.1", "undici.globalDispatcher.2"];

let dispatcher: Dispatcher | undefined;

export async function useProxyOf(env: NodeJS.ProcessEnv): Promise<void> {
  const httpProxy = withScheme(env.http_proxy || env.HTTP_PROXY);
  const httpsProxy = withScheme(env.https_proxy || env.HTTPS_PROXY);
  if (dispatcher || (!httpProxy && !httpsProxy)) return;
  if (!http.setGlobalProxyFromEnv) {
    console.error(`drover: Node ${process.versions.node} cannot use a proxy, so none is used. Node 24.14 can.`);
    return;
  }
  const noProxy = [env.no_proxy || env.NO_PROXY, LOOPBACK].filter(Boolean).join();
  // Node's own copy of undici may fill only the older slot. A newer copy then finds its slot empty, and overwrites both.
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import("undici");
  try {
    http.setGlobalProxyFromEnv({ http_proxy: httpProxy, https_proxy: httpsProxy, no_proxy: noProxy });
    // A WebSocket needs a connection of its own, which HTTP/2 would not give it.
    dispatcher = new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, allowH2: false });
  } catch {
    throw new Refusal("invalid", "HTTPS_PROXY and HTTP_PROXY must look like http://proxy.example.com:3128.");
  }
  setGlobalDispatcher(dispatcher);
  for (const slot of DISPATCHER_SLOTS) lock(globalThis, Symbol.for(slot));
  for (const module of [http, https]) lock(module, "globalAgent");
}

/** For a library that would otherwise make its own connections with `node:http`. */
export function proxyAgentFor(url: string | URL): Agent | undefined {
  return dispatcher && (/^(http|ws)s:/.test(String(url)) ? https : http).globalAgent;
}

/** For a library that would otherwise make its own connections with undici. */
export function proxyDispatcher(): Dispatcher | undefined {
  return dispatcher;
}

function withScheme(proxy = ""): string {
  return proxy.trim().replace(/^(?!\w+:\/\/|$)/, "http://");
}

/** An attempt to replace it then throws, or has no effect. */
function lock(owner: object, key: PropertyKey): void {
  Object.defineProperty(owner, key, { value: Reflect.get(owner, key), writable: false, configurable: false });
}
