import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import type { Arrival, Inbox } from "../../core/channel.ts";
import { clip, parseOrNothing } from "../../core/text.ts";
import { arrival, digest, sceneOf } from "./arrivals.ts";
import type { Dialect, Reading } from "./dialect.ts";
import type { Self } from "./identity.ts";
import { NumberedRepository, roomOfWebhook } from "./renames.ts";
import { NOBODY, User } from "./shapes.ts";

const KEPT_OF_ODD_PAYLOAD = 4000;

// Never fails, so that even the oddest payload is stored with as much of an address as it has.
const Envelope = z
  .object({
    action: z.string().catch(""),
    repository: NumberedRepository.optional().catch(undefined),
    sender: User.catch(NOBODY),
  })
  .catch({ action: "", repository: undefined, sender: NOBODY });

export interface Receiver {
  self: Self;
  inbox: Inbox;
  catchUp(room: string): Promise<boolean>;
}

/** Gitea sends GitHub's headers as well as its own. Of a form it signs only the JSON, which is all that is read. */
export function isSigned(secret: string, headers: Headers, body: Uint8Array): boolean {
  const given = Buffer.from(headers.get("x-hub-signature-256") ?? "");
  const signs = (content: Uint8Array | string): boolean => {
    const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(content).digest("hex")}`);
    return given.length === expected.length && timingSafeEqual(given, expected);
  };
  return signs(body) || (headers.has("x-gitea-event") && signs(jsonIn(new TextDecoder().decode(body))));
}

export async function readWebhook(
  dialect: Dialect,
  { self, inbox, catchUp }: Receiver,
  headers: Headers,
  body: Uint8Array,
): Promise<Arrival[]> {
  const event = clip(headers.get("x-github-event") ?? "unnamed", 60);
  const json = jsonIn(new TextDecoder().decode(body));
  const payload = parseOrNothing(json);
  const { action, repository, sender } = Envelope.parse(payload);
  const scene = sceneOf(dialect.name, repository ? await roomOfWebhook(inbox, repository) : "", repository, self);
  const noise = (reason: string, text = ""): Arrival[] => [
    { ...arrival(scene, `${event}:${digest(body)}`, { kind: "noise", reason }, sender), text },
  ];
  const odd = (fault: string): Arrival[] =>
    noise(`the ${event} payload has an unknown shape: ${fault}`, clip(json, KEPT_OF_ODD_PAYLOAD));

  // A reader may be for one action alone, as `pull_request.dequeued` is.
  const name = [`${event}.${action}`, event].find((each) => Object.hasOwn(dialect.events, each));
  const read = name && dialect.events[name];
  if (payload === undefined) return odd("it is not JSON");
  if (!read) return noise(`Drover has no use for ${event} events`);
  let reading: Reading;
  try {
    reading = await read({ scene, action, sender, payload, memory: inbox, catchUp: () => catchUp(scene.room) });
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    return odd(`${error.issues[0]?.path.join(".") || "its content"} is missing or wrong`);
  }
  if (typeof reading === "string") return noise(reading);
  return repository ? reading : odd("it names no repository");
}

/** A form holds the JSON in its one field. */
function jsonIn(body: string): string {
  return body.startsWith("payload=") ? (new URLSearchParams(body).get("payload") ?? "") : body;
}
