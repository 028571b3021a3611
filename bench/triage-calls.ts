// What a busy room costs. The logs span hours, so the rules and the pacing run on a simulated clock.
import { soundsLikeAsking } from "../src/intake/common/asking.ts";
import { screen } from "../src/intake/rules.ts";
import { GATHER, keepsGathering, pace } from "../src/roles/triage/pace.ts";
import { readLogs } from "./irc-logs.ts";

/** Per 100 messages of the Ubuntu logs, if all senders have this trust. */
export function triageCalls(dataFolder: string, trust: "member" | "outsider") {
  const logs = readLogs(dataFolder)
    .filter(({ room }) => room === "ubuntu")
    .map(({ messages }) => spreadOverMinutes(messages.filter(({ isSystem }) => !isSystem)));
  const waits = ({ text }) => screen({ trust, text, isWatched: true, isAllowed: true }).verdict === "pending";
  const laneOf = ({ text }) => (trust === "member" && soundsLikeAsking(text) ? "askers" : `${trust}s`);
  const lanes = logs.flatMap((log) => [...Map.groupBy(log.filter(waits), laneOf)]);
  const calls = lanes.reduce((sum, [lane, messages]) => sum + callsFor(messages, lane), 0);
  return (100 * calls) / logs.flat().length;
}

/** The logs give only the minute. */
function spreadOverMinutes(messages) {
  return [...Map.groupBy(messages, ({ at }) => at.getTime())].flatMap(([minute, same]) =>
    same.map(({ text }, index) => ({ text, time: minute + (60_000 * index) / same.length })),
  );
}

function callsFor(messages, lane) {
  let [calls, now, debtUntil] = [0, 0, 0];
  for (let queue = messages; queue.length > 0; calls++) {
    now = Math.max(now, queue[0].time);
    const started = now;
    const heldMs = pace(lane, debtUntil, now).waitMs;
    const arrived = () => queue.findLastIndex(({ time }) => time <= now) + 1;
    let [before, waiting] = [0, arrived()];
    while (keepsGathering(lane, { before, waiting, gatheredMs: now - started, heldMs })) {
      now += GATHER.quietMs;
      [before, waiting] = [waiting, arrived()];
    }
    debtUntil = pace(lane, debtUntil, now).debtUntil;
    queue = queue.slice(Math.min(waiting, GATHER.enough));
  }
  return calls;
}
