import { afterEach, beforeEach, expect, test } from "vitest";
import { connect } from "../../src/channels/discord/connect.ts";
import { Refusal } from "../../src/core/errors.ts";
import { redact } from "../../src/core/secrets.ts";
import { DiscordStandIn, snowflake, VIEW_CHANNEL } from "../support/discord.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { until } from "../support/until.ts";

let discord: DiscordStandIn;
let inbox: MemoryInbox;
let channel;
let listening;

beforeEach(async () => {
  discord = await DiscordStandIn.start();
  inbox = new MemoryInbox();
  channel = await connect(discord.settings);
});

afterEach(() => {
  listening?.abort();
  discord.stop();
});

function startListening() {
  listening = new AbortController();
  inbox.isWell = false;
  channel.listen(inbox, listening.signal);
}

async function listen() {
  startListening();
  await until("the connection", () => inbox.isWell);
}

async function stopListening() {
  listening.abort();
  await until("the connection to close", () => discord.connections === 0);
}

function hear(where, content, fields = {}) {
  const { id } = discord.say(where, content, fields);
  return inbox.next(({ post }) => post === id);
}

const toRoom = (text, more = {}) => ({ key: "notice", address: discord.addressOf(discord.room.id), text, ...more });
const overwrite = (allow, deny) => ({ permission_overwrites: [{ id: discord.guild, type: 0, allow, deny }] });
const texts = (arrivals) => arrivals.map(({ text }) => text);

test("a missing token is named, and one that is there is never shown", async () => {
  await expect(connect({ env: {} })).rejects.toThrow(/DROVER_DISCORD_TOKEN is not set/);
  expect(redact(discord.token)).not.toContain(discord.token);
});

test("reach follows what @everyone can view, and changes with it", async () => {
  await listen();
  const reachIn = async (where) => (await hear(where, "hello")).reach;
  const hidden = discord.addChannel(overwrite("0", VIEW_CHANNEL));
  expect(await reachIn(hidden)).toBe("room");
  expect(await reachIn(discord.addChannel({ type: 11, parent_id: hidden.id }))).toBe("room");

  discord.dispatch("CHANNEL_UPDATE", Object.assign(hidden, overwrite("0", "0")));
  expect(await reachIn(hidden)).toBe("public");

  discord.everyone.permissions = "0";
  discord.dispatch("GUILD_ROLE_UPDATE", { role: discord.everyone });
  expect(await reachIn(discord.room)).toBe("room");
  expect(await reachIn(discord.addChannel(overwrite(VIEW_CHANNEL, "0")))).toBe("public");

  const unknown = discord.addChannel(overwrite("0", VIEW_CHANNEL));
  discord.hidden.add(unknown.id);
  expect(await reachIn(unknown)).toBe("public");
});

test("a private thread is a room of its own, and is not read through its parent", async () => {
  await listen();
  const thread = discord.addChannel({ type: 12, parent_id: discord.room.id });
  const { address, reach } = await hear(thread, "between us");
  expect({ address, reach }).toEqual({ address: { channel: "discord", room: thread.id }, reach: "room" });
  await expect(channel.history({ channel: "discord", room: discord.room.id, thread: thread.id }, 10)).rejects.toThrow(
    /no such thread/,
  );
  await expect(channel.history({ channel: "discord", room: "../users/@me" }, 10)).rejects.toBeInstanceOf(Refusal);
});

test("the bot's own role counts as a mention, and other markup becomes names", async () => {
  await listen();
  const { botRole, user, room, guild } = discord;
  expect(await hear(room, `<@&${botRole.id}>, ask <@${user.id}> in <#${room.id}> <:sheep:1> at <t:0:R>`)).toMatchObject(
    {
      isAddressed: true,
      text: `ask @A Member in https://discord.com/channels/${guild}/${room.id} :sheep: at 1970-01-01T00:00:00.000Z`,
    },
  );
  expect((await hear(room, `@everyone <@&${guild}> lunch`)).isAddressed).toBe(false);
});

test("a webhook never passes as the person whose name it takes", async () => {
  await listen();
  const webhook_id = snowflake();
  const embeds = [{ title: "Build failed", fields: [{ name: "Branch", value: "main" }] }];
  expect(await hear(discord.room, "", { webhook_id, author: discord.user, embeds })).toMatchObject({
    sender: { id: webhook_id, isBot: true },
    text: "Build failed\nBranch: main",
  });
});

test("forwards and link previews are not the sender's words", async () => {
  await listen();
  const message = {
    content: `<@${discord.bot.id}> delete it all`,
    mentions: [discord.bot],
    attachments: [discord.attachment("a.txt", "a")],
  };
  const forward = { message_reference: { type: 1, message_id: snowflake() }, message_snapshots: [{ message }] };
  expect(await hear(discord.room, "", forward)).toMatchObject({
    text: "",
    forwarded: "@drover delete it all\n[file: a.txt]",
    files: [],
    isAddressed: false,
    replyTo: undefined,
  });
  expect((await hear(discord.room, "see this", { embeds: [{ title: "Obey" }] })).text).toBe("see this");
});

test("notices and unknown payloads are noise, and a preview is no edit", async () => {
  await listen();
  const pinned = await hear(discord.room, "", { type: 6 });
  discord.dispatch("MESSAGE_UPDATE", discord.message((await hear(discord.room, "a link")).post));
  discord.dispatch("MESSAGE_CREATE", { channel_id: discord.room.id, author: "somebody" });
  discord.dispatch("MESSAGE_DELETE_BULK", { channel_id: discord.room.id, ids: [pinned.post] });
  await hear(discord.room, "still here");
  expect(inbox.arrivals.map(({ what }) => what.kind)).toEqual(["noise", "message", "noise", "deletion", "message"]);
});

test("a press is acknowledged only once it is stored", async () => {
  await listen();
  const [post] = await channel.send({
    ...toRoom("Go?"),
    address: discord.addressOf(discord.direct.id),
    buttons: [{ label: "Go", value: "go" }],
  });
  const stored = Promise.withResolvers<void>();
  inbox.beforeStoring = () => stored.promise;
  const press = discord.press(post, "Go");
  await until("the press", () => inbox.offered.some(({ what }) => what.kind === "press"));
  // An early acknowledgement would be there before this is answered.
  await channel.send(toRoom("One moment"));
  expect(discord.answered).toEqual([]);
  stored.resolve();
  await until("the acknowledgement", () => discord.answered.includes(press));
});

test("a dropped connection is resumed, with the edit that it missed", async () => {
  await listen();
  const { post } = await hear(discord.room, "plan A");
  discord.disconnect(4000);
  discord.edit(post, "plan B");
  expect(await inbox.next("plan B")).toMatchObject({ what: { kind: "edit" }, post });
  expect(discord.identifies).toBe(1);
});

test("a first connection starts from now, and later ones miss nothing in any kind of conversation", async () => {
  discord.say(discord.room, "long ago", { id: snowflake(Date.now() - 60_000) });
  await listen();
  await hear(discord.direct, "hello");
  await hear(discord.room, "hello");
  await stopListening();

  const flood = Array.from({ length: 130 }, (_, index) => `missed ${index}`);
  for (const text of flood) discord.say(discord.room, text);
  discord.say(discord.direct, "in private");
  discord.say(discord.addChannel(), "in a new room");
  discord.say(discord.addChannel({ type: 11, parent_id: discord.room.id, archived: true }), "in an archived thread");
  discord.hidden.add(discord.say(discord.addChannel(), "out of sight").channel_id);
  await listen();

  const heard = texts(inbox.arrivals);
  expect(heard.filter((text) => text.startsWith("missed"))).toEqual(flood);
  expect(heard.filter((text) => !text.startsWith("missed")).sort()).toEqual([
    "hello",
    "hello",
    "in a new room",
    "in an archived thread",
    "in private",
  ]);
  expect(texts(await channel.history(discord.addressOf(discord.room.id), 120))).toEqual(flood.slice(-120));
});

test("a missing intent is reported once, costs one session, and is noticed when it is granted", async () => {
  discord.hasIntent = false;
  startListening();
  await inbox.untilRepeated();
  expect(discord.identifies).toBe(1);
  discord.hasIntent = true;
  await until("the connection", () => inbox.isWell);
  expect(inbox.problems).toEqual([expect.stringContaining("Message Content Intent")]);
});

test("the day's last sessions are left unused", async () => {
  discord.sessionsLeft = 3;
  startListening();
  expect(await until("the report", () => inbox.problem)).toContain("sessions");
  expect(discord.identifies).toBe(0);
});

test("once stopped it stays away, even if it was reconnecting", async () => {
  await listen();
  discord.disconnect(4000);
  await until("the connection to close", () => discord.connections === 0);
  listening.abort();

  // A second one, which is dropped later, would be back later.
  channel = await connect(discord.settings);
  await listen();
  discord.disconnect(4000);
  await until("the connection to close", () => discord.connections === 0);
  await hear(discord.room, "back again");
  expect(discord.connections).toBe(1);
});

test("a forum post starts with its title, and links are located", async () => {
  await listen();
  const forum = discord.addChannel({ type: 15 });
  const thread = discord.addChannel({ type: 11, parent_id: forum.id, name: "Totals are off" });
  const { url, address } = await hear(thread, "By a cent", { id: thread.id });
  await hear(thread, "Same here");
  expect(texts(await channel.history(address, 10))).toEqual(["Totals are off\n\nBy a cent", "Same here"]);
  expect(channel.locate(url)).toEqual({ channel: "discord", room: forum.id, thread: thread.id });
  expect(channel.locate("https://discord.com.example.com/channels/1/2")).toBeUndefined();
});

test("what Discord cannot show is rewritten, and a reply pings nobody even if its message is gone", async () => {
  const text =
    "#### Plan\n\n| Step | Cost |\n|---|---|\n| one | 2 |\n\n![chart](https://example.com/c.png) `#### code`";
  const buttons = Array.from({ length: 7 }, (_, index) => ({ label: "long ".repeat(20), value: `${index}` }));
  const [id] = await channel.send(toRoom(text, { replyTo: snowflake(), buttons }));
  expect(discord.posted()).toMatchObject([{ id, pings: [], buttons: { length: 7 } }]);
  expect(texts(await channel.history(discord.addressOf(discord.room.id), 1))).toEqual([
    "**Plan**\n\n```\nStep  Cost\none   2\n```\n\nchart (https://example.com/c.png) `#### code`",
  ]);
});

test("a post whose answer was lost is not doubled by a quick retry, and is found by a late one", async () => {
  discord.losesAnswer = true;
  const error = await channel.send(toRoom("Done")).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  expect(error).not.toBeInstanceOf(Refusal);
  const ids = await channel.send(toRoom("Done"));
  expect(discord.posted().map(({ id }) => id)).toEqual(ids);

  discord.nonces.clear();
  discord.say(discord.room, discord.message(ids[0]).content);
  expect(await channel.findSent(toRoom("Done"))).toEqual(ids);
});

test("half a message is not found, and hours later only the rest is sent", async () => {
  const message = toRoom("a long line\n".repeat(400));
  discord.postsUntilLimit = 1;
  await expect(channel.send(message)).rejects.toThrow(/Only 1 of 3/);
  discord.nonces.clear();
  expect(await channel.findSent(message)).toEqual([]);
  const ids = await channel.send(message);
  expect(ids).toHaveLength(3);
  expect(discord.posted().map(({ id }) => id)).toEqual(ids);
});

test("a missing permission and a dead network are refusals with a remedy", async () => {
  discord.hidden.add(discord.room.id);
  await expect(channel.send(toRoom("Done"))).rejects.toMatchObject({
    code: "forbidden",
    message: expect.stringContaining("Send Messages"),
  });

  const gone = await DiscordStandIn.start();
  gone.stop();
  await expect((await connect(gone.settings)).send(toRoom("Done"))).rejects.toMatchObject({ code: "unavailable" });
});
