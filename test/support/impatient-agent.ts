// The smallest ACP agent. It asks its model once per turn, gives up after a second, and quits the fourth time.
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { text as readAll } from "node:stream/consumers";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

let failures = 0;

async function ask({ prompt, sessionId }) {
  const asking = request(`${process.env.MODEL_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.MODEL_KEY}` },
    signal: AbortSignal.timeout(1000),
  }).end(JSON.stringify({ stream: true, messages: [{ role: "user", content: prompt[0].text }] }));
  const body = await once(asking, "response")
    .then(([response]) => readAll(response))
    .catch((error) => (++failures < 4 ? Promise.reject(error) : process.exit(1)));
  // Like some real ones, it takes an answer that breaks off for a whole one.
  const text = [...body.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data).choices[0]?.delta.content);
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: text.join("") } };
  send({ method: "session/update", params: { sessionId, update } });
  return { stopReason: "end_turn" };
}

const METHODS = {
  initialize: async () => ({ protocolVersion: 1, agentInfo: { name: "impatient", version: "1.0" } }),
  "session/new": async () => {
    if (!process.env.NEEDS_LOGIN) return { sessionId: "only" };
    throw Object.assign(new Error("Authentication required"), { rpcCode: -32000 });
  },
  "session/prompt": ask,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  METHODS[method]?.(params).then(
    (result) => send({ id, result }),
    ({ rpcCode = -32603, message }) => send({ id, error: { code: rpcCode, message } }),
  );
}
