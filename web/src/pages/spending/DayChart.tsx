import type { ReactNode } from "react";
import type { Spending } from "../../api.ts";
import { inUnit, type Unit } from "../../format.ts";

type Day = Spending["days"][number];

const ROLES: Record<keyof Day["roles"], string> = {
  router: "Router",
  worker: "Workers",
  subagent: "Subagents",
  speculation: "Working ahead",
  reviewer: "Reviewers",
  watchdog: "Watchdog",
  triage: "Triage",
  embedding: "Embeddings",
};
const ROLE_NAMES = Object.keys(ROLES) as (keyof typeof ROLES)[];

export function totalOf({ roles }: Day, unit: Unit): number {
  return ROLE_NAMES.reduce((sum, role) => sum + roles[role][unit], 0);
}

export function DayChart({ days, cap, unit }: { days: Day[]; cap: number; unit: Unit }): ReactNode {
  const highest = Math.max(...days.map((day) => totalOf(day, unit)));
  // A cap far above every bar would flatten them all, so then it is only named.
  const showsCap = highest === 0 || cap <= highest * 5;
  const top = (showsCap ? Math.max(cap, highest) : highest) || 1;
  const share = (value: number): string => `${(100 * value) / top}%`;
  const nameOf = (day: Day | undefined): string =>
    new Date(`${day?.day}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });
  return (
    <figure className="card chart">
      <div className="plot">
        <div className="limit" style={{ bottom: share(showsCap ? cap : highest) }}>
          {showsCap
            ? `Today's cap ${inUnit(cap, unit)}`
            : `Highest ${inUnit(highest, unit)}, of today's cap of ${inUnit(cap, unit)}`}
        </div>
        {days.map((day) => {
          const label = `${nameOf(day)}: ${ROLE_NAMES.map((role) => `${ROLES[role]} ${inUnit(day.roles[role][unit], unit)}`).join(", ")}`;
          return (
            <div key={day.day} className="column" role="img" aria-label={label} title={label}>
              {ROLE_NAMES.map((role) => (
                <div key={role} className={role} style={{ height: share(day.roles[role][unit]) }} />
              ))}
            </div>
          );
        })}
      </div>
      <div className="axis quiet">
        <span>{nameOf(days[0])}</span>
        <span>Today</span>
      </div>
      <figcaption className="legend">
        {ROLE_NAMES.map((role) => (
          <span key={role}>
            <i className={role} /> {ROLES[role]}{" "}
            <span className="quiet">
              {inUnit(
                days.reduce((sum, day) => sum + day.roles[role][unit], 0),
                unit,
              )}
            </span>
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
