// Strict stand-ins for hosted providers: each refuses, streams and caches as its provider's documents say.
import { serveModel } from "../model-server.ts";
import { anthropic } from "./anthropic.ts";
import { deepseek } from "./deepseek.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";
import { openrouter } from "./openrouter.ts";

const WIRES = { anthropic, openai, google, deepseek, openrouter };

export const STAND_INS = Object.keys(WIRES);

/** Resolves to `{ url, refusals, usage, close }`. `answer` and `options` are those of `serveModel`. */
export function serveProvider(name, answer, options) {
  if (!WIRES[name]) throw new Error(`There is no stand-in for "${name}". Choose from ${STAND_INS.join(", ")}.`);
  return serveModel(answer, WIRES[name], options);
}
