import { setTimeout as sleep } from "node:timers/promises";

/** Resolves to the first truthy answer of `probe`. The limit only turns a hang into a failure; it measures nothing. */
export async function until(what, probe, limitMs = Number(process.env.DROVER_TEST_PATIENCE_MS ?? 60_000)) {
  const deadline = Date.now() + limitMs;
  // Asking ever less often leaves the processor to what is being waited for.
  for (let waitMs = 25; ; waitMs = Math.min(waitMs * 1.6, 400)) {
    const answer = await probe();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(waitMs);
  }
}
