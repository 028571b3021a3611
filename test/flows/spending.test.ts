import { expect, test } from "vitest";
import { endRaisesOfLoweredCaps, limitOf, raiseLimit } from "../../src/model/spending.ts";
import { startDrover } from "../support/fixtures.ts";
import { bash, call, obedientRouter, report, say } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";
import { PEOPLE } from "../support/team.ts";

const using = (tokens, answer) => ({ ...answer, usage: { prompt_tokens: tokens, completion_tokens: 0 } });
const forEver = (tokens) => () => using(tokens, bash("true"));

test("every call is counted in tokens and money: silent ones, a subagent's, and cached tokens", async () => {
  const drover = await startDrover({ env: { DROVER_MODEL: "claude-sonnet-4-5" } });
  const usage = { prompt_tokens: 10_000, prompt_tokens_details: { cached_tokens: 6000 }, completion_tokens: 1000 };
  drover.model.router = (request) => ({ ...obedientRouter(request), usage });
  drover.model.script("Helper", [{ ...say("Helped."), usage }]);
  const steps = [call("delegate", { task: "Helper" }), say("Silent turn."), report("answer")].map((answer) => ({
    ...answer,
    usage,
  }));
  const work = await drover.ask("Metered", steps, { verb: "think" });
  await drover.resultOf(work);

  const perCall = (4000 * 3 + 6000 * 0.3 + 1000 * 15) / 1e6;
  expect((await drover.reaches(work, "done")).spent).toEqual({
    tokens: 4 * 11_000,
    usd: expect.closeTo(4 * perCall, 6),
  });
  expect((await drover.get("/status")).today).toEqual({
    spent: { tokens: 6 * 11_000, usd: expect.closeTo(6 * perCall, 6) },
    limit: { tokens: 50_000_000, usd: 20 },
  });
});

test("the default cap on money pauses a runaway Worker behind a decision; a go raises it, and a no stops the work", async () => {
  const drover = await startDrover({ env: { DROVER_MODEL: "claude-haiku-4-5" } });
  const work = await drover.ask("Runaway", forEver(1_000_000), { verb: "think" });
  await drover.reaches(work, "cap");
  expect(drover.model.requestsOf("Runaway")).toHaveLength(5);
  expect((await drover.decision(Boolean)).text).toContain("cap of $5.00, having used $5.00. Raise the cap to $10.00?");
  expect((await drover.decide(work, "perhaps")).status).toBe(400);

  await drover.restart();
  await drover.converse("go");
  await drover.decide(work, "no", /having used \$10\.00/);
  await drover.reaches(work, "stopped");
  expect(drover.model.requestsOf("Runaway")).toHaveLength(10);
});

test("the day's cap on tokens holds for a model with no price, over all Workers and the Router, with one decision", async () => {
  const drover = await startDrover({ config: { budget: { dayTokens: 100_000 }, people: PEOPLE } });
  const proceed = Promise.withResolvers();
  const work = [];
  for (const title of ["A", "B"])
    work.push(await drover.ask(title, () => proceed.promise.then(forEver(20_000)), { verb: "think" }));
  proceed.resolve();
  for (const each of work) await drover.reaches(each, "cap");
  const calls = drover.model.requests.length;
  const kept = await drover.converse("are you there?");
  expect(kept).toMatchObject({ kind: "blocked", text: expect.stringContaining("spending cap") });
  expect(await drover.get("/decisions")).toEqual([
    expect.objectContaining({ text: expect.stringContaining("today's spending cap of 100,000 tokens") }),
  ]);
  const members = await drover.answerTo(await drover.post("dev", "and me?", { mention: true }));
  expect(members.text).toContain("waits for the owner's answer");
  expect((await drover.get("/status")).today.pausedAt).toBe("tokens");
  expect(drover.model.requests).toHaveLength(calls);

  for (const title of ["A", "B"]) drover.model.script(title, report("answer"));
  await drover.converse("go");
  for (const each of work) await drover.reaches(each, "done");
  await drover.notice(({ kind, replyTo }) => kind === "answer" && replyTo === kept.replyTo);
  const { limit, pausedAt } = (await drover.get("/status")).today;
  expect([limit.tokens > 100_000, pausedAt]).toEqual([true, undefined]);
  expect((await drover.get("/spending")).caps.day).toEqual(limit);
});

test("a raise holds for its own unit, until the settings lower that cap", async () => {
  const store = await emptyStore();
  const budget = { dayUsd: 20, dayTokens: 1000, workUsd: 5, workTokens: 100 };
  const startWith = (changes) =>
    store.transact("work", async (tx) => {
      await endRaisesOfLoweredCaps(tx, { ...budget, ...changes });
      return limitOf(tx, { ...budget, ...changes }, "2027-03-01");
    });
  await startWith({});
  await store.transact("work", (tx) => raiseLimit(tx, "2027-03-01", { usd: 40 }));
  expect(await startWith({ dayTokens: 10, workUsd: 1 })).toEqual({ usd: 40, tokens: 10 });
  expect(await startWith({ dayUsd: 10 })).toEqual({ usd: 10, tokens: 1000 });
});

test.runIf(process.env.ALL_TESTS)("a call that a crash cut short is still counted", async () => {
  const drover = await startDrover();
  drover.model.intercept = () => ({ hang: true });
  await drover.say("hello");
  await drover.model.hears("router", "hello");
  await drover.kill();
  Object.assign(drover.env, { DROVER_MODEL_URL: "", DROVER_MODEL: "" });
  await drover.start();
  expect((await drover.get("/status")).today.spent.tokens).toBeGreaterThan(1000);
});

test.runIf(process.env.ALL_TESTS)("raising a cap in the settings lets paused work go on", async () => {
  const drover = await startDrover({ config: { budget: { workTokens: 10 } } });
  const work = await drover.ask("Thrifty", [report("answer")], { verb: "think" });
  await drover.reaches(work, "cap");
  drover.configure({ budget: {} });
  await drover.restart();
  await drover.reaches(work, "done");
});
