import { expect, test } from "vitest";
import { TransactionQueue } from "../../src/store/transaction-queue.ts";

/** The order in which things run when a message comes while a Worker's step and a socket are waiting. */
async function orderOf({ wakesRouter }) {
  const [queue, order] = [new TransactionQueue(), []];
  const run = (priority, name, act = () => {}) =>
    queue.run(priority, async () => {
      order.push(name);
      act();
    });
  setImmediate(() => order.push("socket"));
  void run("conversation", "message", () => wakesRouter && queue.hurry())
    .then(() => run("dispatch", "wake-ups"))
    .then(() => run("conversation", "Router"));
  void run("upkeep", "vacuum");
  void run("work", "Worker");
  await queue.close();
  return order;
}

test("nothing comes between a message and the Router's step, and sockets come before Workers", async () => {
  expect(await orderOf({ wakesRouter: true })).toEqual(["message", "wake-ups", "Router", "socket", "Worker", "vacuum"]);
  expect(await orderOf({ wakesRouter: false })).toEqual([
    "message",
    "socket",
    "wake-ups",
    "Router",
    "Worker",
    "vacuum",
  ]);
});

test("a Router that keeps waking itself starves no socket", async () => {
  const queue = new TransactionQueue();
  let steps = 0;
  const stepsBeforeSocket = new Promise((resolve) => setImmediate(() => resolve(steps)));
  for (; steps < 50; steps++) await queue.run("conversation", async () => queue.hurry());
  expect(await stepsBeforeSocket).toBe(3);
});

test("a transaction that fails holds up no other", async () => {
  const queue = new TransactionQueue();
  const results = await Promise.allSettled([
    queue.run("work", () => Promise.reject(new Error("no"))),
    queue.run("work", async () => "yes"),
  ]);
  expect(results).toMatchObject([{ reason: { message: "no" } }, { value: "yes" }]);
});
