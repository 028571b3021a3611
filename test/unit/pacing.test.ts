import { expect, test } from "vitest";
import { CheckQueue } from "../../src/hosts/sandbox/check-queue.ts";
import { soundsLikeAsking } from "../../src/intake/common/asking.ts";
import { keepsGathering, pace } from "../../src/roles/triage/pace.ts";
import { until } from "../support/until.ts";

test("beyond the usual number, one more check starts each time that there is room, and only then", async () => {
  let look = Promise.withResolvers();
  const queue = new CheckQueue(() => look.promise);
  const find = async (hasRoom) => {
    const { resolve } = look;
    look = Promise.withResolvers();
    resolve(hasRoom);
    await new Promise(setImmediate);
  };
  const endings = [];
  const check = () => new Promise((end) => endings.push(end));
  for (let count = 0; count < 1000; count++) void queue.add(check, new AbortController().signal);
  const usual = await until("the first checks", () => endings.length);

  await find(false);
  expect(endings).toHaveLength(usual);
  await find(true);
  expect(endings).toHaveLength(usual + 1);
  endings[0]();
  await find(false);
  expect(endings).toHaveLength(usual + 1);
});

test("runs for evidence take no check's place, and wait while a check does", async () => {
  const queue = new CheckQueue(() => new Promise(() => {}));
  const { signal } = new AbortController();
  const [checks, extras] = [[], []];
  const settle = () => new Promise(setImmediate);
  for (let count = 0; count < 1000; count++) void queue.addExtra(() => new Promise((end) => extras.push(end)), signal);
  await settle();
  const usual = extras.length;
  for (let count = 0; count <= usual; count++) void queue.add(() => new Promise((end) => checks.push(end)), signal);
  extras[0]();
  await settle();
  expect([checks.length, extras.length]).toEqual([usual, usual]);
  checks[0]();
  await settle();
  expect([checks.length, extras.length]).toEqual([usual + 1, usual + 1]);
});

test("what sounds like a request is not gathered, and a burst of it is still paced", () => {
  const texts = ["Can somebody fix the build?", "请修复构建", "pleased with lunch", "the build is red"];
  expect(texts.map(soundsLikeAsking)).toEqual([true, true, false, false]);
  const growing = { waiting: 2, before: 1, gatheredMs: 0, heldMs: 0 };
  expect([keepsGathering("askers", growing), keepsGathering("members", growing)]).toEqual([false, true]);

  let debtUntil = 0;
  const waits = Array.from({ length: 22 }, () => {
    const paced = pace("askers", debtUntil, 0);
    debtUntil = paced.debtUntil;
    return paced.waitMs;
  });
  expect(waits.slice(18)).toEqual([0, 0, 1000, 2000]);
});
