// The long crash run: npm run crash -- [--kills 50] [--seed 1] [--faults WORD]
import { parseArgs } from "node:util";
import { FAULTS } from "../test/support/crash-faults.ts";
import { crashRun } from "../test/support/crash-run.ts";
import { onEachDatabase } from "./backends.ts";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "50" },
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "" },
  },
});
const [kills, seed] = [Number(values.kills), Number(values.seed)];
const faults = Object.keys(FAULTS).filter((name) => new RegExp(values.faults).test(name));

await onEachDatabase(async (name, backend) => {
  const { messages, branches, landed } = await crashRun(backend, {
    kills,
    seed,
    faults,
    onKill: () => process.stdout.write("."),
  });
  console.log(
    `\n${name}: ${kills} kills with ${faults.length} kinds of fault, ${messages} messages each handled once, ${branches} branches, ${landed} landed once, no process left (seed ${seed})`,
  );
});
