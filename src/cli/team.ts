// The commands about people, rooms and verdicts.

import type { EventView, Status } from "../core/api/shapes.ts";
import { Refusal } from "../core/errors.ts";
import { clip, count, lines, oneLine, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { minuteOf, type Report, said } from "./common/report.ts";

export async function why(
  { api }: Client,
  words: string[],
  flags: { is?: string; only?: string; limit?: string },
): Promise<Report> {
  const about = words.join(" ") || undefined;
  if (flags.is) {
    if (!about?.startsWith("evt_"))
      throw new Refusal("invalid", "To overrule a verdict, name the event by its id: drover why evt_… --is request");
    return said(
      await api("POST /events/:id/verdict", { params: { id: about }, body: { verdict: flags.is as "request" } }),
    );
  }
  const query = { about, verdict: flags.only as EventView["verdict"] | undefined, limit: Number(flags.limit ?? 20) };
  const { items } = await api("GET /events", { query });
  const text =
    paragraphs(...items.map(describeVerdict)) ||
    `There is no such event that you may see${about ? ". Give its id, its link, or a few words from it" : ""}.`;
  return { data: { items }, text };
}

export async function link({ api }: Client, person: string | undefined): Promise<Report> {
  const { message } = await api("POST /pairing-codes", { body: { person } });
  const text = `Within an hour, send this to Drover from ${person ? `${person}'s` : "your"} account, as a direct message or, on a forge, as a comment:\n\n  ${message}`;
  return { data: { message }, text };
}

export async function people({ api }: Client, flags: { unlink?: string }): Promise<Report> {
  if (flags.unlink) {
    const [, channel, account] = /^(\w+):(.+)$/.exec(flags.unlink) ?? [];
    if (!channel || !account) throw new Refusal("invalid", "Name the account as the list does, such as slack:U0123.");
    await api("DELETE /accounts/:channel/:account", { params: { channel, account } });
  }
  const { items, former } = await api("GET /people");
  const text = lines(
    ...items.map(
      ({ name, isOwner, accounts }) =>
        `${name}${isOwner && name !== "owner" ? " (owner)" : ""}: ${accounts.map(({ channel, account }) => `${channel}:${account}`).join(", ") || "no account linked"}`,
    ),
    ...former.map((name) => `${name}: no longer a member. \`drover forget ${name}\` erases what they said`),
  );
  return { data: { items, former }, text };
}

export function describeChannels({ channels, untriaged }: Status): string {
  return lines(
    channels.length > 0 &&
      `Channels: ${channels.map(({ name, problem }) => `${name} (${problem ? "not working" : "ok"})`).join(", ")}`,
    untriaged > 0 && `Waiting for triage: ${count(untriaged, "message")}`,
  );
}

export function describeVerdict(event: EventView): string {
  const { id, at, place, sender, trust, isDrovers, text, verdict, reason, isShadow } = event;
  return lines(
    `${id}  ${minuteOf(at)}  ${place}  ${sender} (${isDrovers ? "Drover" : trust})`,
    text && `  ${clip(oneLine(text), 160)}`,
    `  ${verdict}${isShadow ? ", in shadow mode" : ""}: ${reason}`,
  );
}
