// Scores the Router's configured model on what people are doing. Each message is one request, and nothing is carried out.

import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import PQueue from "p-queue";
import { parse } from "yaml";
import { declare } from "../src/agent/tool.ts";
import { batchItem } from "../src/context/window/inline.ts";
import { callsIn } from "../src/context/window/window.ts";
import { readConfigFile } from "../src/core/config-file.ts";
import { homeOf } from "../src/core/home.ts";
import { newId } from "../src/core/ids.ts";
import { Registry } from "../src/core/slots.ts";
import { lessons } from "../src/features/lessons/feature.ts";
import { pipelines } from "../src/features/pipelines/feature.ts";
import { timers } from "../src/features/timers/feature.ts";
import { callModel } from "../src/model/call.ts";
import { chooseModels, HOW_TO_CONNECT } from "../src/model/lineup.ts";
import { readPrompt } from "../src/roles/common/prompt.ts";
import { namedStarts, routerTools } from "../src/roles/common/slots.ts";
import { describePipelines } from "../src/roles/router/board.ts";
import { intentOf } from "../src/roles/router/intent.ts";
import { routerRole } from "../src/roles/router/router.ts";
import { loadTeam } from "../src/roles/team/team.ts";
import { atLeast, atMost } from "./report.ts";

const BOARD = `## Board
Repositories: shop
Open work:
- wrk_7kq2m9x4ab #1 Add CSV export (running)
- wrk_c3vn8p5hde #2 Fix the login redirect (waiting for a go)
Ended lately:
- wrk_f6rt4w2jgh #3 Speed up search (stopped)`;

const home = homeOf(process.env);
const file = readConfigFile(home.config);
const team = loadTeam(home);
const { roles, timeoutMs } = await chooseModels(file, process.env);
const [model] = roles.router;
if (!model) throw new Error(`No model is connected. ${HOW_TO_CONNECT}`);

const registry = new Registry();
registry.register(
  [pipelines, lessons, timers].flatMap((feature) => feature({ home, file, config: file.config, team })),
);
const starts = namedStarts.in({ registry });

const fixed = {
  instructions: readPrompt(import.meta.dirname, "../src/roles/router/router.md"),
  tools: declare(routerRole(home, {}, { zones: file.config }, 0, routerTools.in({ registry })).tools),
};

async function classify(text) {
  const messages = [
    { role: "user", content: `${batchItem(newId("evt"), text)}\n\n${BOARD}\n${describePipelines(starts)}` },
  ];
  const reply = await callModel(model, { ...fixed, messages }, timeoutMs, new AbortController().signal);
  if (reply.kind !== "answer") return reply.kind;
  const intents = callsIn(reply.message).map(({ tool, input }) => intentOf(tool, input ?? {}, starts));
  // Plain text, and a look into the past, are on the way to a direct answer.
  return ["B", "A", "D", "L"].find((intent) => intents.includes(intent)) ?? "C";
}

const cases = parse(readFileSync(new URL("intents.yaml", import.meta.url), "utf8")).flatMap(Object.entries);
// In the file's order, a reader who plays the model would see each pair side by side.
const mixed = cases.toSorted(([, a], [, b]) => hash("sha256", a).localeCompare(hash("sha256", b)));
const queue = new PQueue({ concurrency: Number(process.env.AT_ONCE ?? 4) });
const results = await queue.addAll(
  mixed.map(([label, text]) => async () => ({ label, text, given: await classify(text) })),
);
const wrong = results.filter(({ label, given }) => label !== given);
for (const { label, given, text } of wrong) console.log(`${label} taken for ${given}: ${text}`);
atLeast(`Right, of ${results.length}, by ${model.id}`, 100 * (1 - wrong.length / results.length), 95, "%");
atMost(
  "Thinking aloud taken for an order",
  wrong.filter(({ label, given }) => label === "A" && given === "B").length,
  0,
  "times",
);
