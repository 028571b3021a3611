// Scripts make the features. A model is asked only from a Worker's conflict onwards.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { Agent, fetch } from "undici";
import { bash, call, done, obedientRouter, together } from "../../test/support/scripted-model.ts";

export const REQUEST = "Implement these features";
export const titleOf = ({ name }) => basename(name);

/** Drover's own timeout is the one that counts. */
const patient = new Agent({ headersTimeout: 0 });

export function routerFor(features) {
  return (request) => {
    const cause = request.items.find(({ id, text }) => id.startsWith("evt_") && text.includes(REQUEST))?.id;
    if (!cause) return obedientRouter(request);
    const start = (feature) =>
      call("start_work", { cause, title: titleOf(feature), brief: feature.brief, intent: "execute" });
    return together(...features.map(start));
  };
}

/** The patch comes in the command, so that no sandbox needs to see the dataset. */
export function applying(patch) {
  return `git apply --ignore-whitespace <<'END_OF_PATCH'\n${readFileSync(patch, "utf8").replace(/\n$/, "")}\nEND_OF_PATCH`;
}

export function workerFor({ referencePatch, testsPatch }) {
  return [bash(["set -e", applying(referencePatch), applying(testsPatch)].join("\n")), done()];
}

export async function askModel({ chat: { messages, tools }, closed }, { modelUrl, model }) {
  const hangUp = new AbortController();
  closed.then(() => hangUp.abort());
  const key = process.env.DROVER_MODEL_KEY;
  try {
    const response = await fetch(`${modelUrl}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({ model, messages, tools }),
      dispatcher: patient,
      signal: hangUp.signal,
    });
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    const { content, tool_calls: calls } = (await response.json()).choices[0].message;
    return {
      text: content ?? "",
      calls: (calls ?? []).map(({ function: { name, arguments: args } }) => ({ name, args })),
    };
  } catch (error) {
    console.error(`${modelUrl} gave no answer: ${error.message}`);
    return { status: 502, message: error.message };
  }
}
