// What comes of one message, asked for again and again. It outlasts the server's restarts.

import { setTimeout as sleep } from "node:timers/promises";
import type { NoticeView, Progress } from "../../core/api/shapes.ts";
import { Refusal } from "../../core/errors.ts";
import type { EventId, NoticeId } from "../../core/ids.ts";
import type { Client } from "./client.ts";

const POLL_MS = 200;
const RECONNECT_MS = 1000;

interface News {
  progress: Progress;
  /** All that are new since the last look, whatever they are about. */
  notices: NoticeView[];
}

export async function* newsOf(
  client: Client,
  event: EventId,
  since: NoticeId | undefined,
): AsyncGenerator<News, never> {
  let cursor = since;
  for (;;) {
    const news = await lookUp(client, event, cursor);
    cursor = news?.notices.at(-1)?.id ?? cursor;
    if (news) yield news;
    await sleep(news ? POLL_MS : RECONNECT_MS);
  }
}

/** Undefined while the server is away. */
async function lookUp(client: Client, event: EventId, cursor: NoticeId | undefined): Promise<News | undefined> {
  try {
    // In this order, so that whatever the progress shows has had its notice.
    return {
      progress: await client.api("GET /messages/:id", { params: { id: event } }),
      notices: await client.noticesAfter(cursor),
    };
  } catch (error) {
    if (error instanceof Refusal && error.code !== "unavailable") throw error;
    return undefined;
  }
}
