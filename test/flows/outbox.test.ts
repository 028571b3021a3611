import { expect, onTestFinished, test } from "vitest";
import { apiChannel } from "../../src/channels/api/api-channel.ts";
import { OWNER_BY_API, personWithId } from "../../src/core/authority.ts";
import { Undeliverable } from "../../src/core/channel.ts";
import { Refusal } from "../../src/core/errors.ts";
import { newId } from "../../src/core/ids.ts";
import { askPerson, changeOffer, closeDecision, openDecision, putToPerson } from "../../src/decisions/decisions.ts";
import { chaseDecisions } from "../../src/decisions/reminders.ts";
import { insertEvents } from "../../src/intake/common/events.ts";
import { acknowledge } from "../../src/notices/acknowledgements.ts";
import { sortOutReceipts } from "../../src/notices/due.ts";
import { eraseNotices, postNotice, wasShownBefore } from "../../src/notices/notices.ts";
import { Outbox } from "../../src/notices/outbox.ts";
import { noticesIn } from "../../src/notices/sending.ts";
import { listNotices } from "../../src/notices/views.ts";
import { findPerson, saveContacts } from "../../src/notices/whereabouts.ts";
import { emptyStore } from "../support/store.ts";
import { until } from "../support/until.ts";

/** A chat service. `faults` are used up one per send: "refuse", "lose", or "swallow" (it arrives, but the answer is lost). */
async function chatWith({ faults = [], closed = [], ...abilities } = {}) {
  const store = await emptyStore();
  const arrived = [];
  const troubles = [];
  const channel = {
    async send(message) {
      if (closed.includes(message.address.room)) throw new Undeliverable("It is archived.");
      const fault = message.address.room === "down" ? "refuse" : faults.shift();
      if (fault === "refuse") throw new Refusal("unavailable", "rate limited");
      const isKnown = abilities.isIdempotent && arrived.some(({ key }) => key === message.key);
      if (fault !== "lose" && !isKnown) arrived.push(message);
      if (fault) throw new Error("timed out");
      return [message.key];
    },
    edit: abilities.edit,
    acknowledge: abilities.acknowledge,
    isIdempotent: abilities.isIdempotent,
    findSent: abilities.canLook && (async ({ key }) => (arrived.some((message) => message.key === key) ? [key] : [])),
  };
  const rows = () => store.transact("work", ({ db }) => db.selectFrom("notices").selectAll().orderBy("seq").execute());
  return {
    store,
    arrived,
    troubles,
    rows,
    post: (lead, room = "general", more = {}) =>
      store.transact("work", (tx) =>
        postNotice(tx, {
          kind: "answer",
          lead,
          to: { address: { channel: "chat", room, thread: "t1" }, audience: "team" },
          ...more,
        }),
      ),
    run(config) {
      const outbox = new Outbox({
        store,
        channels: { chat: channel, slack: channel, github: channel, api: apiChannel, console: apiChannel },
        config: { people: {}, ...config },
        onTrouble: (_, problem) => problem && troubles.push(problem),
      });
      onTestFinished(() => outbox.stop());
      return outbox;
    },
    /** Runs an outbox, as a restart would, until all that can be sent is. */
    async drain(config) {
      const outbox = this.run(config);
      await until("the outbox", async () =>
        (await rows()).every(({ state, address }) => state === "sent" || address.room === "down"),
      );
      await outbox.stop();
      return arrived.map(({ text }) => text);
    },
  };
}

test("notices go once and in order, merged when they fall due together, to their stored address, past refusals, a dead address and a restart", async () => {
  const chat = await chatWith({ faults: ["refuse", "refuse"] });
  await chat.post("stuck", "down");
  for (const text of ["one", "two", "three"]) await chat.post(text);
  await chat.drain();
  await chat.post("four");
  expect(await chat.drain()).toEqual(["one\n\n---\n\ntwo\n\n---\n\nthree", "four"]);
  expect(chat.arrived[0].address).toEqual({ channel: "chat", room: "general", thread: "t1" });
});

test("a notice whose cause does not commit is never sent", async () => {
  const chat = await chatWith();
  const failing = chat.store.transact("work", async (tx) => {
    await postNotice(tx, { kind: "answer", lead: "too early", to: { address: { channel: "chat" }, audience: "team" } });
    throw new Error("rolled back");
  });
  await expect(failing).rejects.toThrow();
  await chat.post("real");
  expect(await chat.drain()).toEqual(["real"]);
});

test.each([
  ["an idempotency key", { isIdempotent: true, faults: ["swallow"] }, ["hi"]],
  ["a way to look, and it arrived", { canLook: true, faults: ["swallow"] }, ["hi"]],
  ["a way to look, and it was lost", { canLook: true, faults: ["lose"] }, ["hi"]],
  ["neither", { faults: ["swallow", "swallow", "swallow"] }, ["hi", "(This may be a repeat.) hi"]],
])("a send with an unknown outcome, on a channel with %s", async (_, channel, expected) => {
  const chat = await chatWith(channel);
  await chat.post("hi");
  expect(await chat.drain()).toEqual(expected);
});

test("a hundred stale notices become one digest, but an open decision is still asked", async () => {
  const chat = await chatWith();
  const decision = await chat.store.transact("work", (tx) =>
    openDecision(tx, {
      subject: { kind: "question" },
      text: "?",
      options: [],
      person: "owner",
      audience: "team",
      work: null,
    }),
  );
  for (let count = 1; count <= 100; count++) {
    await chat.post(`old ${count}`);
    if (count === 1) await chat.post("Which one?", "general", { decision: decision.id });
  }
  await chat.store.transact("work", ({ db }) =>
    db
      .updateTable("notices")
      .set({ at: new Date(0) })
      .execute(),
  );
  await chat.post("fresh");
  expect(await chat.drain()).toEqual([
    expect.stringMatching(/^100 notices from earlier.*- old 100 /s),
    "Which one?\n\n---\n\nfresh",
  ]);
  expect(chat.arrived[0].file.content).toMatch(/^old 1\n.*old 100$/s);
});

test("a long notice links to its page where a reader can reach that, and goes as a file where they cannot", async () => {
  const chat = await chatWith();
  const body = `${"Much to say. ".repeat(200)}The end.`;
  await chat.post("In short", "general", { body });
  await chat.drain();
  await chat.post("In short", "general", { body });
  await chat.drain({ publicUrl: "https://drover.example" });
  expect(chat.arrived).toMatchObject([
    { text: expect.stringContaining("in the attached file"), file: { content: expect.stringContaining(body) } },
    { text: expect.stringContaining("(The rest: https://drover.example/objects/ntc_") },
  ]);
  expect(chat.arrived[1].file).toBeUndefined();
});

test("a notice waits for the end of its person's quiet hours, and holds up nobody else's", async () => {
  const chat = await chatWith();
  const to = (id, room) => ({ to: { address: { channel: "chat", room }, audience: "team", person: { id } } });
  await chat.post("for the sleeper", "", to("sleeper", "general"));
  await chat.post("for the other", "", to("other", "general"));
  const now = new Date().getUTCHours() * 60;
  const people = { sleeper: { quiet: { from: now, until: (now + 120) % 1440 }, timezone: "UTC" }, other: {} };
  const night = chat.run({ people });
  await until("a send", () => chat.arrived.length > 0);
  await night.stop();
  expect(await chat.drain()).toEqual(["for the other", "for the sleeper"]);
});

test("a receipt gives way to its results, goes along with other news, and is sent by itself if they are slow", () => {
  const notice = (fields) => ({ state: "pending", address: { channel: "chat" }, at: new Date(0), ...fields });
  const receipt = notice({ receiptFor: ["wrk_a", "wrk_b"] });
  const [a, b] = [notice({ work: "wrk_a" }), notice({ work: "wrk_b" })];
  const isSent = { needless: [], waiting: [] };
  expect(sortOutReceipts([receipt], 5000)).toEqual({ needless: [], waiting: [receipt] });
  expect(sortOutReceipts([receipt, a, b], 5000)).toEqual({ needless: [receipt], waiting: [] });
  expect(sortOutReceipts([b, receipt, a], 5000)).toEqual(isSent);
  expect(sortOutReceipts([{ ...receipt, address: { channel: "api" } }], 5000)).toEqual(isSent);
  expect(sortOutReceipts([receipt], 13_000)).toEqual(isSent);
});

test("a receipt whose result does not come is sent with no further signal", async () => {
  const chat = await chatWith();
  await chat.post("Go for #1.", "general", { receiptFor: ["wrk_a"] });
  const almostDue = new Date(Date.now() - 11_500);
  await chat.store.transact("work", ({ db }) => db.updateTable("notices").set({ at: almostDue }).execute());
  expect(await chat.drain()).toEqual(["Go for #1."]);
});

test("somebody who has never written is reached by their address in the settings, but a lone owner in the console", async () => {
  const lead = { role: "owner", email: "lead@example.com" };
  const team = { lead, dev: { role: "member", slack: "u1", email: "dev@example.com" } };
  await (await emptyStore()).transact("work", async (tx) => {
    const reached = async (people, connected, id) => {
      await saveContacts(tx, people, connected);
      return (await findPerson(tx, personWithId(id))).address.channel;
    };
    expect(await reached({ lead }, ["email"], "owner")).toBe("api");
    expect(await reached(team, ["email"], "owner")).toBe("email");
    expect(await reached(team, ["slack", "email"], "dev")).toBe("slack");
    expect(await reached(team, [], "dev")).toBe("console");
  });
});

test("nobody is reminded of a question that has not reached them yet", async () => {
  const { store, ...chat } = await chatWith();
  const fields = {
    subject: { kind: "question" },
    text: "?",
    options: [],
    person: "owner",
    audience: "team",
    work: null,
  };
  const to = { address: { channel: "chat" }, audience: "team" };
  await store.transact("work", (tx) => askPerson(tx, to, fields));
  const noticesAfter = (minutes) =>
    store.transact("work", async (tx) => {
      await chaseDecisions(tx, {}, 60 * 60_000, Date.now() + minutes * 60_000);
      return (await tx.db.selectFrom("notices").select("id").execute()).length;
    });
  expect(await noticesAfter(600)).toBe(1);
  await chat.drain();
  expect([await noticesAfter(630), await noticesAfter(661)]).toEqual([1, 2]);
});

const TEAM = { lead: { role: "owner" }, dev: { role: "member", slack: "u1" }, ops: { role: "member", slack: "u2" } };
const inRoom = (room, id = "dev", more = {}) => ({
  address: { channel: "slack", room },
  audience: "team",
  person: personWithId(id),
  ...more,
});

function ask({ store }, to, lead = "Deliver it?") {
  return store.transact("work", async (tx) => {
    const fields = { subject: { kind: "delivery" }, text: lead, options: ["go", "no"], work: null, commit: "c1" };
    const decision = await openDecision(tx, { ...fields, person: to.person.id, audience: to.audience });
    await putToPerson(tx, decision, to, { lead });
    return decision;
  });
}

/** Stores a member's message, and returns where its answer goes. */
function hear({ store }, address, post) {
  return store.transact("work", async (tx) => {
    const [sender, audience] = [personWithId("dev"), "team"];
    const event = {
      id: newId("evt"),
      kind: "message",
      address,
      thread: "thr_a",
      post,
      sender,
      senderName: "dev",
      audience,
      tainted: false,
      text: "go",
      go: false,
      isShadow: false,
      verdict: "command",
      reason: "",
      at: new Date(),
    };
    await insertEvents(tx, [event]);
    await acknowledge(tx, event);
    return { address, audience, event: event.id, person: sender };
  });
}

test("each person who must decide is mentioned in a message of their own, and nobody for an answer or in private", async () => {
  const chat = await chatWith();
  await ask(chat, inRoom("general"));
  await ask(chat, inRoom("general", "ops"));
  await chat.drain({ people: TEAM });
  await chat.post("Done.", "", { to: inRoom("general") });
  await ask(chat, inRoom("U1", "dev", { audience: "person:dev" }));
  await chat.drain({ people: TEAM });
  expect(chat.arrived.map(({ mention }) => mention)).toEqual(["U1", "U2", undefined, undefined]);
});

test("a post whose sending was in doubt loses its buttons, past a failed edit, and no edit offers a later commit or what is forgotten", async () => {
  const [edits, refusals] = [[], [new Refusal("unavailable", "rate limited")]];
  const edit = async (post, message) =>
    refusals.length > 0 ? Promise.reject(refusals.pop()) : edits.push({ post, ...message });
  const chat = await chatWith({ canLook: true, faults: ["swallow"], edit });
  const first = await ask(chat, inRoom("general"), "First secret?");
  const second = await ask(chat, inRoom("general"), "Second?");
  await chat.drain();
  const [sent] = chat.arrived;
  await chat.store.transact("work", async (tx) => {
    await changeOffer(tx, second, { text: "Another diff", commit: "c2" });
    await closeDecision(tx, first, "go");
    await eraseNotices(tx, { id: sent.key });
  });
  chat.run();
  expect(await until("the edit", () => edits[0])).toMatchObject({
    post: sent.key,
    text: expect.stringMatching(/^\[forgotten\].*Second\?.*Answered: go 1/s),
    buttons: sent.buttons.slice(2),
  });
  expect([chat.arrived.length, edits[0].text.includes("Another diff")]).toEqual([1, false]);
});

test("a note is sent by itself if its post has been deleted, or has other readers", async () => {
  const edits = [];
  const edit = async (_, { text }) => {
    edits.push(text);
    throw new Refusal("not_found", "It is gone.");
  };
  const chat = await chatWith({ edit });
  await ask(chat, inRoom("general"));
  await chat.drain();
  const noteOn = chat.arrived[0].key;
  await chat.post("In private.", "", { to: inRoom("U1", "dev", { audience: "person:dev" }), noteOn });
  await chat.post("Passed on.", "", { to: inRoom("general"), noteOn });
  chat.run();
  await until("the notes", () => chat.arrived.length === 3);
  expect(chat.arrived.map(({ text }) => text)).toEqual(expect.arrayContaining(["In private.", "Passed on."]));
  expect(edits).toEqual([expect.stringMatching(/"no 1"\.\n\nPassed on\.$/)]);
  const held = await chat.store.transact("work", (tx) => noticesIn(tx, inRoom("general").address, noteOn));
  expect(held.at(-1).text, "Forgetting finds a note's echo by its post").toBe("Passed on.");
});

test("a reaction stands for a receipt, unless it is refused, and on a forge each answer keeps to its own comment", async () => {
  const acknowledge = async (_, post) => post === "b" && Promise.reject(new Refusal("forbidden", "It lacks a scope."));
  const chat = await chatWith({ acknowledge });
  const pull = { channel: "github", room: "o/r", thread: "1" };
  const [a, b] = [await hear(chat, pull, "a"), await hear(chat, pull, "b")];
  await chat.post("Go for A.", "", { to: a, isReceipt: true });
  await chat.post("Go for B.", "", { to: b, isReceipt: true });
  expect(await chat.drain()).toEqual(["Go for B."]);
  await chat.post("Changed.", "", { to: a, resolves: true });
  await chat.post("Because.", "", { to: b });
  await chat.drain();
  expect(chat.arrived.slice(1)).toMatchObject([
    { text: "Changed.", replyTo: "a", resolves: true },
    { text: "Because.", replyTo: "b", resolves: undefined },
  ]);
});

test("what a closed room refuses reaches its person in private, at worst in the console, and never more readers", async () => {
  const chat = await chatWith({ closed: ["old", "U2"] });
  await chat.store.transact("work", (tx) => saveContacts(tx, TEAM, ["slack"]));
  const decision = await ask(chat, await hear(chat, { channel: "slack", room: "old" }, "a"));
  const [{ at }] = await chat.rows();
  await chat.post("For ops.", "", { to: inRoom("old", "ops") });
  await chat.post("For a guest.", "", { to: inRoom("old", "guest") });
  await chat.post("For a private room.", "", { to: inRoom("old", "guest", { audience: "room:old" }) });
  await chat.drain({ people: TEAM });
  expect(chat.arrived).toMatchObject([
    {
      address: { room: "U1" },
      text: expect.stringMatching(/^This could not be posted in slack old. It is archived.\s+Deliver it/),
      buttons: { length: 2 },
      replyTo: undefined,
    },
  ]);
  const readBy = async (reader) => {
    const notices = await chat.store.transact("work", (tx) => listNotices(tx, reader, { limit: 20 }));
    const inConsole = notices.filter(({ address }) => address.channel !== "slack");
    return inConsole.map(({ text }) => text.split("\n\n").slice(1).join());
  };
  expect(await readBy(OWNER_BY_API)).toEqual(["For a guest."]);
  expect(await readBy("person:ops")).toEqual(["For ops."]);
  expect(await readBy("team")).toEqual([]);
  expect(chat.troubles).toEqual([]);
  expect(await chat.store.transact("work", (tx) => wasShownBefore(tx, decision, at))).toBe(false);
});

test("a member with no private address is told in their own console, which the owner's token cannot read", async () => {
  const store = await emptyStore();
  const people = { lead: { role: "owner" }, ann: { role: "member" }, bridged: { role: "member", api: "b" } };
  await store.transact("work", async (tx) => {
    await saveContacts(tx, people, []);
    for (const id of ["ann", "bridged"])
      await postNotice(tx, { kind: "answer", to: await findPerson(tx, personWithId(id)), lead: `For ${id}.` });
  });
  const readBy = async (reader) =>
    (await store.transact("work", (tx) => listNotices(tx, reader, { limit: 20 }))).map(({ text }) => text);
  expect(await readBy(OWNER_BY_API)).toEqual(["For bridged."]);
  expect(await readBy("person:ann")).toEqual(["For ann."]);
});
