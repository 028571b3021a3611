// Telegram's Bot API on loopback, as far as Drover uses it, written from the API's document.
import { EventEmitter, once } from "node:events";
import { startLoopback } from "./loopback.ts";

const TOKEN = "1000:token-of-the-test-bot";
const TAG = /<(\/?)(b|i|s|a|code|pre|blockquote)(?: (?:href|class)="[^"<>]*")?>/g;
const SOME_REACTIONS = ["👍", "👌", "👀"];

export const BOT = { id: 1000, is_bot: true, first_name: "Drover", username: "drover_bot" };
export const USER = { id: 1, is_bot: false, first_name: "Owner" };
export const CHATS = {
  direct: { id: USER.id, type: "private", first_name: "Owner", username: "the_owner" },
  forum: { id: -1001, type: "supergroup", title: "Team", is_forum: true },
  open: { id: -1002, type: "supergroup", title: "Users", username: "the_users" },
  basic: { id: -3, type: "group", title: "Leads" },
};

const failure = (error_code, description, parameters?) =>
  Response.json({ ok: false, error_code, description, parameters }, { status: error_code });
const success = (result) => Response.json({ ok: true, result });
const ENTITIES = { lt: "<", gt: ">", quot: '"', amp: "&" };
const textOf = (html) => html.replace(TAG, "").replace(/&(lt|gt|quot|amp);/g, (_, name) => ENTITIES[name]);

function isValidHtml(html) {
  const open = [];
  for (const [, closes, name] of html.matchAll(TAG)) {
    if (closes ? open.pop() !== name : open.includes(name)) return false;
    if (!closes) open.push(name);
  }
  return open.length === 0 && !/[<>]|&(?!(lt|gt|quot|amp);)/.test(html.replace(TAG, ""));
}

/** Mentions are found in the text as it is shown, outside code. */
function pingsOf(html) {
  const outsideCode = textOf(html.replace(/<(pre|code)\b.*?<\/\1>/gs, " "));
  return [...(outsideCode.match(/\B@\w{2,32}/g) ?? []), ...(html.match(/href="tg:[^"]*/g) ?? [])];
}

function entitiesOf(text) {
  return [...text.matchAll(/\B\/\w+(@\w+)?|\B@\w+/g)].map(({ 0: words, index }) => ({
    type: words.startsWith("/") ? "bot_command" : "mention",
    offset: index,
    length: words.length,
  }));
}

/** grammY leaves a part's names unquoted, which Telegram takes and `Request.formData` does not. */
async function parametersOf(request: Request) {
  const [, boundary] = /boundary=(.+)/.exec(request.headers.get("content-type") ?? "") ?? [];
  if (!boundary) return request.json();
  const parts = (await request.text()).split(`--${boundary}`).slice(1, -1);
  return Object.fromEntries(
    parts.map((part) => {
      const [, field, name, content] = /name="([^"]+)"(?:;filename="?([^"\r]+))?.*?\r\n\r\n(.*)\r\n$/s.exec(part);
      return [field, name ? { name, content } : content];
    }),
  );
}

export async function startTelegram() {
  const web = await startLoopback(answer);
  const news = new EventEmitter();
  const messages = new Map();
  const updateOf = new Map();
  const files = new Map();
  const posts = [];
  const reactions = new Map();
  const closed = new Set();
  const answeredPresses = [];
  const faults = [];
  let unconfirmed = [];
  let lastId = 0;
  let isRevoked = false;

  const now = () => Math.floor(Date.now() / 1000);
  const addressOf = ({ chat, is_topic_message, message_thread_id }) => ({
    channel: "telegram",
    room: String(chat.id),
    ...(is_topic_message && { thread: String(message_thread_id) }),
  });

  function push(content) {
    const update = { update_id: ++lastId, ...content };
    unconfirmed.push(update);
    news.emit("change");
    return update;
  }

  function store(chat, topic, content) {
    const inTopic = topic && { is_topic_message: true, message_thread_id: Number(topic) };
    const message = { message_id: ++lastId, date: now(), chat, ...inTopic, ...content };
    messages.set(String(message.message_id), message);
    return message;
  }

  function post({ chat_id, message_thread_id, reply_markup, reply_parameters }, seen) {
    const chat = Object.values(CHATS).find(({ id }) => String(id) === String(chat_id));
    if (!chat) return failure(400, "Bad Request: chat not found");
    if (closed.has(String(chat_id))) return failure(400, "Bad Request: TOPIC_CLOSED");
    if (message_thread_id && !chat.is_forum) return failure(400, "Bad Request: message thread not found");
    const keys = reply_markup?.inline_keyboard.flat() ?? [];
    if (keys.some((key) => Buffer.byteLength(key.callback_data) > 64)) return failure(400, "BUTTON_DATA_INVALID");
    const message = store(chat, message_thread_id, { from: BOT, text: seen.text, reply_markup });
    const buttons = keys.map(({ text }) => text);
    const replyTo = reply_parameters?.message_id.toString();
    posts.push({ id: String(message.message_id), address: addressOf(message), buttons, replyTo, ...seen });
    return success(message);
  }

  /** An edit that names no keyboard takes it away. */
  function rewrite({ message_id, reply_markup }, seen) {
    const index = posts.findIndex(({ id }) => id === String(message_id));
    const message = messages.get(String(message_id));
    if (!message) return failure(400, "Bad Request: message to edit not found");
    if (index < 0) return failure(400, "Bad Request: message can't be edited");
    const buttons = reply_markup?.inline_keyboard.flat().map(({ text }) => text) ?? [];
    if (seen.text === message.text && String(buttons) === String(posts[index].buttons)) {
      return failure(400, "Bad Request: message is not modified");
    }
    posts[index] = { ...posts[index], ...seen, buttons };
    return success(Object.assign(message, { text: seen.text, reply_markup }));
  }

  function withText({ text: html, parse_mode, link_preview_options }, take) {
    if (parse_mode !== "HTML" || !isValidHtml(html)) return failure(400, "Bad Request: can't parse entities");
    const text = textOf(html);
    if (!text.trim() || text.length > 4096) return failure(400, "Bad Request: message is empty or too long");
    return take({ text, pings: pingsOf(html), unfolds: /https?:/.test(html) && !link_preview_options?.is_disabled });
  }

  const methods = {
    getMe: () => success(BOT),
    async getUpdates({ offset = 0, timeout = 0 }) {
      unconfirmed = unconfirmed.filter(({ update_id }) => update_id >= offset);
      if (unconfirmed.length === 0 && timeout > 0) await once(news, "change");
      return success(unconfirmed.slice(0, 100));
    },
    sendMessage: (parameters) => withText(parameters, (seen) => post(parameters, seen)),
    editMessageText: (parameters) => withText(parameters, (seen) => rewrite(parameters, seen)),
    setMessageReaction({ message_id, reaction }) {
      if (!messages.has(String(message_id))) return failure(400, "Bad Request: message to react not found");
      const emojis = reaction.map(({ emoji }) => emoji);
      if (emojis.length > 1 || !emojis.every((emoji) => SOME_REACTIONS.includes(emoji))) {
        return failure(400, "Bad Request: REACTION_INVALID");
      }
      // Telegram may report a message's first reaction as an edit of it.
      if (!reactions.has(String(message_id))) push({ edited_message: messages.get(String(message_id)) });
      reactions.set(String(message_id), emojis);
      return success(true);
    },
    getChatMember: ({ user_id }) =>
      user_id === USER.id ? success({ status: "member", user: USER }) : failure(400, "Bad Request: user not found"),
    sendDocument(parameters) {
      const file = parameters[parameters.document.replace("attach://", "")];
      return post(parameters, { text: "", pings: [], unfolds: false, file });
    },
    getFile: ({ file_id }) => success({ file_id, file_path: `documents/${file_id}` }),
    answerCallbackQuery: ({ callback_query_id }) => success(answeredPresses.push(callback_query_id) > 0),
  };

  async function answer(request: Request) {
    const [, isFile, token, path] = /^(\/file)?\/bot([^/]+)\/(.+)$/.exec(new URL(request.url).pathname) ?? [];
    if (isRevoked || token !== TOKEN) return failure(401, "Unauthorized");
    if (isFile) return new Response(files.get(path));
    const fault = faults.find((fault) => fault.method === path && fault.after-- === 0);
    if (fault) return failure(fault.status, `Error ${fault.status}`, fault.status === 429 ? { retry_after: 3 } : {});
    return methods[path]?.(await parametersOf(request)) ?? failure(404, "Not Found");
  }

  /** `extra` is more fields of the message, such as `from` or `forward_origin`. */
  function say(text: string, { chat = CHATS.forum, topic, replyTo, file, extra } = {}) {
    const content = file
      ? { caption: text, caption_entities: entitiesOf(text), document: { file_id: file.name, file_name: file.name } }
      : { text, entities: entitiesOf(text) };
    if (file) files.set(`documents/${file.name}`, file.content);
    const creation = topic && { message_id: Number(topic), forum_topic_created: { name: "A topic" } };
    const reply_to_message = messages.get(replyTo) ?? creation;
    const message = store(chat, topic, { from: USER, reply_to_message, ...content, ...extra });
    const post = String(message.message_id);
    updateOf.set(post, push({ message }));
    return { post, address: addressOf(message) };
  }

  return {
    url: web.origin,
    env: { DROVER_TELEGRAM_TOKEN: TOKEN },
    say,
    push,
    posted: () => [...posts],
    answeredPresses,
    reactions: ({ post }) => reactions.get(post) ?? [],
    removePost: ({ id }) => messages.delete(id),
    close: ({ address }) => closed.add(address.room),
    edit({ post }, text: string) {
      push({ edited_message: { ...messages.get(post), text, entities: entitiesOf(text), edit_date: now() } });
    },
    press({ id }, label: string) {
      const message = messages.get(id);
      const { callback_data: data } = message.reply_markup.inline_keyboard.flat().find(({ text }) => text === label);
      push({ callback_query: { id: `query-${lastId}`, from: USER, chat_instance: "1", message, data } });
    },
    redeliver: ({ post }) => push({ message: messages.get(post) }),
    isAcknowledged: ({ post }) => !unconfirmed.includes(updateOf.get(post)),
    /** Lets `after` calls of the method pass, and answers the next with this status. */
    failOnce(method: string, status: number, after = 0) {
      faults.push({ method, status, after });
      news.emit("change");
    },
    revoke() {
      isRevoked = true;
      news.emit("change");
    },
    goDown: web.close,
    comeUp: web.reopen,
    stop: web.close,
  };
}
