import type { AgentId } from "../core/ids.ts";

/** A feature adds the names of its own signals as keys. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface FeatureSignals {}

/** Says only that some tables are worth a look. Listeners also look when they start, so a lost signal costs nothing. */
export type Signal =
  | "wake-ups"
  | "messages"
  | "triage"
  | "errands"
  | "actions"
  | "memories"
  | "summaries"
  | "unindexed"
  | "meetings"
  | "channels"
  | "pulls"
  | "landing"
  | "repos"
  | "hosts"
  | "standing"
  | "settings"
  | "jobs"
  | "work"
  | "notices"
  | "acknowledgements"
  | "decisions"
  | "spending"
  | "indexed"
  | "forgetting"
  | keyof FeatureSignals
  | "watchdog"
  | `halt:${AgentId}`;

/** PostgreSQL's channel, on which signals reach the other nodes. */
export const SIGNAL_CHANNEL = "drover";

/** A notification holds 8,000 bytes. */
const PER_NOTIFICATION = 200;

export function packSignals(sender: string, signals: Signal[]): string[] {
  return Array.from({ length: Math.ceil(signals.length / PER_NOTIFICATION) }, (_, index) =>
    [sender, ...signals.slice(index * PER_NOTIFICATION, (index + 1) * PER_NOTIFICATION)].join(" "),
  );
}

export function unpackSignals(notification: string): { sender: string; signals: Signal[] } {
  const [sender = "", ...signals] = notification.split(" ");
  return { sender, signals: signals as Signal[] };
}
