// Feishu on loopback, written from its API documents and its SDK: the REST routes that Drover uses, and the long connection.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import protobuf from "protobufjs";
import { WebSocketServer } from "ws";

const Frame = protobuf
  .parse(
    `syntax = "proto2";
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint64 SeqID = 1; required uint64 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`,
    { keepCase: true },
  )
  .root.lookupType("Frame");

// Larger than a JavaScript number can hold, as Feishu's are.
const LOG_ID = "18446744073709551557";
const SERVICE = 33554678;
const SOME_REACTIONS = ["OK", "THUMBSUP", "OnIt"];

const idOf = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
const ok = (data) => Response.json({ code: 0, msg: "success", data });
const errorOf = (code, msg, status = 400) => Response.json({ code, msg }, { status });

export class FeishuStandIn {
  appId = "cli_0123456789abcdef";
  secret = idOf("secret");
  bot = idOf("ou");
  user = { id: idOf("ou"), id_type: "open_id", sender_type: "user", sender_name: "A Member" };
  otherBot = { id: "cli_other", id_type: "app_id", sender_type: "app", open_bot_id: idOf("ou") };
  chats = new Map();
  room = this.addChat();
  direct = this.addChat({ chat_mode: "p2p", chat_type: undefined });
  messages = [];
  tokens = new Set();
  /** Feishu forgets these after an hour. */
  uuids = new Map();
  /** The code that each event was answered with, by its id. */
  answers = new Map();
  /** Of im:message.group_msg and im:chat:readonly. */
  missingScopes = new Set();
  isDown = false;
  answersPings = true;
  pingSeconds = 120;
  /** An event is cut into frames of this size. */
  frameBytes = 100_000;
  postsUntilLimit = Number.POSITIVE_INFINITY;
  /** The next post is taken, but answered with a 502. */
  losesAnswer = false;
  connectionsMade = 0;
  url = "";
  #files = new Map();
  #clock = 0;
  #server;
  #sockets;

  static async start() {
    const feishu = new FeishuStandIn();
    feishu.#server = serve({
      fetch: feishu.#routes().fetch,
      port: 0,
      hostname: "127.0.0.1",
      overrideGlobalObjects: false,
    });
    await once(feishu.#server, "listening");
    feishu.url = `http://127.0.0.1:${feishu.#server.address().port}`;
    feishu.#sockets = new WebSocketServer({ server: feishu.#server });
    feishu.#sockets.on("connection", (socket) => feishu.#greet(socket));
    return feishu;
  }

  get settings() {
    return { env: { DROVER_FEISHU_APP_ID: this.appId, DROVER_FEISHU_APP_SECRET: this.secret }, url: this.url };
  }

  get connections() {
    return this.#sockets.clients.size;
  }

  stop() {
    this.disconnect();
    this.#server.close().closeAllConnections();
  }

  disconnect() {
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  addChat(fields = {}) {
    const chat = { chat_id: idOf("oc"), chat_mode: "group", chat_type: "private", external: false, ...fields };
    this.chats.set(chat.chat_id, chat);
    return chat;
  }

  message(id) {
    return this.messages.find(({ message_id }) => message_id === id);
  }

  /** The fields of a reply in the topic that this message is in, or starts. */
  topicOf(message) {
    message.thread_id ??= idOf("omt");
    const root = this.messages.find(({ thread_id }) => thread_id === message.thread_id).message_id;
    return { thread_id: message.thread_id, root_id: root, parent_id: root };
  }

  mentionOfBot(key = "@_user_1") {
    return { key, id: this.bot, id_type: "open_id", name: "Drover" };
  }

  upload(name, content) {
    const file_key = idOf("file");
    this.#files.set(file_key, { name, content });
    return { file_key, file_name: name };
  }

  /** Adds a message and tells nobody. */
  write(chat, msg_type, content, fields = {}) {
    const time = this.#now();
    const message = {
      message_id: idOf("om"),
      chat_id: chat.chat_id,
      msg_type,
      body: { content: JSON.stringify(content) },
      sender: this.user,
      create_time: time,
      update_time: time,
      deleted: false,
      updated: false,
      ...fields,
    };
    this.messages.push(message);
    return message;
  }

  say(chat, content, { msg_type = "text", ...fields } = {}) {
    const message = this.write(chat, msg_type, typeof content === "string" ? { text: content } : content, fields);
    this.deliver(message);
    return message;
  }

  deliver(message, type = "im.message.receive_v1") {
    const { msg_type, body, sender, mentions, deleted: _, updated: __, ...rest } = message;
    const event = {
      sender: {
        sender_id: { open_id: sender.open_bot_id ?? sender.id },
        sender_type: sender.sender_type === "user" ? "user" : "bot",
      },
      message: {
        ...rest,
        chat_type: this.chats.get(message.chat_id).chat_mode === "p2p" ? "p2p" : "group",
        message_type: msg_type,
        content: body.content,
        mentions: mentions?.map(({ key, id, name }) => ({ key, name, id: { open_id: id } })),
      },
    };
    this.push(type, event, message.message_id);
  }

  edit(id, text) {
    const changes = { body: { content: JSON.stringify({ text }) }, updated: true, update_time: this.#now() };
    this.deliver(Object.assign(this.message(id), changes), "im.message.updated_v1");
  }

  recall(id) {
    const changes = { body: { content: "This message was recalled" }, deleted: true, update_time: this.#now() };
    const { chat_id } = Object.assign(this.message(id), changes);
    this.push("im.message.recalled_v1", { message_id: id, chat_id, recall_type: "message_owner" });
  }

  press(post, label) {
    const message = this.message(post);
    const button = buttonsOf(message).find(({ text }) => text.content === label);
    return this.push("card.action.trigger", {
      operator: { open_id: this.user.id },
      action: { tag: "button", value: button.behaviors[0].value },
      context: { open_message_id: post, open_chat_id: message.chat_id },
    });
  }

  /** Returns the id under which `answers` will have the answer. */
  push(event_type, event, id = randomUUID()) {
    const bytes = Buffer.from(JSON.stringify({ schema: "2.0", header: { event_id: randomUUID(), event_type }, event }));
    const sum = Math.ceil(bytes.length / this.frameBytes);
    const socket = [...this.#sockets.clients].at(-1);
    for (let seq = sum - 1; socket && seq >= 0; seq--) {
      const payload = bytes.subarray(seq * this.frameBytes, (seq + 1) * this.frameBytes);
      sendFrame(socket, 1, { type: "event", message_id: id, sum, seq, trace_id: id }, payload);
    }
    return id;
  }

  addressOf({ chat_id, thread_id }) {
    return { channel: "feishu", room: chat_id, ...(thread_id && { thread: thread_id }) };
  }

  posted() {
    return this.messages
      .filter(({ sender }) => sender.id === this.appId)
      .map((message) => {
        const content = JSON.parse(message.body.content);
        const markdown = markdownOf(content);
        return {
          id: message.message_id,
          address: this.addressOf(message),
          markdown,
          text: markdown.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code))),
          length: message.requestBytes,
          // Stricter than Feishu, which is said to leave code alone.
          pings: markdown.match(/<at\b[^>]*>/gi) ?? [],
          unfolds: ["text", "post"].includes(message.msg_type),
          buttons: buttonsOf(message).map(({ text }) => text.content),
          file: this.#files.get(content.file_key),
        };
      });
  }

  #now() {
    this.#clock = Math.max(this.#clock + 1, Date.now());
    return String(this.#clock);
  }

  #greet(socket) {
    this.connectionsMade += 1;
    socket.on("message", (bytes) => {
      const frame = Frame.decode(bytes);
      const { type, message_id } = Object.fromEntries(frame.headers.map(({ key, value }) => [key, value]));
      if (frame.service !== SERVICE) return socket.close();
      if (type === "ping" && this.answersPings) {
        sendFrame(socket, 0, { type: "pong" }, Buffer.from(JSON.stringify(this.#clientConfig())));
      }
      if (type === "event" && String(frame.LogID) === LOG_ID)
        this.answers.set(message_id, JSON.parse(frame.payload).code);
    });
  }

  #clientConfig() {
    return { PingInterval: this.pingSeconds, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };
  }

  #routes() {
    const app = new Hono();
    app.use((c, next) => (this.isDown ? c.text("Bad Gateway", 502) : next()));
    // Stricter than Feishu, to show that Drover names itself.
    app.use((c, next) => (c.req.header("user-agent") === "node" ? c.text("Forbidden", 403) : next()));
    app.post("/callback/ws/endpoint", async (c) => {
      if ((await c.req.json()).AppSecret !== this.secret) return c.json({ code: 514, msg: "auth failed", data: {} });
      const URL = `${this.url.replace("http", "ws")}/ws/v2?device_id=1&service_id=${SERVICE}&ticket=${randomUUID()}`;
      return ok({ URL, ClientConfig: this.#clientConfig() });
    });

    const api = app.basePath("/open-apis");
    api.post("/auth/v3/tenant_access_token/internal", async (c) => {
      if ((await c.req.json()).app_secret !== this.secret) return errorOf(10014, "app secret invalid", 200);
      const token = idOf("t");
      this.tokens.add(token);
      return c.json({ code: 0, msg: "ok", tenant_access_token: token, expire: 7200 });
    });
    api.use((c, next) =>
      this.tokens.has(c.req.header("authorization")?.replace("Bearer ", ""))
        ? next()
        : errorOf(99991663, "Invalid access token for authorization"),
    );
    api.use("/im/v1/chats/*", (_, next) =>
      this.missingScopes.has("im:chat:readonly") ? errorOf(99991672, "Access denied") : next(),
    );

    api.get("/bot/v3/info", (c) => c.json({ code: 0, msg: "ok", bot: { open_id: this.bot, app_name: "Drover" } }));
    api.get("/im/v1/chats", (c) =>
      pageOf(
        [...this.chats.values()].filter(({ chat_mode }) => chat_mode !== "p2p"),
        c.req.query(),
      ),
    );
    api.get("/im/v1/chats/:id", (c) => ok(this.chats.get(c.req.param("id"))));
    api.get("/im/v1/messages", (c) => this.#listMessages(c.req.query()));
    api.get("/im/v1/messages/:id", (c) => {
      const id = c.req.param("id");
      const items = this.messages.filter(({ message_id, upper_message_id }) =>
        [message_id, upper_message_id].includes(id),
      );
      return items.length > 0
        ? ok({ items: items.map((item) => shown(item, c.req.query())) })
        : errorOf(230001, "invalid id");
    });
    api.get("/im/v1/messages/:id/resources/:key", (c) => {
      const { id, key } = c.req.param();
      const isThere = this.message(id)?.body.content.includes(key) && ["file", "image"].includes(c.req.query("type"));
      return isThere ? c.body(this.#files.get(key).content) : errorOf(234003, "File not in message");
    });
    api.post("/im/v1/files", async (c) => {
      const form = await c.req.formData();
      return ok({ file_key: this.upload(form.get("file_name"), await form.get("file").text()).file_key });
    });
    api.post("/im/v1/messages", async (c) => {
      const body = await c.req.json();
      const chat = c.req.query("receive_id_type") === "chat_id" && this.chats.get(body.receive_id);
      return chat ? this.#createMessage(chat, body, {}) : errorOf(230002, "The bot can not be outside the group");
    });
    api.post("/im/v1/messages/:id/reply", async (c) => {
      const body = await c.req.json();
      const parent = this.message(c.req.param("id"));
      if (!parent || parent.deleted) return errorOf(230011, "The message is recalled");
      const fields = body.reply_in_thread || parent.thread_id ? this.topicOf(parent) : { parent_id: parent.message_id };
      return this.#createMessage(this.chats.get(parent.chat_id), body, fields);
    });
    api.patch("/im/v1/messages/:id", async (c) => this.#editCard(this.message(c.req.param("id")), await c.req.json()));
    api.post("/im/v1/messages/:id/reactions", async (c) => {
      const message = this.message(c.req.param("id"));
      if (!message || message.deleted) return errorOf(231003, "The message is not found");
      const { emoji_type } = (await c.req.json()).reaction_type;
      if (!SOME_REACTIONS.includes(emoji_type)) return errorOf(231001, "reaction type is invalid");
      message.ownReactions = [...new Set([...(message.ownReactions ?? []), emoji_type])];
      return ok({ reaction_id: idOf("re") });
    });
    return app;
  }

  #listMessages(query) {
    const { container_id_type: type, container_id: id, sort_type, page_size } = query;
    if (Number(page_size) > 50) return errorOf(230001, "invalid page_size");
    if (type === "chat" && !this.chats.has(id)) return errorOf(230002, "The bot can not be outside the group");
    if (this.missingScopes.has("im:message.group_msg") && id !== this.direct.chat_id) {
      return errorOf(230027, "Lack of necessary permissions");
    }
    const isIn = ({ chat_id, thread_id, root_id, upper_message_id }) =>
      type === "thread" ? thread_id === id : chat_id === id && !(thread_id && root_id) && !upper_message_id;
    const items = this.messages.filter(isIn).map((item) => shown(item, query));
    return pageOf(sort_type === "ByCreateTimeDesc" ? items.reverse() : items, query);
  }

  #editCard(message, body) {
    if (message.deleted) return errorOf(230011, "The message is recalled");
    if (Buffer.byteLength(JSON.stringify(body)) > 30_000) return errorOf(230025, "The content reaches its limit");
    const isShared = [message.body, body].every(({ content }) => JSON.parse(content).config?.update_multi);
    if (message.sender.id !== this.appId || !isShared) return errorOf(230001, "invalid request parameter");
    Object.assign(message, { body, updated: true, update_time: this.#now() });
    this.deliver(message, "im.message.updated_v1");
    return ok({});
  }

  #createMessage(chat, body, fields) {
    if (chat.isDisbanded) return errorOf(232009, "Your request specifies a chat which has already been dissolved");
    if (this.postsUntilLimit-- === 0) return errorOf(230020, "This operation triggers the frequency limit");
    const requestBytes = Buffer.byteLength(JSON.stringify(body));
    if (requestBytes > 30_000) return errorOf(230025, "The length of the message content reaches its limit");
    const content = JSON.parse(body.content);
    const markdown = markdownOf(content);
    const isRefused =
      body.uuid?.length > 50 ||
      content.body?.elements.some(({ element_id = "a" }) => !/^[a-z]\w{0,19}$/i.test(element_id)) ||
      /!\[[^\]]*\]\((?!img_)/.test(markdown) ||
      markdown.match(/^\|[ :]*-/gm)?.length > 5;
    if (isRefused) return errorOf(230099, "Failed to create card content");
    if (this.uuids.has(body.uuid)) return ok(this.uuids.get(body.uuid));

    const sender = { id: this.appId, id_type: "app_id", sender_type: "app" };
    const file = content.file_key && { file_name: this.#files.get(content.file_key).name };
    const message = this.write(chat, body.msg_type, { ...content, ...file }, { ...fields, sender, requestBytes });
    this.uuids.set(body.uuid, message);
    if (!this.losesAnswer) return ok(message);
    this.losesAnswer = false;
    return new Response("Bad Gateway", { status: 502 });
  }
}

function sendFrame(socket, method, named, payload) {
  const headers = Object.entries(named).map(([key, value]) => ({ key, value: String(value) }));
  socket.send(
    Frame.encode(Frame.fromObject({ SeqID: 1, LogID: LOG_ID, service: SERVICE, method, headers, payload })).finish(),
  );
}

function pageOf(items, { page_size = 20, page_token = 0 }) {
  const end = Number(page_token) + Number(page_size);
  return ok({ items: items.slice(Number(page_token), end), has_more: end < items.length, page_token: String(end) });
}

/** A card and a name come only to those who ask. */
function shown(message, { card_msg_content_type, with_sender_name }) {
  const isWithheld = message.msg_type === "interactive" && card_msg_content_type !== "user_card_content";
  return {
    ...message,
    body: isWithheld ? { content: '{"elements":[[{"tag":"text","text":"Please upgrade"}]]}' } : message.body,
    sender: with_sender_name === "true" ? message.sender : { ...message.sender, sender_name: undefined },
  };
}

const markdownOf = (card) => card.body?.elements.flatMap(({ content }) => content ?? []).join("\n") ?? "";

function buttonsOf(message) {
  const columns = JSON.parse(message.body.content).body?.elements.flatMap((element) => element.columns ?? []) ?? [];
  return columns.flatMap(({ elements }) => elements);
}
