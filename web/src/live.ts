import { useEffect, useState } from "react";
import { pathOf, queries } from "./api.ts";

const RECONNECT_MS = 1000;
/** The server speaks at once, and then at least every 25 seconds. A stream that is silent for longer has stalled. */
const SILENCE_MS = { atFirst: 5000, later: 35_000 };

/** Keeps the page up to date, and returns whether it is. Every connection starts with a change, so a new one catches up. */
export function useLive(): boolean {
  const [isLive, setIsLive] = useState(true);
  useEffect(() => {
    let source: EventSource | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const refresh = oneAtATime(() => queries.invalidateQueries());
    const disconnect = (): void => {
      clearTimeout(timer);
      source?.close();
    };
    const expectWithin = (ms: number): void => {
      clearTimeout(timer);
      timer = setTimeout(onLost, ms);
    };
    const onLost = (): void => {
      setIsLive(false);
      disconnect();
      timer = setTimeout(connect, RECONNECT_MS);
      // Where only the stream is held back, as by a proxy, this keeps the page nearly up to date.
      void refresh();
    };
    const connect = (): void => {
      disconnect();
      // A browser allows six connections to a server, which hidden tabs would use up.
      if (document.hidden) return;
      source = new EventSource(pathOf("GET /changes", {}));
      expectWithin(SILENCE_MS.atFirst);
      source.onmessage = () => {
        expectWithin(SILENCE_MS.later);
        setIsLive(true);
        void refresh();
      };
      // Browsers do not reconnect after a proxy's error page.
      source.onerror = onLost;
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      disconnect();
      document.removeEventListener("visibilitychange", connect);
    };
  }, []);
  return isLive;
}

/** Calls that come during a run make one more run after it. */
function oneAtATime(run: () => Promise<void>): () => Promise<void> {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await run();
    }
    isRunning = false;
  };
}
