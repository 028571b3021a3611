import type { Inbox } from "../../core/channel.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Backoff } from "../../core/retry.ts";
import { retry } from "../../core/retry.ts";
import { redact } from "../../core/secrets.ts";

const BACKOFF: Backoff = { firstMs: 200, longestMs: 60_000 };
// Connections drop and come back all the time, which is no news.
const FAILURES_WORTH_TELLING = 3;
// A connection that is made and lost at once, again and again, must not be retried at full speed.
const STEADY_AFTER_MS = 30_000;

/**
 * Runs `attempt` again and again until `signal` aborts, waiting longer after each failure. An attempt is one connection
 * or one poll. Returning says that all is well; one that lasts says so sooner by calling `working`.
 * A `Refusal` is reported at once in its own words, and an outage once it persists, in the words of its first report.
 */
export function stayConnected(
  platform: string,
  inbox: Pick<Inbox, "report">,
  signal: AbortSignal,
  attempt: (working: () => void) => Promise<void>,
): void {
  let failures = 0;
  let outage: string | undefined;
  let startedAt = 0;

  function working(): void {
    failures = 0;
    outage = undefined;
    if (!signal.aborted) inbox.report();
  }

  function onFailure(error: unknown): "reset" | undefined {
    failures += 1;
    if (error instanceof Refusal && error.code !== "unavailable") {
      inbox.report(redact(error.message));
    } else if (failures >= FAILURES_WORTH_TELLING) {
      outage ??= redact(`Drover gets no news from ${platform}, and keeps trying. ${messageOf(error)}`);
      inbox.report(outage);
    }
    return Date.now() - startedAt > STEADY_AFTER_MS ? "reset" : undefined;
  }

  async function connect(): Promise<void> {
    startedAt = Date.now();
    await attempt(working);
    working();
  }

  async function run(): Promise<void> {
    while (!signal.aborted) await retry(connect, { backoff: BACKOFF, signal, onFailure }).catch(() => {});
  }

  void run();
}

const BEFORE_CONNECTING = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

/** Whether a request surely never reached the platform, so that its failure may be a `Refusal`. */
export function neverConnected(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ("code" in error && BEFORE_CONNECTING.has(String(error.code))) || neverConnected(error.cause);
}
