import { useEffect, useState } from "react";
import { pathOf, queries } from "./api.ts";

const RECONNECT_MS = 1000;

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
    const connect = (): void => {
      disconnect();
      // A browser allows six connections to a server, which hidden tabs would use up.
      if (document.hidden) return;
      source = new EventSource(pathOf("GET /changes", {}));
      source.onmessage = () => {
        setIsLive(true);
        void refresh();
      };
      // Browsers do not reconnect after a proxy's error page.
      source.onerror = () => {
        setIsLive(false);
        disconnect();
        timer = setTimeout(connect, RECONNECT_MS);
        void queries.invalidateQueries({ queryKey: ["GET /status"] });
      };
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
