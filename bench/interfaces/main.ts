// Times what Drover offers through each interface, on a small home and on one that is ten times as large.
import { loadavg } from "node:os";
import { figure } from "../report.ts";
import { api } from "./api.ts";
import { chat, mcp } from "./chat.ts";
import { commandLine } from "./command-line.ts";
import { consolePages } from "./console.ts";
import { Home } from "./home.ts";
import { stopwatch } from "./stopwatch.ts";

/** `items` is the number of changes that wait, and of memories, timers and members. `lines` are those of each change. */
const SMALL = { items: 5, lines: 100, messages: 1000 };
const LARGE = { items: 50, lines: 1000, messages: 10_000 };

/** Chat ends by merging all that waits, and an MCP caller sees a task only after its go. */
const INTERFACES = { API: api, "Command line": commandLine, Console: consolePages, Chat: chat, MCP: mcp };

export async function interfaceTimes() {
  const [small, large] = [await timesOn(SMALL), await timesOn(LARGE)];
  for (const [name, ms] of [...large].toSorted(([, one], [, other]) => other - one))
    figure(name, ms, "ms", `${small.get(name).toFixed(0)} ms on the small home`);
  console.log(`${large.size} operations, at a load of ${loadavg()[1].toFixed(1)} over the last five minutes.`);
}

async function timesOn(size) {
  const home = await Home.start(size);
  const times = new Map();
  try {
    await home.fill();
    for (const [name, through] of Object.entries(INTERFACES))
      await through(
        home,
        stopwatch(home, (operation, ms) => times.set(`${name}: ${operation}`, ms)),
      );
    return times;
  } finally {
    await home.drover.dispose();
  }
}
