// What a forge has said of one login's rate limit. Polling gives way first, so that Drover can still post and merge.

// What GitHub asks for when it names no time.
const DEFAULT_PAUSE_MS = 60_000;
/** Shares of the limit. Polling slows down once less than the first is left, and stops at the second. */
const PLENTY = 0.5;
const RESERVE = 0.2;
const SLOWEST = 10;

/** GitHub counts the two apart. */
export type Resource = "rest" | "graphql";

export class RateLimit {
  private readonly left = new Map<Resource, { share: number; until: number }>();
  private pausedUntil = 0;

  /** Returns whether the response is a refusal for a rate limit's sake. `complaint` is that of any refusal. */
  note(resource: Resource, { status, headers }: Response, complaint = ""): boolean {
    const numberIn = (name: string): number => Number(headers.get(name) ?? Number.NaN);
    const remaining = numberIn("x-ratelimit-remaining");
    const share = remaining === 0 ? 0 : remaining / numberIn("x-ratelimit-limit");
    const resetInMs = numberIn("x-ratelimit-reset") * 1000 - (Date.parse(headers.get("date") ?? "") || Date.now());
    if (share >= 0 && resetInMs > 0) this.left.set(resource, { share, until: Date.now() + resetInMs });

    const retryAfterMs = numberIn("retry-after") * 1000;
    // A secondary limit may show in nothing but its words.
    const isNamed = status === 429 || (status === 403 && /rate limit/i.test(complaint));
    if (retryAfterMs > 0) this.pausedUntil = Date.now() + retryAfterMs;
    else if (isNamed && !this.isUsedUp(resource)) this.pausedUntil = Date.now() + DEFAULT_PAUSE_MS;
    return [403, 429].includes(status) && this.isUsedUp(resource);
  }

  isUsedUp(resource: Resource): boolean {
    return Date.now() < this.pausedUntil || this.shareOf(resource) === 0;
  }

  /** How many of its usual intervals polling should take. It is infinite while only the reserve is left. */
  slowdown(): number {
    const spare = this.shareOf("rest") - RESERVE;
    return spare > 0 ? Math.min(Math.ceil((PLENTY - RESERVE) / spare), SLOWEST) : Infinity;
  }

  private shareOf(resource: Resource): number {
    const left = this.left.get(resource);
    return left && Date.now() < left.until ? left.share : 1;
  }
}

/** With a slowdown of 3, every third round. */
export function isDue(round: number, slowdown: number): boolean {
  return Number.isFinite(slowdown) && round % slowdown === 0;
}
