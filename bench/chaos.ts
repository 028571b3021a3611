// The long run of faults on a cluster: npm run chaos -- [--faults 200] [--messages 5000] [--tasks 90] [--changes 40] [--seed 1]
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ISOLATED } from "../test/support/namespaces.ts";

const [program, ...words] = [...ISOLATED, process.execPath, join(import.meta.dirname, "../test/support/chaos-run.ts")];
process.exitCode = spawnSync(program, [...words, ...process.argv.slice(2)], { stdio: "inherit" }).status ?? 1;
