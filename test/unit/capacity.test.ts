import { expect, test } from "vitest";
import { readPressure } from "../../src/hosts/limits/pressure.ts";
import { Health } from "../../src/model/health.ts";
import { nextLimit } from "../../src/work/capacity.ts";

const CALM = { memoryBytes: 16e9, freeBytes: 12e9, waitingShare: 0.1 };
const limitAfter = (before, { elapsedMs = 2000, ...conditions }) =>
  nextLimit(before, elapsedMs, { setting: undefined, running: 0, machine: CALM, msSinceBusy: Infinity, ...conditions });

test.each([
  ["an idle machine lets no more than the usual number start in one go", 32, { elapsedMs: Infinity }, 32],
  ["it rises by a step once the places are taken", 32, { running: 32 }, 36],
  ["it falls back as the work ends", 60, { running: 10 }, 32],
  ["the machine's memory bounds it", 62, { running: 62 }, 62],
  [
    "no machine takes more than 128",
    128,
    { running: 128, machine: { ...CALM, memoryBytes: 1e12, freeBytes: 1e12 } },
    128,
  ],
  ["busy processors keep it from rising", 40, { running: 40, machine: { ...CALM, waitingShare: 0.9 } }, 32],
  ["so does memory that is mostly used", 40, { running: 40, machine: { ...CALM, freeBytes: 3e9 } }, 32],
  ["and a machine that cannot be read", 32, { running: 32, machine: undefined }, 32],
  ["memory that is running out lets only two run", 32, { running: 20, machine: { ...CALM, freeBytes: 2e8 } }, 2],
  ["a rate limit lowers it", 32, { running: 20, msSinceBusy: 5000 }, 8],
  ["it then recovers in steps", 8, { running: 8, msSinceBusy: 31_000 }, 12],
  ["and wholly after a rest", 8, { elapsedMs: 60_000, msSinceBusy: 90_000 }, 32],
  ["the setting is never passed", 4, { setting: 4, running: 4 }, 4],
  ["not even by the limit for a busy provider", 1, { setting: 1, msSinceBusy: 0 }, 1],
  ["a high setting holds on busy processors", 64, { setting: 64, machine: { ...CALM, waitingShare: 1 } }, 64],
  ["but not at a rate limit", 64, { setting: 64, msSinceBusy: 0 }, 8],
])("the limit on Workers: %s", (_, before, conditions, limit) => {
  expect(limitAfter(before, conditions)).toBe(limit);
});

test("a rate limit counts as a busy provider, and one request's fault or a refused key does not", () => {
  const model = { id: "acme/large", provider: "acme", name: "large" };
  const busyAfter = (fault) => {
    const health = new Health();
    health.failed(model, { kind: "unavailable", reason: "no", ...fault }, 5, 7);
    return health.busyAt(model);
  };
  const faults = [{}, { rests: "provider", retryAfterMs: 1000 }, { rests: "request" }, { remedy: "Check the key." }];
  expect(faults.map(busyAfter)).toEqual([7, 7, -Infinity, -Infinity]);
});

test.runIf(process.platform === "linux")("this machine's pressure can be read", () => {
  const { memoryBytes, freeBytes, waitingShare } = readPressure();
  expect([freeBytes > 0 && freeBytes <= memoryBytes, waitingShare >= 0 && waitingShare <= 1]).toEqual([true, true]);
});
