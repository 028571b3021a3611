// Lets a person's browser through to a change's own server. Nothing of Drover's is served under a try's name.
// Each link has a name that was never used before, so no earlier page has left anything there, or can see the link.

import { hash, randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { ClientHttp2Session } from "node:http2";
import type { Duplex } from "node:stream";
import { findJob } from "../../agent/jobs.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { JobId } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import { paragraphs } from "../../core/text.ts";
import type { Served } from "../../features/api.ts";
import type { Host } from "../../hosts/host.ts";
import type { Store } from "../../store/store.ts";
import { STATUSES } from "../common/statuses.ts";
import { cookieFor, GUARDS, secretsIn } from "./headers.ts";
import { type Addresses, originFor, TRY_NAME } from "./origins.ts";
import { greet, type Route, relayRequest, relayWebSocket } from "./relay.ts";

const ENTRANCE = "/.drover/enter?code=";
const AGAIN = `Press "Try it" on the work's page in Drover.`;

export interface GateParts extends Addresses {
  store: Store;
  /** This node's own, or a device that is connected to it. */
  hostNamed(name: string): Host | undefined;
}

interface Pass extends Served {
  origin: URL;
  /** Digests. The link's code becomes the cookie, once. */
  code?: string;
  cookie?: string;
}

/** The page that says so reloads itself. */
class NotYet extends Refusal {}

export function isForTry({ headers }: IncomingMessage): boolean {
  return TRY_NAME.test(headers.host ?? "");
}

export class TryGate {
  readonly #parts: GateParts;
  readonly #passes = new Map<string, Pass>();
  readonly #sessions = new Map<JobId, Promise<ClientHttp2Session | undefined>>();

  constructor(parts: GateParts) {
    this.#parts = parts;
  }

  /** `reachedAt` is the console's origin in the person's browser. */
  linkTo(served: Served, reachedAt: URL): string {
    const [name, code] = [`try-${newSecret()}`, newSecret()];
    const origin = originFor(name, reachedAt, this.#parts);
    if (!this.#parts.hostNamed(served.host))
      throw new Refusal(
        "conflict",
        `That work is on ${served.host}, and this node has no connection to it. Open the console at that node's own address, or for a device, at the node that its daemon has connected to.`,
      );
    for (const [each, { until }] of this.#passes) if (until <= new Date()) this.#passes.delete(each);
    this.#passes.set(name, { ...served, origin, code: digestOf(code) });
    return `${origin.origin}${ENTRANCE}${code}`;
  }

  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const pass = this.#passFor(request);
      if (request.url?.startsWith(ENTRANCE)) return enter(request, response, pass);
      await relayRequest(request, response, await this.#routeFor(request, pass)).catch(async (error: unknown) => {
        await this.#requireOpen(pass);
        throw error;
      });
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      response.writeHead(statusOf(error), {
        ...GUARDS,
        // It may quote the server's output.
        "content-type": "text/plain; charset=utf-8",
        "x-content-type-options": "nosniff",
        ...(error instanceof NotYet && { refresh: "1" }),
      });
      response.end(messageOf(error));
    }
  }

  async upgrade(request: IncomingMessage, wire: Duplex, head: Buffer): Promise<void> {
    wire.on("error", () => wire.destroy());
    try {
      await relayWebSocket(request, wire, head, await this.#routeFor(request, this.#passFor(request)));
    } catch (error) {
      wire.end(`HTTP/1.1 ${statusOf(error)} Refused\r\nconnection: close\r\n\r\n`);
    }
  }

  #passFor({ headers: { host = "" } }: IncomingMessage): Pass {
    const pass = this.#passes.get(TRY_NAME.exec(host)?.[0] ?? "");
    if (pass && pass.until > new Date() && host.split(":")[0] === pass.origin.hostname) return pass;
    throw new Refusal("not_found", `This try is over, or was started on another node. ${AGAIN}`);
  }

  async #routeFor(request: IncomingMessage, pass: Pass): Promise<Route> {
    const { origin = pass.origin.origin, "service-worker": asWorker } = request.headers;
    if (!holdsCookie(request, pass))
      throw new Refusal("unauthorized", `This address is for one browser only. ${AGAIN}`);
    if (origin !== pass.origin.origin) throw new Refusal("forbidden", "That request came from another site.");
    if (asWorker) throw new Refusal("forbidden", "A try may have no service worker, which would outlive it.");
    const session = await this.#sessionFor(pass);
    if (!session) throw await this.#whyNotYet(pass);
    return { session, outer: origin, inner: `http://localhost:${pass.port}`, isTainted: pass.isTainted };
  }

  /** One for each job, until its tunnel closes. */
  #sessionFor({ job, host, until }: Served): Promise<ClientHttp2Session | undefined> | undefined {
    const tunnel = this.#sessions.has(job) ? undefined : this.#parts.hostNamed(host)?.tunnel(job);
    if (tunnel) {
      // Whatever its host does about that.
      const expiry = setTimeout(() => tunnel.destroy(), +until - Date.now()).unref();
      tunnel.once("close", () => {
        clearTimeout(expiry);
        this.#sessions.delete(job);
      });
      this.#sessions.set(job, greet(tunnel));
    }
    return this.#sessions.get(job);
  }

  async #whyNotYet(served: Served): Promise<NotYet> {
    const { host } = served;
    const { output } = await this.#requireOpen(served);
    const doing = this.#parts.hostNamed(host) ? "Starting the change's server…" : `Waiting for ${host} to connect…`;
    return new NotYet("unavailable", paragraphs(doing, output));
  }

  async #requireOpen({ job: id, host }: Served): Promise<Job> {
    const job = await this.#parts.store.transact("dispatch", (tx) => findJob(tx, id));
    if (job && job.state !== "ended" && job.host === host) return job;
    throw new Refusal("not_found", paragraphs(`This try has ended. ${AGAIN}`, job?.output));
  }
}

function enter(request: IncomingMessage, response: ServerResponse, pass: Pass): void {
  if (request.url && digestOf(request.url.slice(ENTRANCE.length)) === pass.code) {
    const secret = newSecret();
    Object.assign(pass, { code: undefined, cookie: digestOf(secret) });
    response.setHeader("set-cookie", cookieFor(pass.origin, secret, Math.ceil((+pass.until - Date.now()) / 1000)));
  } else if (!holdsCookie(request, pass)) throw new Refusal("unauthorized", `That link has been used. ${AGAIN}`);
  response.writeHead(303, { ...GUARDS, location: `${pass.origin.origin}${pass.path}` }).end();
}

function holdsCookie({ headers }: IncomingMessage, { cookie }: Pass): boolean {
  return secretsIn(headers).some((secret) => digestOf(secret) === cookie);
}

function statusOf(error: unknown): number {
  return error instanceof Refusal ? STATUSES[error.code] : 502;
}

function newSecret(): string {
  return randomBytes(16).toString("hex");
}

function digestOf(secret: string): string {
  return hash("sha256", secret);
}
