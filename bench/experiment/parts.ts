// The runs of each part. Those in one group go at the same time, which only runs that mostly sleep may do.
import { run } from "./run.ts";
import { soak } from "./soak.ts";

const SEEDS = [1, 2, 3, 4, 5];

const one = (shape) => (options) =>
  run({ setUp: "drover", seed: 1, ...shape, ...options }).then((result) => ({ ...shape, ...result }));
const seedsOf = (setUp) => SEEDS.map((seed) => one({ setUp, seed }));
const inTurn = (runs) => runs.map((each) => [each]);
const inPairs = (runs) => Object.values(Object.groupBy(runs, (_, index) => Math.floor(index / 2)));
/** Twenty requests, shared among as many servers as keep a slow rate from taking hours. */
const atRate = (eventsPerMinute, servers = 1) =>
  SEEDS.slice(0, servers).map((seed) => one({ seed, eventsPerMinute, requests: 20 / servers }));
const withBugs = (share) => one({ share, areBugs: true, requests: 5, config: { speculation: { share } } });

export const PARTS = {
  drover: inTurn(seedsOf("drover")),
  routed: inTurn(seedsOf("routed")),
  interleaving: inPairs(seedsOf("interleaving")),
  blocking: [seedsOf("blocking")],
  delegating: inPairs(seedsOf("delegating")),
  rates: [atRate(1, 5), atRate(400)],
  sweep: [atRate(10, 2), atRate(100)],
  ahead: [[withBugs(0), withBugs(0.25)]],
  scale: [[one({ requests: 200 })]],
  soak: [[soak]],
};
