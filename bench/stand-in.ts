// Puts a provider's strict stand-in in front of an OpenAI-compatible server, so that any model can answer behind its rules.
import { parseArgs } from "node:util";
import { Agent, request as post } from "undici";
import { STAND_INS, serveProvider } from "../test/support/providers/index.ts";

const USAGE = `Usage: scripts/node bench/stand-in.ts PROVIDER URL [--port N] [--model NAME]
  PROVIDER  ${STAND_INS.join(", ")}
  URL       the server that answers, such as http://127.0.0.1:8080/v1. Its key, if it needs one, goes in UPSTREAM_KEY
  --model   the model to ask it for; otherwise the one that each request names`;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { port: { type: "string", default: "0" }, model: { type: "string" } },
});
const [provider, upstream = ""] = positionals;
if (!STAND_INS.includes(provider) || !/^https?:\/\//.test(upstream)) {
  console.error(USAGE);
  process.exit(2);
}

// An answer may take many minutes.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

async function ask({ chat: { messages, tools }, body, closed }) {
  const hangUp = new AbortController();
  void closed.then(() => hangUp.abort());
  const key = process.env.UPSTREAM_KEY;
  const response = await post(`${upstream.replace(/\/$/, "")}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({
      model: flags.model ?? body.model ?? provider,
      messages,
      tools: tools?.length ? tools : undefined,
    }),
    signal: hangUp.signal,
    dispatcher,
  });
  if (response.statusCode !== 200) return { status: response.statusCode, message: await response.body.text() };
  const [{ message, finish_reason: finish }] = (await response.body.json()).choices;
  return {
    text: message.content ?? "",
    reasoning: message.reasoning_content ?? undefined,
    calls: (message.tool_calls ?? []).map((call) => ({ name: call.function.name, args: call.function.arguments })),
    finish: finish === "stop" ? undefined : finish,
  };
}

const { url, usage, refusals } = await serveProvider(
  provider,
  (request) =>
    ask(request).catch((error) => ({ status: 502, message: `${upstream} gave no answer: ${error.message}` })),
  {
    port: Number(flags.port),
    pingMs: 5000,
    onRefusal: ({ rule, message }) => console.log(`Refused (${rule}): ${message}`),
  },
);

function printTotals() {
  const share = ((100 * usage.cachedTokens) / (usage.inputTokens || 1)).toFixed(1);
  console.log(
    `Requests accepted: ${usage.requests}. Refused: ${refusals.length}. Blocks dropped: ${usage.droppedBlocks}. ` +
      `Read from the cache: ${share}% of ${usage.inputTokens} input tokens.`,
  );
}

process.on("SIGUSR2", printTotals).on("exit", printTotals);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());
console.log(`Set providers.${provider}.url to ${url}\nFor the totals so far: kill -USR2 ${process.pid}`);
