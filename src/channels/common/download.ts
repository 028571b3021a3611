import { Refusal } from "../../core/errors.ts";
import { USER_AGENT } from "./user-agent.ts";

const LARGEST_FILE_BYTES = 10 * 1024 * 1024;
const TIMEOUT_MS = 60_000;

/** No error names the address, which may hold a token. `fetch` drops `authorization` when sent on to another host. */
export async function download(url: string, headers: Record<string, string> = {}): Promise<Uint8Array> {
  const response = await fetch(url, {
    headers: { "user-agent": USER_AGENT, ...headers },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw new Refusal("unavailable", `The file could not be fetched (HTTP ${response.status}). Send it again.`);
  }
  return readLimited(response.body);
}

/** Counts what comes, since a declared size may be missing or wrong. */
export async function readLimited(body: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > LARGEST_FILE_BYTES) {
      throw new Refusal("too_large", "The file is larger than 10 MB. Send the part that matters.");
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
