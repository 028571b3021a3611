// Timeouts that count only the time in which this process runs, so that closing a laptop's lid kills nothing.

const TICK_MS = 500;

export interface Timeout {
  signal: AbortSignal;
  /** Starts counting again from nothing. */
  refresh(): void;
  clear(): void;
}

export function awakeTimeout(ms: number, reason?: string): Timeout {
  const controller = new AbortController();
  const tick = Math.min(TICK_MS, ms);
  let left = ms;
  // Ticks that fall due during a sleep are not made up for, so counting them counts only time awake.
  const timer = setInterval(() => {
    left -= tick;
    if (left > 0) return;
    clearInterval(timer);
    controller.abort(reason);
  }, tick);
  return {
    signal: controller.signal,
    refresh: () => {
      left = ms;
      timer.refresh();
    },
    clear: () => clearInterval(timer),
  };
}
