// Where daemons connect. Each connection gets a `HostLink` on this node.

import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocket, WebSocketServer } from "ws";
import type { Bounds } from "../cluster/bounds.ts";
import { HostLink } from "../cluster/host-link.ts";
import { holderOfToken } from "../cluster/roster.ts";
import { OWNER, personWithId } from "../core/authority.ts";
import { DAY_MS } from "../core/durations.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { ForgeRef } from "../core/forge.ts";
import type { HostRow } from "../core/hosts.ts";
import { log } from "../core/log.ts";
import type { Author } from "../core/repos.ts";
import { clip } from "../core/text.ts";
import type { Host } from "../hosts/host.ts";
import { DAEMON_PATH, describeMismatch, FOR_GOOD, MAX_MESSAGE_BYTES } from "../hosts/link.ts";
import { PROTOCOL } from "../hosts/news.ts";
import { greetDaemon } from "../hosts/remote-host.ts";
import { postNotice, wasToldLately } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Store, Tx } from "../store/store.ts";
import { takeLent } from "../work/repos.ts";
import { STATUSES } from "./common/statuses.ts";

const REVOKED = "This token is wrong or has been revoked. Get another with `drover hosts --pair NAME`.";
const REPLACED = "Another daemon has connected with this token. Pair each device under a name of its own.";

export interface DaemonsParts {
  store: Store;
  bounds: Bounds;
  node: string;
  author: Author;
  isReady(): boolean;
  forgeAt(remote: string): ForgeRef | undefined;
}

export class Daemons {
  readonly #parts: DaemonsParts;
  readonly #sessions = new Map<WebSocket, Promise<void>>();
  readonly #hosts = new Map<string, Host>();
  readonly #stopping = new AbortController();
  #server: WebSocketServer | undefined;

  constructor(parts: DaemonsParts) {
    this.#parts = parts;
  }

  async upgrade(request: IncomingMessage, wire: Duplex, head: Buffer): Promise<void> {
    wire.on("error", () => wire.destroy());
    try {
      const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
      const device = await this.#identify(new URL(request.url ?? "/", "http://localhost"), token);
      this.#server ??= new (await import("ws")).WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
      this.#server.handleUpgrade(request, wire, head, (socket) => {
        const session = this.#serve(socket, wire, device, token).finally(() => this.#sessions.delete(socket));
        this.#sessions.set(socket, session);
      });
    } catch (error) {
      const { code, message } = error instanceof Refusal ? error : new Refusal("unavailable", "Try again shortly.");
      const head = `HTTP/1.1 ${STATUSES[code]} Refused\r\nconnection: close\r\ncontent-type: application/json`;
      wire.end(`${head}\r\n\r\n${JSON.stringify({ error: { code, message }, protocol: PROTOCOL })}`);
    }
  }

  hostNamed(name: string): Host | undefined {
    return this.#hosts.get(name);
  }

  /** They connect to another node. */
  async stop(): Promise<void> {
    for (const socket of this.#sessions.keys()) socket.terminate();
    setTimeout(() => this.#stopping.abort(), 1000).unref();
    await Promise.all(this.#sessions.values());
  }

  async #identify({ pathname, searchParams }: URL, token: string): Promise<HostRow> {
    if (pathname !== DAEMON_PATH) throw new Refusal("not_found", "Only daemons connect by WebSocket.");
    if (!this.#parts.isReady()) throw new Refusal("unavailable", "This node is not ready.");
    const device = await this.#parts.store.transact("dispatch", (tx) => holderOfToken(tx, token, "device"));
    if (!device) throw new Refusal("unauthorized", REVOKED);
    const name = searchParams.get("name") ?? "";
    if (name !== device.name)
      throw new Refusal(
        "forbidden",
        `This token is for ${device.name}, not ${clip(name, 70)}. Use --name ${device.name}.`,
      );
    const protocol = Number(searchParams.get("protocol"));
    if (protocol === PROTOCOL) return device;
    const mismatch = describeMismatch(name, protocol > PROTOCOL ? "server" : "daemon");
    await this.#parts.store.transact("dispatch", (tx) => tellPersonOf(tx, device, mismatch));
    throw new Refusal("conflict", mismatch);
  }

  async #serve(socket: WebSocket, wire: Duplex, { name, person, digest }: HostRow, token: string): Promise<void> {
    const { store, bounds, node, author, forgeAt } = this.#parts;
    const closed = new Promise((resolve) => socket.once("close", resolve));
    const host = await greetDaemon(socket, wire, { person: person ?? "", author });
    if (!host) return;
    const onArrive = async (tx: Tx): Promise<void> => {
      if (!(await holderOfToken(tx, token, "device"))) throw new Refusal("unauthorized", REVOKED);
      await takeLent(tx, name, host.repos, forgeAt);
    };
    const onDropped = (now: HostRow | undefined): void => {
      if (now?.digest !== digest) socket.close(FOR_GOOD, REVOKED);
      else if (now.life !== host.life) socket.close(FOR_GOOD, REPLACED);
      else socket.terminate();
    };
    try {
      const hostLink = await HostLink.attach({ store, bounds, node, name, host, onArrive, onDropped });
      this.#hosts.set(name, host);
      await closed;
      if (this.#hosts.get(name) === host) this.#hosts.delete(name);
      await hostLink.detach(this.#stopping.signal);
    } catch (error) {
      log.warn(`The daemon ${name} could not be taken on. ${messageOf(error)}`);
      socket.terminate();
    }
  }
}

/** A daemon often runs where nobody reads its output. */
async function tellPersonOf(tx: Tx, { person }: HostRow, lead: string): Promise<void> {
  if (await wasToldLately(tx, lead, DAY_MS)) return;
  await postNotice(tx, {
    kind: "blocked",
    to: await findPerson(tx, personWithId(person ?? OWNER.id)),
    topic: lead,
    lead,
  });
}
