// For what no well-behaved stand-in would send: a provider's real client, before a server that a test writes byte by byte.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { chooseModels } from "../../src/model/lineup.ts";
import { dataEvent } from "./providers/wire.ts";
import { configFileOf } from "./temporary.ts";

export const KEY = "sk-a-key-that-must-stay-secret";

const MODELS = {
  anthropic: "anthropic/claude-sonnet-5-5",
  openai: "openai/gpt-6.1-sol",
  google: "google/gemini-3.8-flash",
  deepseek: "deepseek/deepseek-v4-pro",
  openrouter: "openrouter/anthropic/claude-sonnet-5.5",
  bedrock: "bedrock/us.anthropic.claude-sonnet-5-5",
  nova: "bedrock/amazon.nova-pro-v1:0",
  vertex: "vertex/gemini-3.8-flash",
  azure: "azure/gpt-6.1-sol",
  compatible: "compatible/small",
};

export const CLIENTS = Object.keys(MODELS);

export function lineupAt(client, url) {
  const id = MODELS[client];
  const settings = { url, keyVariable: "KEY", region: "us-east-1", local: false };
  const file = configFileOf(JSON.stringify({ providers: { [id.split("/")[0]]: settings } }));
  return chooseModels(file, { DROVER_MODEL: id, KEY });
}

/** Resolves to its URL. */
export async function serveRaw(respond) {
  const server = createServer(async (request, response) => respond(response, await json(request)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/api`;
}

export const refuse = (response, status, body, headers) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

export const begin = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

export const chatDelta = (delta, finish_reason) => dataEvent({ choices: [{ index: 0, delta, finish_reason }] });

/** Until the client hangs up. */
export async function streamForEver(response, eventAt) {
  begin(response);
  for (let index = 0; !response.destroyed; index++)
    await new Promise((resolve) => response.write(eventAt(index), () => setImmediate(resolve)));
}
