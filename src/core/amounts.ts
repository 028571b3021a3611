// How spending is shown against its caps. The console uses this too.

export interface Amount {
  usd: number;
  tokens: number;
}

export type Unit = keyof Amount;

/** A model with no known price counts in tokens alone. */
export function unitOf({ usd, tokens }: Amount): Unit {
  return usd === 0 && tokens > 0 ? "tokens" : "usd";
}

/** Money, unless over half of the tokens are used, and their cap is the nearer. */
export function unitAgainst(spent: Amount, limit: Amount): Unit {
  return spent.tokens / limit.tokens > Math.max(spent.usd / limit.usd || 0, 0.5) ? "tokens" : unitOf(spent);
}

export function describePause(cap: string, isForOwner: boolean): string {
  return `Drover is paused at today's cap of ${cap}, until ${isForOwner ? "you raise" : "the owner raises"} it or the day ends.`;
}
