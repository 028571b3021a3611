// The parts of Slack's payloads that Drover reads.
import { z } from "zod";

const text = z.string().nullish();

const Attachment = z.object({
  is_share: z.boolean().optional(),
  is_msg_unfurl: z.boolean().optional(),
  author_name: text,
  pretext: text,
  title: text,
  title_link: text,
  text,
  fields: z
    .array(z.object({ title: text, value: z.union([text, z.number()]) }))
    .nullish()
    .catch(undefined),
  blocks: z.unknown().optional(),
  footer: text,
  /** Of the link that it is a preview of. */
  from_url: text,
  fallback: text,
});
export type Attachment = z.infer<typeof Attachment>;

export const File = z.object({
  id: z.string(),
  name: text,
  size: z.number().optional(),
  url_private: text,
  file_access: text,
});
export type File = z.infer<typeof File>;

export const Message = z.object({
  /** The time in seconds, which is also the message's id in its channel. */
  ts: z.string().regex(/^\d+\.\d+$/),
  subtype: text,
  thread_ts: text,
  latest_reply: text,
  user: text,
  username: text,
  bot_id: text,
  app_id: text,
  bot_profile: z.object({ name: text }).nullish(),
  text,
  edited: z.object({ ts: z.string(), user: text }).nullish(),
  blocks: z.unknown().optional(),
  attachments: z.array(Attachment).nullish(),
  files: z.array(File).nullish(),
  metadata: z.object({ event_payload: z.record(z.string(), z.unknown()).optional() }).nullish(),
});
export type Message = z.infer<typeof Message>;

export const MessageEvent = z.object({
  is_ext_shared_channel: z.boolean().optional(),
  event: Message.extend({
    type: z.enum(["message", "app_mention"]),
    channel: z.string(),
    message: Message.optional(),
    previous_message: Message.optional().catch(undefined),
    deleted_ts: text,
  }),
});
export type MessageEvent = z.infer<typeof MessageEvent>;

export const Press = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: Message,
  actions: z.tuple([z.object({ value: z.string(), action_ts: z.string() })]),
});
export type Press = z.infer<typeof Press>;

export function timeOf(ts: string): Date {
  return new Date(Number(ts) * 1000);
}
