// A daemon, from the node that it is connected to.

import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { LentRepo } from "../core/hosts.ts";
import type { Author } from "../core/repos.ts";
import type { Host, News } from "./host.ts";
import { openLink } from "./link.ts";
import { fromDevice } from "./news.ts";
import { toDevice } from "./to-host.ts";
import { Tunnels } from "./tunnels.ts";

export interface RemoteHost extends Host {
  repos: LentRepo[];
}

/** Resolves once it has said hello, or with nothing if it goes away first. */
export function greetDaemon(
  socket: WebSocket,
  wire: Duplex,
  welcome: { person: string; author: Author },
): Promise<RemoteHost | undefined> {
  const greeted = Promise.withResolvers<RemoteHost | undefined>();
  const early: News[] = [];
  let tell = (news: News): void => void early.push(news);
  const tunnels = new Tunnels((message) => link.send(message));
  let lastTunnel = 0;
  const link = openLink(socket, wire, { incoming: fromDevice, outgoing: toDevice }, (message) => {
    if (message.kind === "tunnelled") return tunnels.hear(message);
    if (message.kind !== "hello") return tell(message);
    greeted.resolve({
      life: message.life,
      repos: message.repos,
      listen(listener) {
        tell = listener;
        queueMicrotask(() => early.splice(0).forEach(listener));
        return message.jobs;
      },
      follow: (desired) => link.send({ kind: "follow", desired }),
      start: (request) => link.send({ kind: "start", request }),
      tunnel(job) {
        if (socket.readyState !== socket.OPEN) return undefined;
        link.send({ kind: "open-tunnel", tunnel: ++lastTunnel, job });
        return tunnels.open(lastTunnel);
      },
    });
  });
  socket.on("close", () => greeted.resolve(undefined)).on("close", () => tunnels.closeAll());
  link.send({ kind: "welcome", ...welcome });
  return greeted.promise;
}
