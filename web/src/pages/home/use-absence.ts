import { useEffect, useState } from "react";

const LAST_SEEN = "drover.last-seen";
const AWAY_SINCE = "drover.away-since";
const ABSENCE_MS = 60 * 60_000;
const BEAT_MS = 30_000;

/** When this browser last had Drover in front of it before a long absence. The tab remembers until that is dismissed. */
export function useAbsence(): { since: string | null; dismiss(): void } {
  const [since, setSince] = useState(look);
  useEffect(() => {
    const update = (): void => setSince(look());
    const beat = setInterval(update, BEAT_MS);
    document.addEventListener("visibilitychange", update);
    return () => {
      clearInterval(beat);
      document.removeEventListener("visibilitychange", update);
    };
  }, []);
  const dismiss = (): void => {
    sessionStorage.removeItem(AWAY_SINCE);
    setSince(null);
  };
  return { since, dismiss };
}

function look(): string | null {
  if (!document.hidden) {
    const last = Number(localStorage.getItem(LAST_SEEN));
    if (last && Date.now() - last > ABSENCE_MS) sessionStorage.setItem(AWAY_SINCE, new Date(last).toISOString());
    localStorage.setItem(LAST_SEEN, String(Date.now()));
  }
  return sessionStorage.getItem(AWAY_SINCE);
}
