import type { Model } from "./lineup.ts";

/** Ollama may have to load the model first. */
const PATIENCE_MS = 60_000;

/** What its owner should know about a model that answers, each with its remedy. Asks the server, but spends no tokens. */
export async function caveatsOn({ ollama }: Model): Promise<string[]> {
  await ollama?.inspect(AbortSignal.timeout(PATIENCE_MS));
  return ollama?.caveats() ?? [];
}
