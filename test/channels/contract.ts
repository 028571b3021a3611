// What every channel must do, chat or forge. A channel's test file calls `describeChannel` with a harness for its platform.
import { randomUUID } from "node:crypto";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { Address } from "../../src/core/authority.ts";
import { type Arrival, type Channel, type Outgoing, type Reach, Undeliverable } from "../../src/core/channel.ts";
import { Refusal } from "../../src/core/errors.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { until } from "../support/until.ts";

type Awaitable<Value> = Value | Promise<Value>;

/** A user's message, as the channel should report it. */
export interface Said {
  post: string;
  address: Address & { room: string };
}

export interface Saying {
  /** It starts with a mention of Drover, in the platform's markup. */
  mention?: boolean;
  /** In the thread that this message is in, or starts. */
  thread?: Said;
  direct?: boolean;
  /** The id of the message that it replies to. */
  replyTo?: string;
  file?: { name: string; content: string };
  /** Said by a bot other than Drover. */
  byBot?: boolean;
}

/** One of Drover's messages, as the platform understood it. */
export interface Posted {
  id: string;
  address: Address;
  /** What a reader sees. Invisible characters may be left in. */
  text: string;
  /** As the platform counts it against its limit, if that is not the length of `text`. */
  length?: number;
  /** Whom the platform would notify, worked out by its rules from what was sent. */
  pings: string[];
  /** Whether the platform would unfold a link in it. */
  unfolds: boolean;
  /** Their labels. */
  buttons?: string[];
  file?: { name: string; content: string };
}

/** A platform on loopback, fresh for each test. The test of an optional method that is left out is skipped. */
export interface Platform {
  /** What `say` and `send` cannot do here. "catchUp" is for what was said while Drover was away. */
  lacks?: ("direct" | "threads" | "replies" | "files" | "bots" | "catchUp")[];
  /** The longest message. */
  limit: number;
  /** The room that `say` speaks in. */
  room: { id: string; reach: Reach };
  /** The id of the account that speaks and presses. */
  user: string;
  /** What `pings` holds when that account is mentioned. */
  ping?: string;
  /** A new channel, not yet listening. The suite acts once `listen` has called `report()` to say that all is well. */
  connect(): Promise<Channel>;
  /** With no options, in the room and in no earlier thread: on a forge, a new issue or a comment on one. */
  say(text: string, how?: Saying): Awaitable<Said>;
  /** All that Drover has posted, oldest first, as it stands now. */
  posted(): Awaitable<Posted[]>;
  /** From now on the token is refused, and open connections are closed. */
  revoke(): Awaitable<unknown>;
  edit?(said: Said, text: string): Awaitable<unknown>;
  remove?(said: Said): Awaitable<unknown>;
  press?(posted: Posted, label: string): Awaitable<unknown>;
  /** Drover's reactions to the message. */
  reactions?(said: Said): Awaitable<string[]>;
  /** Somebody deletes one of Drover's posts. */
  removePost?(posted: Posted): Awaitable<unknown>;
  /** The message's address takes no more posts, as when it is archived or locked. */
  close?(said: Said): Awaitable<unknown>;
  /** Delivers the message once more. */
  redeliver?(said: Said): Awaitable<unknown>;
  /** Whether the platform has been told that the message came. */
  isAcknowledged?(said: Said): Awaitable<boolean>;
  /** Drover cannot reach the platform until `comeUp`, but `say` still works. */
  goDown?(): Awaitable<unknown>;
  comeUp?(): Awaitable<unknown>;
  /** Accepts `after` more posts, and answers the next one with the platform's rate limit. */
  throttle?(after: number): Awaitable<unknown>;
  stop(): Awaitable<unknown>;
}

const PINGS = [
  "@channel",
  "@here",
  "@everyone",
  "@someone",
  "<!channel>",
  "<!subteam^S1>",
  "<@U1>",
  "<@&1>",
  '<at user_id="all">all</at>',
  "<b>bold</b>",
];

const visible = (text: string) => text.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
const numbered = (length: number) => Array.from({ length }, (_, line) => `line${line}end of a long text 🐑 & more`);

export function describeChannel(name: string, startPlatform: () => Promise<Platform>) {
  describe(`${name} keeps the contract of a channel`, () => {
    let platform: Platform;
    let channel: Channel;
    let inbox: MemoryInbox;
    let listening: AbortController;

    async function listen() {
      listening = new AbortController();
      inbox.isWell = false;
      channel = await platform.connect();
      channel.listen?.(inbox, listening.signal);
      await until("the channel to connect", () => inbox.isWell, 20_000);
    }

    const lacks = (ability) => platform.lacks?.includes(ability) ?? false;
    const outgoing = (to: Said, text: string, more: Partial<Outgoing> = {}) => ({
      key: randomUUID(),
      address: to.address,
      text,
      ...more,
    });

    async function hear(text: string, how?: Saying) {
      const said = await platform.say(text, how);
      return { ...said, arrival: await inbox.next(text) };
    }

    async function answer(text: string, more?: Partial<Outgoing>) {
      const said = await hear("a question", { mention: true });
      const ids = await channel.send(outgoing(said, text, more));
      return { said, ids, posts: await platform.posted() };
    }

    beforeEach(async () => {
      platform = await startPlatform();
      inbox = new MemoryInbox({ rooms: [platform.room.id] });
      await listen();
    });

    afterEach(async () => {
      listening?.abort();
      await platform?.stop();
    });

    test("talk in a room arrives with its address, reach and sender, and is not addressed", async () => {
      const { arrival, address, post } = await hear("the build is slow today");
      expect(arrival).toMatchObject({ what: { kind: "message" }, post, reach: platform.room.reach });
      expect(arrival.address).toEqual(address);
      expect(arrival.address.room).toBe(platform.room.id);
      expect(arrival.sender.id).toBe(platform.user);
      expect(arrival.isAddressed || arrival.sender.isBot || arrival.sender.isSelf).toBeFalsy();
    });

    test("a mention is addressed, and is taken off the text", async () => {
      const thread = lacks("threads") ? undefined : await hear("about the totals");
      const { arrival } = await hear("fix the rounding", { mention: true, thread });
      expect(arrival).toMatchObject({ text: "fix the rounding", isAddressed: true });
    });

    test("a direct message is addressed, and is answered in private", async ({ skip }) => {
      skip(lacks("direct"));
      const said = await hear("between us", { direct: true });
      expect(said.arrival).toMatchObject({ reach: "direct", isAddressed: true, sender: { id: platform.user } });
      expect(said.arrival.address).toEqual(said.address);
      await channel.send(outgoing(said, "of course"));
      expect((await platform.posted()).map((post) => post.address)).toEqual([said.address]);
    });

    test("a message in a thread has the thread's address, and its answer goes there", async ({ skip }) => {
      skip(lacks("threads"));
      const said = await hear("more on that", { thread: await hear("a topic") });
      expect(said.arrival.address.thread).toBeDefined();
      expect(said.arrival.address).toEqual(said.address);
      await channel.send(outgoing(said, "noted"));
      expect((await platform.posted()).map((post) => post.address)).toEqual([said.address]);
    });

    test("a reply names the post that it replies to", async ({ skip }) => {
      skip(lacks("replies"));
      const { ids } = await answer("shall I?");
      expect((await hear("yes please", { replyTo: ids[0] })).arrival.replyTo).toBe(ids[0]);
    });

    test("a bot is known as one", async ({ skip }) => {
      skip(lacks("bots"));
      const { sender } = (await hear("deploy finished", { byBot: true })).arrival;
      expect(sender.isBot).toBe(true);
      expect(sender.isSelf).toBeFalsy();
    });

    test("a message that is delivered again has the same key", async ({ skip }) => {
      skip(!platform.redeliver);
      await platform.redeliver?.(await hear("only once"));
      await hear("and then this");
      expect(inbox.arrivals.filter(({ text }) => text.includes("only once"))).toHaveLength(1);
    });

    test("history has the keys that arrived, oldest first, and keeps a thread's first message", async ({ skip }) => {
      skip(!channel.history);
      const first = await hear("history one");
      const thread = lacks("threads") ? undefined : first;
      const rest = [];
      for (const word of ["two", "three", "four"]) rest.push(await hear(`history ${word}`, { thread }));
      const keys = [first, ...rest].map(({ arrival }) => arrival.key);
      const read = async (limit) => (await channel.history?.(rest[0].address, limit))?.map(({ key }) => key) ?? [];

      expect((await read(50)).filter((key) => keys.includes(key))).toEqual(keys);
      const few = await read(2);
      expect(few.at(-1)).toBe(keys[3]);
      expect(few).not.toContain(keys[1]);
      if (thread) expect(few[0]).toBe((await read(50))[0]);
    });

    test("nothing is acknowledged before it is stored", async ({ skip }) => {
      skip(!platform.isAcknowledged);
      const stored = Promise.withResolvers<void>();
      inbox.beforeStoring = () => stored.promise;
      const said = await platform.say("hold this");
      await until("the message to be offered", () => inbox.offered.some(({ text }) => text.includes("hold this")));
      // An early acknowledgement would be there before this is answered.
      await channel.send(outgoing(said, "one moment"));
      expect(await platform.isAcknowledged?.(said)).toBe(false);
      stored.resolve();
      await until("the acknowledgement", () => platform.isAcknowledged?.(said), 20_000);
    });

    test("a message that could not be stored comes again", async () => {
      await hear("all is well so far");
      let failures = 0;
      inbox.beforeStoring = (arrivals) => {
        if (arrivals.some(({ text }) => text.includes("do not lose")) && failures++ === 0) throw new Error("Disk full");
      };
      await hear("do not lose this");
      expect(failures).toBeGreaterThan(1);
    });

    test("what was said while Drover was stopped arrives when it starts", async ({ skip }) => {
      skip(lacks("catchUp"));
      const before = await hear("before the stop");
      listening.abort();
      // The connection closes while this makes its round trip.
      await channel.send(outgoing(before, "back soon"));
      await platform.say("missed in the room");
      await platform.say("missed in the thread", { thread: lacks("threads") ? undefined : before, mention: true });
      await listen();
      await inbox.next("missed in the room");
      expect((await inbox.next("missed in the thread")).isAddressed).toBe(true);
      expect(inbox.arrivals.filter(({ text }) => text.includes("before the stop"))).toHaveLength(1);
    });

    test("an outage is reported once, and ends by itself", async ({ skip }) => {
      skip(!platform.goDown);
      await hear("before the outage");
      await platform.goDown?.();
      if (!lacks("catchUp")) await platform.say("during the outage");
      await until("the report", () => inbox.problem, 20_000);
      await platform.comeUp?.();
      await until("the report to be cleared", () => inbox.isWell, 20_000);
      if (!lacks("catchUp")) await inbox.next("during the outage");
      await hear("after the outage");
      expect(inbox.problems).toHaveLength(1);
    });

    test("an edit names the post, and has the whole new text", async ({ skip }) => {
      skip(!platform.edit);
      const said = await hear("use plan A");
      await platform.edit?.(said, "use plan B");
      const edit = await inbox.next(({ what }) => what.kind === "edit");
      expect(edit).toMatchObject({ post: said.post, sender: { id: platform.user } });
      expect(edit.address).toEqual(said.address);
      expect(edit.text).toContain("use plan B");
    });

    test("a deletion names the post", async ({ skip }) => {
      skip(!platform.remove);
      const said = await hear("never mind");
      await platform.remove?.(said);
      const deletion = await inbox.next(({ what }) => what.kind === "deletion");
      expect(deletion).toMatchObject({ post: said.post, address: { room: said.address.room } });
    });

    test("send returns the ids of its posts, which come back as Drover's own or not at all", async () => {
      const { said, ids, posts } = await answer("my own words");
      expect(posts.map(({ id, address }) => ({ id, address }))).toEqual([{ id: ids[0], address: said.address }]);
      await hear("and somebody else's");
      for (const echo of inbox.arrivals.filter(({ text }) => text.includes("my own words"))) {
        expect(echo).toMatchObject({ post: ids[0], sender: { isSelf: true } });
      }
    });

    test("a long text is split within the limit, and loses nothing", async () => {
      const lines = numbered(Math.ceil(platform.limit / 14));
      const half = Math.floor(lines.length / 2);
      const { ids, posts } = await answer([...lines.slice(0, half), "```", ...lines.slice(half), "```"].join("\n"));
      expect(posts.length).toBeGreaterThan(1);
      expect(posts.map(({ id }) => id)).toEqual(ids);
      for (const post of posts) expect(post.length ?? post.text.length).toBeLessThanOrEqual(platform.limit);
      expect(posts.flatMap(({ text }) => visible(text).match(/line\d+end.*more/g) ?? [])).toEqual(lines);
    });

    test("relayed text pings nobody, and its markup stays text", async () => {
      const words = PINGS.join(" and ");
      const disguised = "[me](tg://user?id=1), [us](!channel), &#64;everyone, &lt;!here&gt;, @**someone**";
      const { posts } = await answer(`They wrote ${words}\n\n> **${words}**\n\n\`${words}\`\n\n${disguised}`);
      expect(posts.flatMap(({ pings }) => pings)).toEqual([]);
      for (const ping of PINGS) expect(visible(posts[0].text)).toContain(ping);
    });

    test("a link is not unfolded", async () => {
      const { posts } = await answer("See https://example.com/report and [this](https://example.com/other)");
      expect(posts.map(({ unfolds }) => unfolds)).toEqual([false]);
      expect(visible(posts[0].text)).toContain("https://example.com/report");
    });

    test("a button comes back as a press, with its value and who pressed it", async ({ skip }) => {
      skip(!platform.press);
      const buttons = [
        { label: "Go", value: "go:".padEnd(64, "x") },
        { label: "Stop", value: "stop:1" },
      ];
      const { said, posts } = await answer("Ready?", { buttons });
      expect(posts[0].buttons).toEqual(["Go", "Stop"]);
      for (const { label, value } of buttons) {
        await platform.press?.(posts[0], label);
        const press = await inbox.next(({ what }) => what.kind === "press" && what.value === value);
        expect(press).toMatchObject({ sender: { id: platform.user }, reach: platform.room.reach });
        expect(press.address).toEqual(said.address);
      }
    });

    /** What has arrived since `said` that would count as somebody's word. */
    async function heardSince({ arrival: said }: { arrival: Arrival }) {
      const { arrival: last } = await hear("that is all");
      const later = inbox.arrivals.slice(inbox.arrivals.indexOf(said) + 1);
      expect(later.filter(({ at }) => at && Number.isNaN(at.getTime()))).toEqual([]);
      return later.filter((one) => one !== last && !one.sender.isSelf && one.what.kind !== "noise");
    }

    test("a request gets one reaction however often it is acknowledged, which is nobody's yes", async ({ skip }) => {
      skip(!channel.acknowledge || !platform.reactions);
      const said = await hear("a question", { mention: true });
      await channel.acknowledge?.(said.address, said.post);
      await channel.acknowledge?.(said.address, said.post);
      expect(await platform.reactions?.(said)).toHaveLength(1);
      expect(await platform.posted()).toEqual([]);
      expect(await heardSince(said)).toEqual([]);
    });

    test("an edit rewrites the post, takes its buttons away, pings nobody and is nobody's word", async ({ skip }) => {
      skip(!channel.edit);
      const { said, ids } = await answer("Ready?", { buttons: [{ label: "Go", value: "go:1" }] });
      const file = { name: "plan.md", content: "the plan" };
      const done = outgoing(said, `yes, go https://example.com/1 ${PINGS.join(" ")}`, { file });
      await channel.edit?.(ids[0], done);
      await channel.edit?.(ids[0], done);
      const posts = await platform.posted();
      expect(posts).toMatchObject([{ id: ids[0], pings: [], unfolds: false }]);
      expect(visible(posts[0].text)).toMatch(/^yes, go/);
      expect(posts[0].buttons ?? []).toEqual([]);
      expect(await heardSince(said)).toEqual([]);

      const tooLong = outgoing(said, numbered(Math.ceil(platform.limit / 14)).join("\n"));
      await expect(channel.edit?.(ids[0], tooLong)).rejects.toMatchObject({ code: "too_large" });
      if (!platform.removePost) return;
      await platform.removePost(posts[0]);
      await expect(channel.edit?.(ids[0], done)).rejects.toMatchObject({ code: "not_found" });
    });

    test("an edit in a chat keeps the mention of a person who has yet to decide", async ({ skip }) => {
      skip(!channel.edit || !platform.ping || channel.forge !== undefined);
      const { said, ids } = await answer("Shall I?", { mention: platform.user });
      await channel.edit?.(ids[0], outgoing(said, `Shall I still? ${PINGS.join(" ")}`, { mention: platform.user }));
      expect(await platform.posted()).toMatchObject([
        { text: expect.stringContaining("still"), pings: [platform.ping] },
      ]);
    });

    test("the person who must decide is mentioned once, and nobody else", async ({ skip }) => {
      skip(!platform.ping);
      const text = `${PINGS.join(" ")} ${"x".repeat(platform.limit)}`;
      const { said, posts } = await answer(text, { mention: platform.user });
      for (const post of posts) expect(post.length ?? post.text.length).toBeLessThanOrEqual(platform.limit);
      await channel.send(outgoing(said, "Shall I?", { mention: `${platform.user}> ${PINGS.join(" ")}` }));
      expect((await platform.posted()).flatMap(({ pings }) => pings)).toEqual([platform.ping]);
    });

    test("an address that is closed is undeliverable, and the channel stays well", async ({ skip }) => {
      skip(!platform.close);
      const said = await hear("a question", { mention: true });
      await platform.close?.(said);
      await expect(channel.send(outgoing(said, "an answer"))).rejects.toBeInstanceOf(Undeliverable);
      expect(inbox.problems).toEqual([]);
    });

    test("files travel both ways", async ({ skip }) => {
      skip(lacks("files"));
      const said = await platform.say("here is the log", { file: { name: "build.log", content: "error: 羊\n" } });
      const files = (await inbox.next((arrival) => arrival.files?.length)).files ?? [];
      expect(files.map((file) => file.name)).toEqual(["build.log"]);
      expect(new TextDecoder().decode(await files[0].load())).toBe("error: 羊\n");

      const file = { name: "briefing.md", content: "# The whole plan 羊\n" };
      await channel.send(outgoing(said, "In short", { file }));
      expect((await platform.posted()).flatMap((post) => post.file ?? [])).toEqual([file]);
    });

    test("a rate limit is a refusal, and is not retried", async ({ skip }) => {
      skip(!platform.throttle);
      const said = await hear("a question");
      await platform.throttle?.(0);
      await expect(channel.send(outgoing(said, "too fast"))).rejects.toBeInstanceOf(Refusal);
      expect(await platform.posted()).toEqual([]);
    });

    test("a failure after the first part has gone is not a refusal", async ({ skip }) => {
      skip(!platform.throttle);
      const said = await hear("a question");
      await platform.throttle?.(1);
      const text = numbered(Math.ceil(platform.limit / 14)).join("\n");
      const error = await channel.send(outgoing(said, text)).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(Error);
      expect(error).not.toBeInstanceOf(Refusal);
      expect(await platform.posted()).toHaveLength(1);
    });

    test("a revoked token gives one report that names its variable, and a refusal to send", async () => {
      const said = await hear("a question");
      await platform.revoke();
      const error = await channel.send(outgoing(said, "an answer")).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(Refusal);
      expect(error.code).toBe("unauthorized");
      await inbox.untilRepeated();
      expect(inbox.problems).toEqual([expect.stringMatching(/DROVER_[A-Z_]+/)]);
    });

    test("what was sent is found by its key, and nothing else is", async ({ skip }) => {
      skip(!channel.findSent);
      const message = outgoing(await hear("a question"), "the same words");
      expect(await channel.findSent?.(message)).toEqual([]);
      const ids = await channel.send(message);
      expect(await channel.findSent?.(message)).toEqual(ids);
      expect(await channel.findSent?.({ ...message, key: randomUUID() })).toEqual([]);
    });

    test("sending a key again has no effect, where the channel says so", async ({ skip }) => {
      skip(!channel.isIdempotent);
      const message = outgoing(await hear("a question"), "just once");
      expect(await channel.send(message)).toEqual(await channel.send(message));
      expect(await platform.posted()).toHaveLength(1);
    });
  });
}
