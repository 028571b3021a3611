// What comes over the socket, as arrivals.
import { type Arrival, Undeliverable } from "../../core/channel.ts";
import { addressOf, CHANNEL } from "./links.ts";
import { editArrival, messageArrival, wordsOf } from "./messages.ts";
import { MessageEvent, Press, timeOf } from "./payloads.ts";
import type { Workspace } from "./workspace.ts";

export interface Envelope {
  envelope_id: string;
  type: string;
  body?: { type?: string; event_id?: string; event?: { type?: string } };
}

export async function arrivalOf(workspace: Workspace, envelope: Envelope): Promise<Arrival> {
  const { type, body } = envelope;
  const event = MessageEvent.safeParse(body);
  const press = Press.safeParse(body);
  try {
    if (event.success) return await eventArrival(workspace, event.data);
    if (press.success) return await pressArrival(workspace, press.data);
  } catch (error) {
    // Delivering it again would not help.
    if (error instanceof Undeliverable) return noise(envelope, "Drover has left the channel");
    throw error;
  }
  return noise(envelope, `a Slack payload that Drover does not read (${body?.event?.type ?? body?.type ?? type})`);
}

async function eventArrival(workspace: Workspace, { event, is_ext_shared_channel }: MessageEvent): Promise<Arrival> {
  const known = await workspace.room(event.channel);
  const room = is_ext_shared_channel && known.reach !== "direct" ? { id: known.id, reach: "public" as const } : known;
  const { message, previous_message: previous } = event;

  // A deleted message that has replies is not removed, but changed into a tombstone.
  const deleted = message?.subtype === "tombstone" ? message.ts : event.deleted_ts;
  if (deleted) {
    const { files: _, forwarded: __, ...arrival } = await messageArrival(workspace, room, previous ?? { ts: deleted });
    return { ...arrival, key: `${deleted}:deletion`, what: { kind: "deletion" }, text: "", at: timeOf(event.ts) };
  }
  if (event.subtype !== "message_changed" || !message) return messageArrival(workspace, room, event);
  const arrival = await messageArrival(workspace, room, message);
  const { sender } = arrival;
  // Slack does not mark a bot's change of its blocks as an edit, such as when an alert is resolved.
  const isUnmarked = sender.isBot && message.edited?.ts === previous?.edited?.ts;
  const editedAt = isUnmarked ? event.ts : message.edited?.ts;
  if (editedAt && (!previous || wordsOf(message, sender) !== wordsOf(previous, sender))) {
    return editArrival(workspace, room, message, editedAt);
  }
  return {
    ...arrival,
    key: `${message.ts}:change:${event.ts}`,
    what: { kind: "noise", reason: "the message changed, but not its words" },
    isAddressed: false,
  };
}

async function pressArrival(workspace: Workspace, { user, channel, message, actions }: Press): Promise<Arrival> {
  const [{ value, action_ts }] = actions;
  const room = await workspace.room(channel.id);
  return {
    key: `press:${user.id}:${action_ts}`,
    what: { kind: "press", value },
    address: addressOf(room.id, room.reach === "direct", message),
    reach: room.reach,
    roomName: room.name,
    sender: await workspace.user(user.id),
    text: "",
    isAddressed: true,
    replyTo: message.ts,
    at: timeOf(action_ts),
  };
}

function noise({ envelope_id, body }: Envelope, reason: string): Arrival {
  return {
    key: body?.event_id ?? envelope_id,
    what: { kind: "noise", reason },
    address: { channel: CHANNEL, room: "workspace" },
    reach: "room",
    sender: { id: "slack", name: "Slack", isBot: true },
    text: "",
  };
}
