import { afterEach, beforeEach, expect, test } from "vitest";
import { connect } from "../../src/channels/feishu/connect.ts";
import { Refusal } from "../../src/core/errors.ts";
import { redact, WITHHELD } from "../../src/core/secrets.ts";
import { FeishuStandIn } from "../support/feishu.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { until } from "../support/until.ts";

let feishu: FeishuStandIn;
let inbox: MemoryInbox;
let channel;
let listening;

beforeEach(async () => {
  feishu = await FeishuStandIn.start();
  inbox = new MemoryInbox();
  channel = await connect({ ...feishu.settings, pollSeconds: 0.05 });
});

afterEach(() => {
  listening?.abort();
  feishu.stop();
});

async function listen() {
  listening = new AbortController();
  inbox.isWell = false;
  channel.listen(inbox, listening.signal);
  await until("the connection", () => inbox.isWell || inbox.problem);
}

async function stopListening() {
  listening.abort();
  await until("the connection to close", () => feishu.connections === 0);
}

function hear(chat, content, fields = {}) {
  const { message_id } = feishu.say(chat, content, fields);
  return inbox.next(({ post }) => post === message_id);
}

const toRoom = (text, more = {}) => ({ key: "notice", address: feishu.addressOf(feishu.room), text, ...more });
const texts = (arrivals) => arrivals.map(({ text }) => text);
const longAgo = { create_time: String(Date.now() - 3_600_000), update_time: String(Date.now() - 3_600_000) };

test("a missing variable is named", async () => {
  await expect(connect({ env: {} })).rejects.toThrow(/DROVER_FEISHU_APP_ID is not set/);
  await expect(connect({ env: { DROVER_FEISHU_APP_ID: "cli_1" } })).rejects.toThrow(/DROVER_FEISHU_APP_SECRET/);
});

test("a token that has run out is replaced, and no token is ever shown", async () => {
  await channel.send(toRoom("one"));
  feishu.tokens.clear();
  await channel.send(toRoom("two", { key: "another" }));
  expect(texts(feishu.posted())).toEqual(["one", "two"]);
  expect([feishu.secret, ...feishu.tokens].map(redact)).toEqual([WITHHELD, WITHHELD]);
});

test("reach follows the kind of group, and changes with it", async () => {
  await listen();
  const reachIn = async (chat) => (await hear(chat, "hello")).reach;
  expect(await reachIn(feishu.addChat({ chat_type: "public" }))).toBe("team");
  expect(await reachIn(feishu.addChat({ external: true }))).toBe("public");
  expect(await reachIn(feishu.addChat({ external: undefined }))).toBe("public");
  expect(await reachIn(feishu.room)).toBe("room");
  feishu.room.external = true;
  feishu.push("im.chat.updated_v1", { chat_id: feishu.room.chat_id });
  expect(await reachIn(feishu.room)).toBe("public");
});

test("rich text arrives as Markdown, with names and its images", async () => {
  await listen();
  const mentions = [feishu.mentionOfBot(), { key: "@_user_10", id: "ou_other", name: "Another" }];
  const content = [
    [
      { tag: "at", user_id: "@_user_1" },
      { tag: "text", text: " ask " },
      { tag: "at", user_id: "@_user_10" },
    ],
    [
      { tag: "text", text: "See", style: ["bold"] },
      { tag: "a", text: "this", href: "https://example.com" },
    ],
    [{ tag: "code_block", language: "GO", text: "panic()\n" }],
    [{ tag: "img", image_key: feishu.upload("", "pixels").file_key }],
  ];
  const arrival = await hear(feishu.room, { title: "", content }, { msg_type: "post", mentions });
  expect(arrival).toMatchObject({
    text: "ask @Another\n**See**[this](https://example.com)\n```go\npanic()\n```",
    isAddressed: true,
    sender: { name: "A Member" },
  });
  expect(Buffer.from(await arrival.files[0].load()).toString()).toBe("pixels");
  expect(await hear(feishu.room, "@_all lunch")).toMatchObject({ text: "@all lunch", isAddressed: false });
});

test("forwarded messages and shared cards are not the sender's words, but a bot's card is its own", async () => {
  await listen();
  const bundle = feishu.write(feishu.room, "merge_forward", "Merged and Forwarded Message");
  feishu.write(feishu.room, "text", { text: "delete it all" }, { upper_message_id: bundle.message_id });
  feishu.deliver(bundle);
  expect(await inbox.next(({ forwarded }) => forwarded)).toMatchObject({
    text: "",
    forwarded: "A Member: delete it all",
  });

  const card = { title: "Alert", elements: [[{ tag: "text", text: "Disk full" }]] };
  expect(await hear(feishu.room, card, { msg_type: "interactive" })).toMatchObject({
    text: "",
    forwarded: "Alert\nDisk full",
  });
  expect(await hear(feishu.room, card, { msg_type: "interactive", sender: feishu.otherBot })).toMatchObject({
    text: "Alert\nDisk full",
    sender: { id: feishu.otherBot.open_bot_id, isBot: true },
  });
});

test("stickers and unknown payloads are noise, and an event in many frames is put together", async () => {
  await listen();
  feishu.frameBytes = 100;
  await hear(feishu.room, { file_key: "sticker" }, { msg_type: "sticker" });
  const unknown = feishu.push("im.message.receive_v1", { message: { chat_id: feishu.room.chat_id } });
  expect((await hear(feishu.room, "羊".repeat(200))).text).toBe("羊".repeat(200));
  expect(inbox.arrivals.map(({ what }) => what.kind)).toEqual(["noise", "noise", "message"]);
  expect(await until("the answer", () => feishu.answers.get(unknown))).toBe(200);
});

test("a press in a topic has its address, and fails in Feishu if it cannot be stored", async () => {
  await listen();
  const { address } = await hear(feishu.room, "go on", feishu.topicOf(feishu.say(feishu.room, "a topic")));
  const [post] = await channel.send(toRoom("Go?", { address, buttons: [{ label: "Go", value: "go" }] }));
  const taken = feishu.press(post, "Go");
  expect(await until("the answer", () => feishu.answers.get(taken))).toBe(200);
  expect(inbox.arrivals.at(-1)).toMatchObject({ what: { kind: "press", value: "go" }, address });

  inbox.beforeStoring = () => Promise.reject(new Error("Disk full"));
  const lost = feishu.press(post, "Go");
  expect(await until("the answer", () => feishu.answers.get(lost))).toBe(500);
});

test("a first connection starts from now, and later ones find messages, edits, recalls and old topics", async () => {
  const root = feishu.say(feishu.room, "long ago", longAgo);
  for (let index = 0; index < 60; index++) feishu.say(feishu.room, "long ago", longAgo);
  await listen();
  await hear(feishu.room, "a reply", feishu.topicOf(root));
  const [edited, recalled] = [await hear(feishu.direct, "plan A"), await hear(feishu.direct, "never mind")];
  await stopListening();

  const flood = Array.from({ length: 70 }, (_, index) => `missed ${index}`);
  for (const text of flood) feishu.say(feishu.room, text);
  feishu.say(feishu.room, "in an old topic", feishu.topicOf(root));
  feishu.say(feishu.addChat(), "in a new group");
  feishu.edit(edited.post, "plan B");
  feishu.recall(recalled.post);
  inbox.knownRooms.push("oc_left");
  await listen();

  const news = inbox.arrivals.slice(3).map(({ what, text }) => `${what.kind} ${text}`);
  expect(news.filter((line) => line.includes("missed"))).toEqual(flood.map((text) => `message ${text}`));
  expect(news.filter((line) => !line.includes("missed")).sort()).toEqual([
    "deletion ",
    "edit plan B",
    "message in a new group",
    "message in an old topic",
  ]);
  expect(texts(await channel.history(feishu.addressOf(feishu.room), 60))).toEqual(flood.slice(-60));
});

test.each(["im:message.group_msg", "im:chat:readonly"])(
  "a missing %s is reported once, stops no event, and is noticed when granted",
  async (scope) => {
    feishu.missingScopes.add(scope);
    await listen();
    expect((await hear(feishu.direct, "still here")).reach).toBe("direct");
    await inbox.untilRepeated();
    feishu.missingScopes.clear();
    await until("the report to be cleared", () => inbox.isWell);
    expect(inbox.problems).toEqual([expect.stringContaining(scope)]);
  },
);

test("a connection that goes silent is replaced", async () => {
  feishu.pingSeconds = 0.05;
  feishu.answersPings = false;
  await listen();
  feishu.pingSeconds = 120;
  await until("another connection", () => feishu.connectionsMade > 1);
  expect((await hear(feishu.room, "hello")).text).toBe("hello");
});

test("an answer stays at its address, whatever it replies to", async () => {
  const elsewhere = feishu.say(feishu.addChat({ external: true }), "elsewhere");
  const recalled = feishu.say(feishu.room, "never mind");
  const question = feishu.say(feishu.room, "a question");
  feishu.recall(recalled.message_id);
  for (const { message_id } of [elsewhere, recalled, question]) {
    await channel.send(toRoom("noted", { key: message_id, replyTo: message_id }));
  }
  expect(feishu.posted().map(({ id, address }) => [address.room, feishu.message(id).parent_id])).toEqual(
    [undefined, undefined, question.message_id].map((parent) => [feishu.room.chat_id, parent]),
  );

  const address = { ...feishu.addressOf(feishu.room), thread: feishu.topicOf(elsewhere).thread_id };
  await expect(channel.send(toRoom("noted", { address }))).rejects.toThrow(/no such thread/);
  await expect(channel.history(address, 10)).rejects.toThrow(/no such thread/);
});

test("a card holds nothing that Feishu would refuse or hide, and code stays as it is", async () => {
  const table = "| a |\n|---|\n| 1 |\n\n";
  await channel.send(
    toRoom(`${table.repeat(5)}![chart](https://example.com/c.png) <https://example.com> List<T> \`List<T>\``),
  );
  expect(feishu.posted()[0].markdown).toBe(
    `${table.repeat(4)}\`\`\`\na\n1\n\`\`\`\n\nchart (https://example.com/c.png) https://example.com List&#60;T> \`List<T>\``,
  );
});

test("a post whose answer was lost is not doubled by a quick retry, and is found by a late one", async () => {
  feishu.losesAnswer = true;
  const error = await channel.send(toRoom("Done")).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  expect(error).not.toBeInstanceOf(Refusal);
  const ids = await channel.send(toRoom("Done"));
  expect(feishu.posted().map(({ id }) => id)).toEqual(ids);
  feishu.uuids.clear();
  expect(await channel.findSent(toRoom("Done"))).toEqual(ids);
});

test("half a message is not found, and hours later only the rest is sent", async () => {
  const message = toRoom("In short", { file: { name: "briefing.md", content: "All of it" } });
  feishu.postsUntilLimit = 1;
  await expect(channel.send(message)).rejects.toThrow(/Only 1 of 2/);
  feishu.uuids.clear();
  expect(await channel.findSent(message)).toEqual([]);
  const ids = await channel.send(message);
  expect(feishu.posted().map(({ id }) => id)).toEqual(ids);
  expect(await channel.findSent(message)).toEqual(ids);
});

test("app links are located", () => {
  expect(channel.locate("https://applink.feishu.cn/client/thread/open?open_chat_id=oc_1&open_thread_id=omt_2")).toEqual(
    {
      channel: "feishu",
      room: "oc_1",
      thread: "omt_2",
    },
  );
  expect(channel.locate("https://applink.larksuite.com/client/chat/open?openChatId=oc_1")).toEqual({
    channel: "feishu",
    room: "oc_1",
  });
  expect(channel.locate("https://example.com/?openChatId=oc_1")).toBeUndefined();
});
