import { customAlphabet } from "nanoid";

export type Id<Prefix extends string> = `${Prefix}_${string}`;

export type AgentId = Id<"agt">;
export type DecisionId = Id<"dec">;
export type EntryId = Id<"ent">;
export type EventId = Id<"evt">;
export type JobId = Id<"job">;
export type MeetingId = Id<"mtg">;
export type MemoryId = Id<"mem">;
export type NoticeId = Id<"ntc">;
export type ReportId = Id<"rpt">;
export type RuleId = Id<"rul">;
export type SummaryId = Id<"sum">;
export type ThreadId = Id<"thr">;
export type WorkId = Id<"wrk">;

// Models copy ids by eye, so the alphabet has no look-alikes.
const randomSuffix = customAlphabet("23456789abcdefghjkmnpqrstuvwxyz", 10);

export function newId<Prefix extends string>(prefix: Prefix): Id<Prefix> {
  return `${prefix}_${randomSuffix()}`;
}

export function isId<Prefix extends string>(prefix: Prefix, text: string): text is Id<Prefix> {
  return text.startsWith(`${prefix}_`);
}

export const ROUTER: AgentId = "agt_router";
export const WATCHDOG: AgentId = "agt_watchdog";
export const TRIAGE: AgentId = "agt_triage";
export type RevisionId = Id<"rev">;
