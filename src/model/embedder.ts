// The embedding model that the settings name, from a provider or in this process.
import { embedMany } from "ai";
import type { ConfigFile } from "../core/config-file.ts";
import { loadOptional } from "../core/optional.ts";
import { locate, type ModelName, nameOf } from "./lineup.ts";

export interface Embedder extends ModelName {
  /** How many texts to give it at a time. */
  batch: number;
  embed(texts: string[], signal: AbortSignal): Promise<{ vectors: number[][]; tokens?: number }>;
}

/** As much of the package as is used. It is too large to install for its types. */
interface Transformers {
  pipeline(task: "feature-extraction", model: string, options: object): Promise<Extractor>;
}
type Extractor = (texts: string[], options: object) => Promise<{ tolist(): number[][] }>;

const TRANSFORMERS = "@huggingface/transformers";

export async function chooseEmbedder(file: ConfigFile, env: NodeJS.ProcessEnv): Promise<Embedder | undefined> {
  const id = file.config.models.embedding;
  if (!id) return undefined;
  const local = /^local\/(.+)/.exec(id)?.[1];
  // A server that the settings call "local" is that server.
  if (local && !file.config.providers.local) return inProcess(local);

  const fault = (problem: string) => file.faultAt(["models", "embedding"], problem);
  const { providerName, provider, name, connection } = locate(id, file, env, fault);
  if (!provider.connectEmbedding) throw fault(`is "${id}", but ${providerName} has no embedding models.`);
  const model = await provider.connectEmbedding(connection, name);
  return {
    ...nameOf(providerName, provider, name, connection),
    batch: 64,
    async embed(values, abortSignal) {
      const { embeddings, usage } = await embedMany({ model, values, abortSignal, maxRetries: 0 });
      return { vectors: embeddings, tokens: usage.tokens || undefined };
    },
  };
}

/** It is loaded at its first use, which may be a download, and again after a load that failed. */
function inProcess(name: string): Embedder {
  let loading: Promise<Extractor> | undefined;
  const load = async (): Promise<Extractor> => {
    const { pipeline } = await loadOptional<Transformers>(
      "A local embedding model",
      `${TRANSFORMERS}@4.3.2`,
      () => import(TRANSFORMERS),
    );
    return pipeline("feature-extraction", name, { dtype: "fp32", session_options: { intraOpNumThreads: 1 } });
  };
  return {
    id: `local/${name}`,
    provider: "local",
    name,
    isLocal: true,
    // It computes on the thread that also answers people.
    batch: 4,
    async embed(texts) {
      loading ??= load().catch((error: unknown) => {
        loading = undefined;
        throw error;
      });
      const extract = await loading;
      return { vectors: (await extract(texts, { pooling: "mean", normalize: true })).tolist() };
    },
  };
}
