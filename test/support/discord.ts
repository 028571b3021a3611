// Discord on loopback, written from its API documents: the REST routes that Drover uses, and the gateway.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { WebSocketServer } from "ws";

export const VIEW_CHANNEL = String(1 << 10);
const MESSAGE_CONTENT = 1 << 15;
const SUPPRESS_EMBEDS = 1 << 2;
const THREAD_TYPES = [10, 11, 12];

let serial = 0n;
export const snowflake = (at = Date.now()) => String(((BigInt(at) - 1_420_070_400_000n) << 22n) + serial++);
const errorOf = (status, code, message) => Response.json({ code, message }, { status });

export class DiscordStandIn {
  token = `discord-${randomUUID()}`;
  guild = snowflake();
  bot = { id: snowflake(), username: "drover", bot: true };
  user = { id: snowflake(), username: "member", global_name: "A Member" };
  otherBot = { id: snowflake(), username: "deployer", bot: true };
  everyone = { id: this.guild, name: "@everyone", permissions: VIEW_CHANNEL };
  botRole = { id: snowflake(), name: "Drover", permissions: "0", tags: { bot_id: this.bot.id } };
  roles = [this.everyone, this.botRole];
  channels = new Map();
  room = this.addChannel();
  direct = this.addChannel({ type: 1, guild_id: undefined });
  messages = [];
  /** What Drover asked for, by the id of the message that it became. */
  requests = new Map();
  /** Discord forgets these within minutes. */
  nonces = new Map();
  sessions = new Map();
  /** The ids of the interactions that were answered. */
  answered = [];
  /** The ids of the channels that the bot may not use. */
  hidden = new Set();
  /** The ids of the channels that take nothing new, as a locked thread does. */
  locked = new Set();
  hasIntent = true;
  isDown = false;
  identifies = 0;
  sessionsLeft = 1000;
  postsUntilLimit = Number.POSITIVE_INFINITY;
  /** The next post is taken, but answered with a 502. */
  losesAnswer = false;
  url = "";
  #files = new Map();
  #server;
  #gateway;

  static async start() {
    const discord = new DiscordStandIn();
    discord.#server = serve({
      fetch: discord.#routes().fetch,
      port: 0,
      hostname: "127.0.0.1",
      overrideGlobalObjects: false,
    });
    await once(discord.#server, "listening");
    discord.url = `http://127.0.0.1:${discord.#server.address().port}`;
    discord.#gateway = new WebSocketServer({ server: discord.#server, verifyClient: () => !discord.isDown });
    discord.#gateway.on("connection", (socket) => discord.#greet(socket));
    return discord;
  }

  get settings() {
    return { env: { DROVER_DISCORD_TOKEN: this.token }, url: `${this.url}/api` };
  }

  get connections() {
    return this.#gateway.clients.size;
  }

  stop() {
    this.disconnect();
    this.#server.close().closeAllConnections();
  }

  disconnect(code?: number) {
    for (const socket of this.#gateway.clients) code ? socket.close(code) : socket.terminate();
  }

  addChannel(fields = {}) {
    const channel = { id: snowflake(), type: 0, guild_id: this.guild, permission_overwrites: [], ...fields };
    this.channels.set(channel.id, channel);
    return channel;
  }

  /** A thread that is started from a message takes its id, and opens with a pointer to it. */
  threadFrom(message) {
    if (this.channels.has(message.id)) return this.channels.get(message.id);
    const thread = this.addChannel({ id: message.id, type: 11, parent_id: message.channel_id, name: "A thread" });
    this.say(thread, "", { type: 21, message_reference: { message_id: message.id } });
    return thread;
  }

  attachment(name, content) {
    const id = snowflake();
    this.#files.set(id, content);
    return { id, filename: name, size: Buffer.byteLength(content), url: `${this.url}/attachments/${id}` };
  }

  say(channel, content, fields = {}) {
    const people = [this.bot, this.user, this.otherBot];
    const message = {
      id: snowflake(),
      channel_id: channel.id,
      type: 0,
      author: this.user,
      content,
      timestamp: new Date().toISOString(),
      edited_timestamp: null,
      mentions: people.filter(({ id }) => content.includes(`<@${id}>`)),
      mention_roles: this.roles.map(({ id }) => id).filter((id) => content.includes(`<@&${id}>`)),
      attachments: [],
      embeds: [],
      ...fields,
    };
    this.messages.push(message);
    channel.last_message_id = message.id;
    this.dispatch("MESSAGE_CREATE", { ...message, guild_id: channel.guild_id });
    return message;
  }

  message(id) {
    return this.messages.find((message) => message.id === id);
  }

  edit(id, content) {
    this.dispatch(
      "MESSAGE_UPDATE",
      Object.assign(this.message(id), { content, edited_timestamp: new Date().toISOString() }),
    );
  }

  remove(id) {
    const [{ channel_id }] = this.messages.splice(this.messages.indexOf(this.message(id)), 1);
    this.dispatch("MESSAGE_DELETE", { id, channel_id });
  }

  press(post, label) {
    const message = this.message(post);
    const { custom_id } = buttonsOf(message).find((button) => button.label === label);
    const presser = this.channels.get(message.channel_id).guild_id
      ? { member: { user: this.user } }
      : { user: this.user };
    const id = snowflake();
    const data = { custom_id, component_type: 2 };
    this.dispatch("INTERACTION_CREATE", { id, token: `token-${id}`, type: 3, data, message, ...presser });
    return id;
  }

  /** A session keeps its events for whoever resumes it. */
  dispatch(type, data) {
    for (const session of this.sessions.values()) this.#push(session, type, data);
  }

  addressOf(channelId) {
    const { id, type, parent_id } = this.channels.get(channelId);
    return type === 11 ? { channel: "discord", room: parent_id, thread: id } : { channel: "discord", room: id };
  }

  posted() {
    return this.messages
      .filter(({ id }) => this.requests.has(id))
      .map((message) => {
        const { allowed_mentions: allowed, flags = 0, file, message_reference } = this.requests.get(message.id);
        const isAllowed = (ping) =>
          !allowed || allowed.parse?.length || allowed.roles?.length || allowed.users?.includes(ping.slice(2, -1));
        const repliedTo = message_reference && (!allowed || allowed.replied_user) ? ["the author replied to"] : [];
        return {
          id: message.id,
          address: this.addressOf(message.channel_id),
          text: message.content,
          pings: [...(message.content.match(/@everyone|@here|<@[!&]?\d+>/g) ?? []).filter(isAllowed), ...repliedTo],
          unfolds: /https?:\/\//.test(message.content) && !(flags & SUPPRESS_EMBEDS),
          buttons: buttonsOf(message).map(({ label }) => label),
          file,
        };
      });
  }

  #push(session, type, data) {
    const event = JSON.stringify({ op: 0, t: type, s: session.events.length + 1, d: data });
    session.events.push(event);
    session.socket.send(event);
  }

  #greet(socket) {
    const send = (payload) => socket.send(JSON.stringify(payload));
    send({ op: 10, d: { heartbeat_interval: 41_250 } });
    socket.on("message", (bytes) => {
      const { op, d } = JSON.parse(bytes);
      if (op === 1) return send({ op: 11 });
      if (d.token !== this.token) return socket.close(4004);
      if (op === 6) {
        const session = this.sessions.get(d.session_id);
        if (!session) return send({ op: 9, d: false });
        session.socket = socket;
        for (const event of session.events.slice(d.seq)) socket.send(event);
        return this.#push(session, "RESUMED", {});
      }
      this.identifies += 1;
      if (d.intents & MESSAGE_CONTENT && !this.hasIntent) return socket.close(4014);
      const id = randomUUID();
      this.sessions.set(id, { socket, events: [] });
      socket.on("close", (code) => [1000, 1001].includes(code) && this.sessions.delete(id));
      const ready = { user: this.bot, session_id: id, resume_gateway_url: this.url.replace("http", "ws") };
      this.#push(this.sessions.get(id), "READY", ready);
    });
  }

  #routes() {
    const app = new Hono();
    const inGuild = () => [...this.channels.values()].filter(({ guild_id }) => guild_id);
    const threads = () => inGuild().filter(({ type }) => THREAD_TYPES.includes(type));

    app.get("/attachments/:id", (c) => c.body(this.#files.get(c.req.param("id"))));
    const api = app.basePath("/api/v10");
    api.post("/interactions/:id/:token/callback", async (c) => {
      const { id, token } = c.req.param();
      if (token !== `token-${id}` || (await c.req.json()).type !== 6) return errorOf(404, 10062, "Unknown interaction");
      this.answered.push(id);
      return c.body(null, 204);
    });
    api.use(async (c, next) => {
      if (this.isDown) return c.text("upstream connect error", 503);
      if (c.req.header("authorization") !== `Bot ${this.token}`) return errorOf(401, 0, "401: Unauthorized");
      return next();
    });
    api.use("/channels/:id/*", async (c, next) => {
      if (this.hidden.has(c.req.param("id"))) return errorOf(403, 50001, "Missing Access");
      if (this.locked.has(c.req.param("id")) && c.req.method !== "GET") return errorOf(403, 160005, "Thread is locked");
      return this.channels.has(c.req.param("id")) ? next() : errorOf(404, 10003, "Unknown Channel");
    });

    api.get("/gateway/bot", (c) => {
      const limit = { total: 1000, remaining: this.sessionsLeft, reset_after: 86_400_000, max_concurrency: 1 };
      return c.json({ url: this.url.replace("http", "ws"), shards: 1, session_start_limit: limit });
    });
    api.get("/applications/@me", (c) => c.json({ flags: this.hasIntent ? 1 << 19 : 0 }));
    api.get("/users/@me", (c) => c.json(this.bot));
    api.get("/users/@me/guilds", (c) => c.json([{ id: this.guild }]));
    api.get("/guilds/:id/roles", (c) => c.json(this.roles));
    api.get("/guilds/:id/channels", (c) => c.json(inGuild().filter(({ type }) => !THREAD_TYPES.includes(type))));
    api.get("/guilds/:id/threads/active", (c) => c.json({ threads: threads().filter(({ archived }) => !archived) }));
    api.get("/channels/:id", (c) => c.json(this.channels.get(c.req.param("id"))));
    api.get("/channels/:id/threads/archived/public", (c) =>
      c.json({ threads: threads().filter(({ archived, parent_id }) => archived && parent_id === c.req.param("id")) }),
    );
    api.use("/channels/:id/messages/:post/*", (c, next) =>
      this.message(c.req.param("post"))?.channel_id === c.req.param("id")
        ? next()
        : errorOf(404, 10008, "Unknown Message"),
    );
    api.get("/channels/:id/messages/:post", (c) => c.json(this.message(c.req.param("post"))));
    api.patch("/channels/:id/messages/:post", async (c) => this.#editMessage(c.req.param("post"), await c.req.json()));
    api.put("/channels/:id/messages/:post/reactions/:emoji/@me", (c) => {
      const { id, post, emoji } = c.req.param();
      if (!/^\p{Emoji_Presentation}$/u.test(emoji)) return errorOf(400, 10014, "Unknown Emoji");
      const message = this.message(post);
      message.ownReactions = [...new Set([...(message.ownReactions ?? []), emoji])];
      const reaction = { user_id: this.bot.id, channel_id: id, message_id: post, emoji: { name: emoji } };
      this.dispatch("MESSAGE_REACTION_ADD", reaction);
      return c.body(null, 204);
    });
    api.get("/channels/:id/messages", (c) => {
      const { after, before, limit = "50" } = c.req.query();
      if (Number(limit) > 100) return errorOf(400, 50035, "Invalid Form Body");
      const all = this.messages
        .filter(({ channel_id }) => channel_id === c.req.param("id"))
        .filter(({ id }) => (!after || BigInt(id) > BigInt(after)) && (!before || BigInt(id) < BigInt(before)));
      return c.json((after ? all.slice(0, Number(limit)) : all.slice(-limit)).reverse());
    });
    api.post("/channels/:id/messages", (c) => this.#createMessage(this.channels.get(c.req.param("id")), c.req));
    return app;
  }

  /** What is left out is kept, except for `allowed_mentions`. */
  #editMessage(id, { allowed_mentions, ...body }) {
    const message = this.message(id);
    if (message.author !== this.bot) return errorOf(403, 50005, "Cannot edit a message authored by another user");
    if (body.content.length > 2000) return errorOf(400, 50035, "Invalid Form Body");
    this.requests.set(id, { ...this.requests.get(id), ...body, allowed_mentions });
    message.components = body.components ?? message.components;
    this.edit(id, body.content);
    return Response.json(message);
  }

  async #createMessage(channel, request) {
    if (this.postsUntilLimit-- === 0) {
      const body = { message: "You are being rate limited.", retry_after: 0.01, global: false };
      return Response.json(body, { status: 429, headers: { "retry-after": "0.01", "x-ratelimit-scope": "user" } });
    }
    const form = request.header("content-type").startsWith("multipart/") ? await request.formData() : undefined;
    const body = form ? JSON.parse(form.get("payload_json")) : await request.json();
    const upload = form?.get("files[0]");
    const file = upload && { name: upload.name, content: await upload.text() };
    const { content, nonce = "", components = [], message_reference } = body;
    const isTooMuch =
      content.length > 2000 ||
      nonce.length > 25 ||
      components.length > 5 ||
      components.some((row) => row.components.length > 5) ||
      buttonsOf(body).some(({ label, custom_id }) => label.length > 80 || custom_id.length > 100);
    const isReplyLost = message_reference && !this.message(message_reference.message_id);
    if (isTooMuch || (isReplyLost && message_reference.fail_if_not_exists !== false)) {
      return errorOf(400, 50035, "Invalid Form Body");
    }
    if (body.enforce_nonce && this.nonces.has(nonce)) return Response.json(this.nonces.get(nonce));

    const reply = message_reference && !isReplyLost ? { type: 19, message_reference } : {};
    const message = this.say(channel, content.trim(), { author: this.bot, mentions: [], components, ...reply });
    this.requests.set(message.id, { ...body, file });
    this.nonces.set(nonce, message);
    if (!this.losesAnswer) return Response.json(message);
    this.losesAnswer = false;
    return new Response("Bad Gateway", { status: 502 });
  }
}

const buttonsOf = ({ components = [] }) => components.flatMap((row) => row.components);
