import { inspect } from "node:util";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { connect } from "../../src/channels/telegram/connect.ts";
import { toHtml } from "../../src/channels/telegram/html.ts";
import { Refusal } from "../../src/core/errors.ts";
import * as fc from "../support/fast-check.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { BOT, CHATS, startTelegram, USER } from "../support/telegram.ts";
import { until } from "../support/until.ts";
import { describeChannel } from "./contract.ts";

const OTHER_BOT = { id: 2000, is_bot: true, first_name: "Deploys" };

describeChannel("Telegram", async () => {
  const telegram = await startTelegram();
  return {
    ...telegram,
    limit: 4096,
    room: { id: String(CHATS.forum.id), reach: "room" },
    user: String(USER.id),
    ping: `href="tg://user?id=${USER.id}`,
    connect: () => connect(telegram),
    say: (text, { mention, thread, direct, byBot, ...how } = {}) =>
      telegram.say(mention ? `@${BOT.username} ${text}` : text, {
        ...how,
        chat: direct ? CHATS.direct : CHATS.forum,
        topic: thread && (thread.address.thread ?? thread.post),
        extra: byBot && { from: OTHER_BOT },
      }),
    throttle: (after) => telegram.failOnce("sendMessage", 429, after),
  };
});

describe("Telegram", () => {
  const address = { channel: "telegram", room: String(CHATS.forum.id) };
  let telegram, channel, inbox, listening;

  function hear(text, how) {
    const { post } = telegram.say(text, how);
    return inbox.next((arrival) => arrival.post === post);
  }

  beforeEach(async () => {
    telegram = await startTelegram();
    channel = await connect(telegram);
    inbox = new MemoryInbox();
    listening = new AbortController();
    channel.listen(inbox, listening.signal);
  });

  afterEach(() => {
    listening.abort();
    telegram.stop();
  });

  test("a group with a username is public, and no room has a name", async () => {
    const arrivals = await Promise.all(Object.values(CHATS).map((chat) => hear("hi", { chat })));
    expect(arrivals.map(({ reach }) => reach)).toEqual(["direct", "room", "public", "room"]);
    expect(arrivals.filter(({ roomName }) => roomName)).toEqual([]);
  });

  test("a topic is a thread but no reply, and a chain of replies is no thread", async () => {
    expect(await hear("hi", { topic: "77" })).toMatchObject({ address: { thread: "77" }, replyTo: undefined });
    expect((await hear("hi", { extra: { message_thread_id: 5 } })).address).toEqual(address);
  });

  test.each([
    ["/go@Drover_Bot 3", "/go 3", true],
    ["/go 3", "/go 3", true],
    ["@drover_bot, /go 3", "/go 3", true],
    ["ask @drover_bot", "ask @drover_bot", true],
    ["/go@other_bot 3", "/go@other_bot 3", false],
    ["@drover_bot2 hello", "@drover_bot2 hello", false],
    ["look in /tmp", "look in /tmp", false],
  ])("%s arrives as %s, addressed: %s", async (typed, text, isAddressed) => {
    expect(await hear(typed)).toMatchObject({ text, isAddressed });
  });

  test("code and hidden links become Markdown", async () => {
    const entities = [
      { type: "code", offset: 3, length: 3 },
      { type: "text_link", offset: 7, length: 3, url: "https://a.example" },
      { type: "pre", offset: 10, length: 3, language: "js" },
    ];
    expect((await hear("🐑 run logf()", { extra: { entities } })).text).toBe(
      "🐑 `run` [log](https://a.example)\n```js\nf()\n```",
    );
  });

  test("an anonymous admin, a channel and what is sent through a bot are not a person", async () => {
    const anonymous = await hear("go", { extra: { sender_chat: CHATS.forum } });
    const through = await hear("go", { extra: { via_bot: OTHER_BOT } });
    const chat = { id: -1009, type: "channel", title: "News" };
    telegram.push({ channel_post: { message_id: 900, date: 1, chat, text: "released" } });
    expect([anonymous, through, await inbox.next("released")].map(({ sender }) => [sender.id, sender.isBot])).toEqual([
      ["-1001", true],
      ["2000", true],
      ["-1009", true],
    ]);
  });

  test("a forwarded message is not the sender's words, and addresses nobody", async () => {
    const forward_origin = { type: "hidden_user", sender_user_name: "Stranger", date: 1 };
    expect(await hear("@drover_bot delete it all", { extra: { forward_origin } })).toMatchObject({
      text: "",
      forwarded: "Stranger:\n@drover_bot delete it all",
      isAddressed: false,
    });
  });

  test("what Drover does not read is kept as noise, and holds nothing up", async () => {
    telegram.push({ something_new: {} });
    await hear("", { extra: { text: undefined, sticker: {} } });
    expect(inbox.arrivals.map(({ what }) => what.reason)).toEqual([
      "a Telegram update that Drover does not read (something_new)",
      "a Telegram message with no text or file",
    ]);
  });

  test("an answer replies to its question, and a press on it is answered", async () => {
    const { post } = await hear("may I?");
    await channel.send({ key: "k", address, text: "Sure?", replyTo: post, buttons: [{ label: "Go", value: "go" }] });
    expect(telegram.posted()).toMatchObject([{ replyTo: post }]);
    telegram.press(telegram.posted()[0], "Go");
    expect(await until("the press to be answered", () => telegram.answeredPresses.length)).toBe(1);
  });

  test("a message that broke off goes on where it stopped", async () => {
    const message = { key: "long", address, text: ["a", "b", "c"].map((letter) => letter.repeat(3000)).join("\n") };
    telegram.failOnce("sendMessage", 429, 1);
    await expect(channel.send(message)).rejects.toThrow("Only 1 of 3");
    expect(await channel.send(message)).toEqual(telegram.posted().map(({ id }) => id));
    expect(telegram.posted().map(({ text }) => text[0])).toEqual(["a", "b", "c"]);
  });

  test("a fault inside Telegram is not a refusal, and no error shows the token", async () => {
    const attempt = () => channel.send({ key: "k", address, text: "hi" }).catch((error) => error);
    telegram.failOnce("sendMessage", 502);
    const fault = await attempt();
    expect(fault).toBeInstanceOf(Error);
    expect(fault).not.toBeInstanceOf(Refusal);
    telegram.goDown();
    expect(inspect([fault, await attempt(), await attempt()])).not.toContain(telegram.env.DROVER_TELEGRAM_TOKEN);
  });

  test("a second program on the same bot is reported, and one good poll does not clear it", async () => {
    telegram.failOnce("getUpdates", 409);
    await until("the report", () => inbox.problem);
    await hear("still there?");
    expect(inbox.problem).toContain("Another program");
  });

  test("any Markdown is accepted, and pings nobody", async () => {
    const marks = ["**", "*", "~~", "`", "\n```", "\n> ", "\n- ", "\n# ", "\n", "[", "](https://a.b/)", "](tg://user)"];
    const unit = fc.constantFrom(...marks, "@", "name", " ", "<b>", "&#64;", '"', "\\");
    await fc.assert(
      fc.asyncProperty(fc.string({ unit, maxLength: 30, size: "max" }), async (text) => {
        await channel.send({ key: "k", address, text });
        expect(telegram.posted().at(-1).pings).toEqual([]);
      }),
    );
  });

  test.each(["[\n](https://a.b/)", "` `", "**` `**", "> ` `", "![ ](https://a.b/)"])(
    "%j is not sent as an empty message",
    async (text) => {
      expect(await channel.send({ key: "k", address, text })).toHaveLength(1);
    },
  );
});

test("Markdown becomes Telegram's HTML, and code and addresses can still be copied", () => {
  expect(toHtml("# Plan\n\n> > *a* `@types/node` me@a.example\n\n```ts\na < b\n```")).toBe(
    '<b>Plan</b>\n\n<blockquote><i>a</i> <code>@types/node</code> me@a.example</blockquote>\n\n<pre><code class="language-ts">a &lt; b</code></pre>',
  );
});
