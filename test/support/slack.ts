// A Slack workspace on loopback: `emulate` for the Web API, behind a front that adds Socket Mode and what else it lacks.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { WebClient } from "@slack/web-api";
import { createEmulator } from "emulate";
import { WebSocketServer } from "ws";
import { parse } from "yaml";
import { startLoopback } from "./loopback.ts";
import { until } from "./until.ts";

const BOT_TOKEN = "xoxb-token-of-drover";
const APP_TOKEN = "xapp-token-of-drover";
const BOT_ID = "B0DROVER";
// Slack waits three seconds, and then minutes.
const REDELIVER_AFTER_MS = 1000;
const WHEN_ARCHIVED = {
  "chat.postMessage": "is_archived",
  "reactions.add": "is_archived",
  "chat.update": "is_inactive",
};

const guide = readFileSync(new URL("../../docs/guides/channels/slack.md", import.meta.url), "utf8");
const manifest = parse(guide.split(/```(?:yaml)?/)[1]);
const SCOPE_OF_EVENT = {
  app_mention: "app_mentions:read",
  "message.channels": "channels:history",
  "message.groups": "groups:history",
  "message.im": "im:history",
};

interface Options {
  users?: string[];
  /** Everybody is in each of them, and so is Drover. */
  channels?: Record<string, "public" | "private" | "shared">;
  /** The address that clients are told for Socket Mode, given the real one. */
  socketUrl?(real: string): string;
  /** Scopes of the manifest that the app has not been given. */
  without?: string[];
}

interface Saying {
  by?: string;
  /** A channel's name. With no `in` and no `thread` it is a direct message. */
  in?: string;
  /** What `say` returned, or one of Drover's posts. */
  thread?: { post?: string; id?: string; address: { room: string; thread?: string } };
  mention?: boolean;
  /** The mention invited Drover, which was not in the channel when it was said. */
  invites?: boolean;
  file?: { name: string; content: string };
  /** More fields of the message, such as `bot_id` or `attachments`. */
  extra?: object;
}

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shown = (mrkdwn) =>
  mrkdwn
    .replace(/<(http[^|>]*)\|([^>]*)>/g, (_, url, label) => (url === label ? url : `[${label}](${url})`))
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
const refusal = (error) => Response.json({ ok: false, error });

/** Tags always ping. Plain names do with `link_names` or `parse: full`, and in a block that is not `verbatim`. */
function pingsOf({ text, blocks = [], link_names, parse }) {
  const texts = [{ text, verbatim: !link_names && parse !== "full" }, ...blocks.flatMap((block) => block.text ?? [])];
  return texts.flatMap(({ text, verbatim }) => text.match(verbatim ? /<[@!][^>]*>/g : /<[@!][^>]*>|@\w+/g) ?? []);
}

export async function startSlack({
  users: names = ["owner", "member", "stranger"],
  channels: kinds = { team: "public", bugs: "public", leads: "private", partners: "shared" },
  socketUrl = (real) => real,
  without = [],
}: Options = {}) {
  const scopes = manifest.oauth_config.scopes.bot.filter((scope) => !without.includes(scope));
  const front = await startLoopback(answer);
  const emulator = await createEmulator({
    service: "slack",
    port: 0,
    seed: {
      slack: {
        strict_scopes: true,
        users: [...names, "drover"].map((name) => ({ name })),
        channels: Object.entries(kinds).map(([name, kind]) => ({ name, is_private: kind === "private" })),
        tokens: [
          { token: BOT_TOKEN, user: "drover", bot_id: BOT_ID, scopes },
          ...names.map((name) => ({ token: `xoxp-${name}`, user: name })),
        ],
      },
    },
  });
  const clientOf = (token) =>
    new WebClient(token, { slackApiUrl: `${emulator.url}/api/`, retryConfig: { retries: 0 }, logLevel: "error" });
  const as = (name = names[0]) => clientOf(`xoxp-${name}`);
  const bot = clientOf(BOT_TOKEN);
  const idsOf = (all) => Object.fromEntries(all.map(({ name, id }) => [name, id]));
  const users = idsOf((await as().users.list({})).members);
  const channels = idsOf((await as().conversations.list({ types: "public_channel,private_channel" })).channels);
  const kindOf = (id) => kinds[Object.keys(kinds).find((name) => channels[name] === id)];
  const isShared = (id) => kindOf(id) === "shared";

  const sockets = new WebSocketServer({ server: front.server });
  const extras = new Map();
  const envelopes = [];
  const acknowledged = new Set();
  const posts = [];
  const reactions = [];
  const archived = new Set();
  const revoked = new Set();
  const faults = [];
  const calls = [];

  sockets.on("connection", (socket) => {
    socket.on("message", (data) => acknowledged.add(JSON.parse(data).envelope_id));
    socket.send(JSON.stringify({ type: "hello", num_connections: sockets.clients.size }));
  });

  /** What comes while nobody is connected is dropped, as it is after a long absence. */
  function deliver(envelope, attempt = 0) {
    const socket = [...sockets.clients].at(-1);
    if (!socket) return;
    socket.send(JSON.stringify({ ...envelope, retry_attempt: attempt }));
    if (envelope.type !== "events_api" || attempt === 3) return;
    const again = () => acknowledged.has(envelope.envelope_id) || deliver(envelope, attempt + 1);
    setTimeout(again, REDELIVER_AFTER_MS).unref();
  }

  function push(type, payload) {
    const envelope = { envelope_id: randomUUID(), type, payload };
    envelopes.push(envelope);
    deliver(envelope);
  }

  function isSubscribed({ type, channel = "" }) {
    const kind = channel.startsWith("D") ? "im" : kindOf(channel) === "private" ? "groups" : "channels";
    const name = type === "message" ? `message.${kind}` : type;
    return manifest.settings.event_subscriptions.bot_events.includes(name) && scopes.includes(SCOPE_OF_EVENT[name]);
  }

  /** In Slack Connect an event names a file, and no more. */
  function emit(whole) {
    if (!isSubscribed(whole)) return;
    const is_ext_shared_channel = isShared(whole.channel);
    const files = whole.files?.map(({ id }) => ({ id, mode: "file_access", file_access: "check_file_info" }));
    const event = is_ext_shared_channel ? { ...whole, files } : whole;
    push("events_api", { type: "event_callback", event_id: `Ev${randomUUID()}`, is_ext_shared_channel, event });
  }

  /** The emulator knows nothing of bots, and its files are to be fetched through the front. */
  function dressed(message) {
    const whole = { ...message, ...(message.user === users.drover && { bot_id: BOT_ID }), ...extras.get(message.ts) };
    return JSON.parse(JSON.stringify(whole).replaceAll(`${emulator.url}/files-pri`, `${front.origin}/files-pri`));
  }

  const replies = async (channel, ts) => (await bot.conversations.replies({ channel, ts })).messages.map(dressed);
  const read = async (channel, ts) => (await replies(channel, ts))[0];
  const addressOf = (room, thread) => ({ channel: "slack", room, ...(thread && { thread }) });
  const sharedAs = ({ shares }) => Object.values({ ...shares.public, ...shares.private })[0][0].ts;
  const dropConnections = () => {
    for (const socket of sockets.clients) socket.terminate();
  };

  async function postOf(channel, message) {
    const [file] = message.files ?? [];
    const download = () => fetch(file.url_private, { headers: { authorization: `Bearer ${BOT_TOKEN}` } });
    return {
      id: message.ts,
      address: addressOf(channel, message.thread_ts),
      text: shown(message.text),
      length: message.text.length,
      pings: [...new Set(pingsOf(message))],
      unfolds: /https?:/.test(message.text) && (message.unfurl_links !== false || message.unfurl_media !== false),
      buttons: buttonsOf(message).map(({ text }) => text.text),
      file: file && { name: file.name, content: await (await download()).text() },
    };
  }

  async function record(channel, ts) {
    const message = await read(channel, ts);
    posts.push({ ...(await postOf(channel, message)), edits: 0 });
    emit({ ...message, channel });
  }

  /** An update keeps what it does not name. One with blocks is not marked as edited. */
  async function recordUpdate({ channel, ts, blocks }, previous_message) {
    if (blocks) extras.set(ts, { edited: undefined });
    const message = await read(channel, ts);
    const index = posts.findIndex(({ id }) => id === ts);
    const { pings, edits } = posts[index];
    const post = await postOf(channel, message);
    posts[index] = { ...post, pings: [...new Set([...pings, ...post.pings])], edits: edits + 1 };
    emit({ type: "message", subtype: "message_changed", channel, ts: now(), message, previous_message });
  }

  function buttonsOf({ blocks = [] }) {
    return blocks.flatMap((block) => (block.type === "actions" ? block.elements : []));
  }

  async function answer(request: Request) {
    const { pathname } = new URL(request.url);
    const authorization = request.headers.get("authorization") ?? "";
    if (!pathname.startsWith("/api/")) return fetch(emulator.url + pathname, { headers: { authorization } });
    const token = authorization.replace("Bearer ", "");
    const method = pathname.slice("/api/".length);
    if (revoked.has(token)) return refusal("token_revoked");
    if (token !== BOT_TOKEN && token !== APP_TOKEN) return refusal("invalid_auth");
    if ((token === APP_TOKEN) !== (method === "apps.connections.open")) return refusal("not_allowed_token_type");

    calls.push(method);
    const fault = faults.find((fault) => fault.method === method && fault.after-- === 0);
    if (fault?.error === "ratelimited") return new Response("", { status: 429, headers: { "retry-after": "1" } });
    if (fault) return refusal(fault.error);
    const result = await call(method, Object.fromEntries(new URLSearchParams(await request.text())));
    return Response.json(result, { headers: { "x-oauth-scopes": scopes.join() } });
  }

  async function call(method, query) {
    if (method === "apps.connections.open") return { ok: true, url: socketUrl(front.origin.replace("http", "ws")) };
    if (method === "users.conversations") {
      const all = await bot.conversations.list(query);
      return { ...all, channels: all.channels.filter(({ is_member }) => is_member) };
    }
    if (JSON.parse(query.blocks ?? "[]").some(({ text }) => text && (!text.text || text.text.length > 3000))) {
      return { ok: false, error: "invalid_blocks" };
    }
    if (archived.has(query.channel) && method in WHEN_ARCHIVED) return { ok: false, error: WHEN_ARCHIVED[method] };
    const before = method === "chat.update" && (await read(query.channel, query.ts).catch(() => undefined));
    const result = await bot.apiCall(method, query).catch((error) => error.data);
    if (!result.ok) return result;

    if (method === "chat.postMessage") await record(result.channel, result.ts);
    if (method === "chat.update") await recordUpdate(query, before);
    if (method === "reactions.add") reactions.push({ post: query.timestamp, name: query.name });
    if (method === "files.completeUploadExternal") await record(query.channel_id, sharedAs(result.files[0]));
    if (method === "conversations.info") result.channel.is_ext_shared = isShared(query.channel);
    if (method === "files.info") return dressed(result);
    if (!result.messages) return result;

    const messages = [];
    for (const { metadata, ...message } of result.messages.map(dressed)) {
      if (Number(message.ts) <= Number(query.oldest) && message.ts !== query.ts) continue;
      if (query.include_all_metadata === "true") message.metadata = metadata;
      if (message.reply_count) {
        message.thread_ts = message.ts;
        message.latest_reply = (await replies(query.channel, message.ts)).at(-1).ts;
      }
      messages.push(message);
    }
    return { ...result, messages };
  }

  const directRoom = async (by?: string) => (await as(by).conversations.open({ users: users.drover })).channel.id;

  /** `text` is what the user types. Pass Slack's own markup as `extra: { text }`. */
  async function say(text: string, { by = names[0], thread, mention, invites, file, extra, ...where }: Saying = {}) {
    const channel = thread?.address.room ?? (where.in ? channels[where.in] : await directRoom(by));
    const thread_ts = thread && (thread.address.thread ?? thread.post ?? thread.id);
    const typed = (mention ? `<@${users.drover}> ` : "") + escaped(text);
    const upload = { channel_id: channel, thread_ts, initial_comment: typed, filename: file?.name };
    const ts = file
      ? sharedAs((await as(by).filesUploadV2({ ...upload, content: file.content })).files[0].files[0])
      : (await as(by).chat.postMessage({ channel, thread_ts, text: typed })).ts;
    extras.set(ts, extra);
    const message = await read(channel, ts);
    const isDirect = channel.startsWith("D");
    if (!invites) emit({ ...message, channel });
    if (mention && !isDirect) emit({ ...message, channel, type: "app_mention" });
    return { post: ts, by, address: addressOf(channel, thread_ts ?? (isDirect ? undefined : ts)) };
  }

  const now = () => (Date.now() / 1000).toFixed(6);
  const envelopeOf = ({ post }) => envelopes.find(({ payload }) => payload.event?.ts === post);

  return {
    /** For `channels.slack.url`. */
    url: `${front.origin}/api/`,
    env: { DROVER_SLACK_BOT_TOKEN: BOT_TOKEN, DROVER_SLACK_APP_TOKEN: APP_TOKEN },
    /** Ids by name. Drover's is `users.drover`. */
    users,
    channels,
    directRoom,
    say,
    /** An event, if the manifest subscribes to it. */
    emit,
    /** Any envelope, as it is. */
    push,
    /** The methods that Drover has called. */
    calls,
    /** Announces that the connection will be replaced. It stays open until the function that this returns is called. */
    refresh(reason: "warning" | "refresh_requested") {
      const old = [...sockets.clients].at(-1);
      old.send(JSON.stringify({ type: "disconnect", reason }));
      return async () => {
        old.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
        old.close();
        await until("the old connection to close", () => !sockets.clients.has(old));
      };
    },
    /** Resolves once Drover has so many sockets open. */
    connected: (count = 1) => until("Drover to connect to Slack", () => sockets.clients.size >= count),
    /** All that Drover has posted, oldest first, as it stands after its `edits`. */
    posted: () => [...posts],
    /** The names of Drover's reactions to what `say` returned. */
    reactions: (said) => reactions.filter(({ post }) => post === said.post).map(({ name }) => name),
    /** Archives the room of what `say` returned. */
    close: ({ address }) => archived.add(address.room),
    /** Deletes one of Drover's posts, as an admin may. */
    removePost: ({ id, address }) => bot.chat.delete({ channel: address.room, ts: id }),
    /** Waits for the first of Drover's posts that has these words in it, or matches, or passes this test. */
    nextPost(wanted: string | RegExp | ((post) => unknown)) {
      const inText = ({ text }) => (typeof wanted === "string" ? text.includes(wanted) : text.match(wanted));
      return until(`a post in Slack: ${wanted}`, () => posts.find(typeof wanted === "function" ? wanted : inText));
    },
    async edit({ post: ts, by, address: { room: channel } }, text: string) {
      const previous_message = await read(channel, ts);
      await as(by).chat.update({ channel, ts, text: escaped(text) });
      const message = await read(channel, ts);
      emit({ type: "message", subtype: "message_changed", channel, ts: now(), message, previous_message });
    },
    async remove({ post: ts, by, address: { room: channel } }) {
      const previous_message = await read(channel, ts);
      await as(by).chat.delete({ channel, ts });
      emit({ type: "message", subtype: "message_deleted", channel, ts: now(), deleted_ts: ts, previous_message });
    },
    async press({ id, address }, label: string, by = names[0]) {
      const message = await read(address.room, id);
      const button = buttonsOf(message).find(({ text }) => text.text === label);
      if (!button) throw new Error(`The post has no button "${label}"`);
      const actions = [{ ...button, action_ts: now() }];
      const press = { type: "block_actions", user: { id: users[by] }, channel: { id: address.room }, message, actions };
      push("interactive", press);
    },
    redeliver: (said) => deliver(envelopeOf(said), 1),
    isAcknowledged: (said) => acknowledged.has(envelopeOf(said).envelope_id),
    /** Lets `after` calls of the method pass, and answers the next with this error. "ratelimited" is a 429. */
    failOnce(method: string, error: string, after = 0) {
      faults.push({ method, error, after });
    },
    revoke(token = BOT_TOKEN) {
      revoked.add(token);
      dropConnections();
    },
    /** Users can still talk. */
    goDown() {
      front.close();
      dropConnections();
    },
    comeUp: front.reopen,
    async stop() {
      front.close();
      dropConnections();
      await emulator.close();
    },
  };
}
