import { expect, test } from "vitest";
import { offerLessonOnProposal, remindLearners } from "../../src/features/lessons/offers.ts";
import { saveContacts } from "../../src/notices/whereabouts.ts";
import { DAY } from "../support/clock.ts";
import { shareDrover } from "../support/fixtures.ts";
import { rarely } from "../support/rarely.ts";
import { bash, call, done, obedientRouter, together, write } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";
import { PEOPLE, signIn } from "../support/team.ts";

let drover;
const files = { "README.md": "# Shop\n", "src/cart.txt": "cart\n" };
shareDrover({ files, config: { people: PEOPLE, learning: { offersPerDay: 1 } }, hasClock: true }, (shared) => {
  drover = shared;
});

const TOPIC = "shop/architecture";
const TEACHER = "Write a lesson on the architecture of shop";
const lesson = (cites) =>
  call("write_lesson", {
    overview: "A cart, and no more.",
    questions: [1, 2, 3].map((number) => ({
      situation: `Case ${number}`,
      options: ["sound", "odd", "wrong"],
      right: 0,
      reasoning: "So it is.",
      cites,
    })),
  });
const said = async (text) => (await drover.converse(text)).text;
const standingOn = async (id) => (await drover.get("/topics")).find((topic) => topic.id === id);
const ruleOffers = async () => (await drover.get("/decisions")).filter(({ kind }) => kind === "rule");
const approve = async (title) => {
  const work = await drover.ask(title, [together(write(`${title}.txt`), done())]);
  await drover.reaches(work, "go");
  await drover.decide(work, "go");
  return drover.reaches(work, "done");
};

/** Resolves to its last word. */
async function sit(rating, choices) {
  let text = await said(String(rating));
  for (const choice of choices)
    text = await said(new RegExp(`\\*\\*(\\w)\\*\\* ${choice}`).exec(text.split("of 3.**").at(-1))[1]);
  return text;
}

rarely(
  "a lesson is offered where judgement is asked: in one private line, once a day, and never during urgent work",
  async () => {
    const offers = async () =>
      (await drover.get("/notices?limit=1000")).filter(({ text }) => text.includes("about 8 minutes"));
    const sensitive = async (title, by) => {
      drover.model.script(title, [together(write(`.github/workflows/${title}.yml`), done())]);
      await drover.post(by, `start: ${title}`, { mention: true });
      return drover.reaches(await drover.workTitled(title), "go");
    };
    await approve("Plain");
    const urgent = await drover.ask("Fire", [bash("sleep 60")], { urgent: true });
    await drover.runs("sleep 60");
    await sensitive("Meanwhile", "lead");
    expect(await offers()).toEqual([]);
    await drover.api("POST", `/work/${urgent.id}/stop`);

    const { number } = await sensitive("Aloud", "lead");
    await sensitive("Later", "lead");
    const line = new RegExp(`^You are asked to judge #${number}, .* the architecture of shop[^\\n]*$`);
    expect((await offers()).map(({ room, text }) => [room, text])).toEqual([[undefined, expect.stringMatching(line)]]);
    expect(await said("skip")).toBe("Skipped.");

    const tasks = [{ key: "a", title: "First part", brief: "Begin." }];
    drover.model.script("Big goal", [call("propose_plan", { tasks })]);
    await drover.post("ops", `start ${encodeURIComponent('{"pipeline":"plan"}')}: Big goal`, { mention: true });
    const plan = await drover.reaches(await drover.workTitled("Big goal"), "preview");
    expect((await offers()).at(-1).text).toContain(`You are asked to judge #${plan.number}`);
  },
);

test("approvals earn no rule before an assessment; a lesson is made from real files, and keeps score and rating apart", async () => {
  for (const title of ["One", "Two", "Three"]) await approve(title);
  expect(await ruleOffers()).toEqual([]);

  await drover.settles();
  drover.model.router = ({ items }) =>
    call("remember", { cause: items[0].id, text: "The repository architecture is a secret plan", repo: "shop" });
  await said("note this");
  drover.model.router = obedientRouter;
  drover.model.script(TEACHER, [lesson(["src/invented.txt", "../outside"]), lesson(["src/cart.txt"])]);
  expect(await said(`learn ${TOPIC}`)).toContain("is being made");
  await drover.notice(({ text }) => text.includes("how well do you think"));
  expect(drover.model.requestsOf(TEACHER)[0].text).not.toContain("secret plan");
  expect(drover.model.resultsOf(TEACHER)[0]).toContain("no file src/invented.txt and ../outside");
  expect(await sit(5, ["sound", "odd", "wrong"])).toMatch(
    /^No\. The answer is \*\*\w\*\*: sound\. So it is\. \(See `src\/cart.txt`.*1 of 3.*5 of 5, which is more.*in 1 day/s,
  );
  expect(await standingOn(TOPIC)).toMatchObject({ state: "assessed", score: 1, rating: 5 });
  expect((await (await signIn(drover, "dev"))("GET", "/topics")).body.items.every(({ state }) => state === "new")).toBe(
    true,
  );

  await said(`learn ${TOPIC}`);
  expect(await sit(3, ["sound", "sound", "sound"])).toContain("counts as study");
  expect((await standingOn(TOPIC)).score).toBe(1);
});

test("three informed approvals earn the offer of a narrow rule, whose uses are on the timeline", async () => {
  for (const title of ["Four", "Five", "Six"]) await approve(title);
  const [offer, ...more] = await ruleOffers();
  expect([offer.text, more]).toEqual([expect.stringContaining("last 3 `quick` tasks in shop"), []]);
  await drover.api("POST", `/decisions/${offer.id}`, { answer: "go" });

  const steps = [together(write("seven.txt"), done())];
  const covered = await drover.reaches(await drover.ask("Seven", steps), "done");
  expect((await drover.get(`/work/${covered.id}`)).timeline.map(({ what }) => what)).toContain("Rule used");
  drover.model.script("By another", steps);
  await drover.post("dev", "start: By another", { mention: true });
  await drover.reaches(await drover.workTitled("By another"), "go");
  const other = await drover.ask("Other kind", [bash("sleep 60")], { pipeline: "careful" });
  expect((await drover.get(`/work/${other.id}`)).hasGo).toBe(false);
});

test("a lesson is renewed when a file that it cites changes", async () => {
  expect(await said(`overview ${TOPIC}`)).toContain("A cart, and no more.");
  drover.repo.commit({ "src/cart.txt": "basket\n" });
  await drover.reaches(await drover.ask("Look", [done()], { verb: "think" }), "done");
  expect(await said(`overview ${TOPIC}`)).toContain("is being made");
});

test("work that touches a decision record is offered that record's lesson, and does not wait", async () => {
  const record = "# 2. Store orders in Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders live in Postgres.\n";
  drover.repo.commit({ "docs/adr/0002-store-orders-in-postgres.md": record });
  drover.model.script("Move orders out of Postgres", [together(write("orders.txt"), done())]);
  await drover.post("dev", "start: Move orders out of Postgres", { mention: true });
  await drover.reaches(await drover.workTitled("Move orders out of Postgres"), "go");
  const offer = await drover.notice(({ text }) => text.includes('touches the decision "Store orders in Postgres"'));
  expect(offer.room).toBeUndefined();
});

test("reading the answers first is study; a wish to learn, said in a room, is met in private; a stray letter is conversation", async () => {
  expect(await said("answers audiences")).toContain("counts as study");
  await said("learn audiences");
  expect(await sit(1, ["Only what", "The team", "Reading it"])).toContain("gives no score");
  expect(await standingOn("audiences")).toEqual({
    id: "audiences",
    title: "who sees what",
    state: "studied",
    dueAt: expect.any(String),
  });
  expect(await said("b")).toBe("Heard: b");

  drover.model.router = obedientRouter;
  const asked = await drover.post("dev", `think ${encodeURIComponent('{"pipeline":"lesson"}')}: go`, { mention: true });
  expect((await drover.answerTo(asked)).text).toContain("in your private conversation");
  expect((await drover.notice(({ text }) => text.includes("what a go lets out"))).room).toBeUndefined();
  expect((await drover.get(`/objects/${asked}`)).intent).toBe("L");
});

test("a topic that is due is brought up, within the daily limit", async () => {
  await drover.clock.advance(365 * DAY);
  await drover.notice(({ text }) => text.startsWith("It is time to look at"));
  expect((await drover.get("/notices?limit=1000")).filter(({ text }) => text.startsWith("It is time"))).toHaveLength(1);
});

test("a reminder is never an email, and an offer on a proposal is not made along with it", async () => {
  const people = { dev: { role: "member", email: "dev@example.com" } };
  const person = { id: "dev", trust: "member" };
  const origin = { person, address: { channel: "github", room: "acme/shop" }, audience: "team" };
  const work = { number: 1, title: "Split it", repo: { name: "shop", path: "/shop" }, origin };
  const message = { id: "evt_a", kind: "message", thread: "thr_a", sender: person, senderName: "dev", text: "Hello" };
  const flags = { tainted: false, go: false, isShadow: false, verdict: "request", reason: "" };
  await (await emptyStore()).transact("work", async (tx) => {
    const told = async () => (await tx.db.selectFrom("notices").select("text").execute()).map(({ text }) => text);
    await tx.db
      .insertInto("events")
      .values({ ...message, ...flags, address: origin.address, audience: "team" })
      .execute();
    await saveContacts(tx, people, []);
    await offerLessonOnProposal(tx, work, { text: "Two parts.", edition: "2" }, 1);
    expect(await told()).toEqual([]);
    await remindLearners(tx, people, 1, new Date());
    expect(await told()).toEqual([expect.stringContaining("a lesson on the proposal")]);

    await tx.db
      .updateTable("learners")
      .set({ dueAt: new Date(0), offeredAt: null, skips: 1 })
      .execute();
    await saveContacts(tx, people, ["email"]);
    await remindLearners(tx, people, 1, new Date());
    expect(await told()).toHaveLength(1);
    await saveContacts(tx, people, []);
    await remindLearners(tx, people, 1, new Date());
    expect((await told())[1]).toContain("It is time to look at");
  });
});
