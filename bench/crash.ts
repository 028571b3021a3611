// The long crash run: npm run crash -- [--kills 50] [--seed 1]
import { parseArgs } from "node:util";
import { crashRun } from "../test/support/crash-run.ts";
import { onEachDatabase } from "./backends.ts";

const { values } = parseArgs({
  options: { kills: { type: "string", default: "50" }, seed: { type: "string", default: "1" } },
});
const [kills, seed] = [Number(values.kills), Number(values.seed)];

await onEachDatabase(async (name, backend) => {
  const { messages, branches } = await crashRun(backend, { kills, seed, onKill: () => process.stdout.write(".") });
  console.log(
    `\n${name}: ${kills} kills, ${messages} messages each handled once, ${branches} branches, no process left (seed ${seed})`,
  );
});
