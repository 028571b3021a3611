import type { FormEvent, ReactNode } from "react";
import { describePause, unitAgainst } from "../../../../src/core/amounts.ts";
import { api, useAction, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { costAgainst, inUnit, type Unit } from "../../format.ts";

export function Today({ chosenUnit }: { chosenUnit: Unit | undefined }): ReactNode {
  const { data: status } = useApi("GET /status", {});
  if (!status) return null;
  const { spent, limit, pausedAt } = status.today;
  const unit = pausedAt ?? chosenUnit ?? unitAgainst(spent, limit);
  return (
    <section className={pausedAt ? "card spent-today paused" : "card spent-today"} aria-labelledby="spent-today">
      <h2 id="spent-today">Today</h2>
      <p className="figure">{costAgainst(spent, limit, unit)}</p>
      <meter aria-label="Share of today's cap" value={spent[unit]} max={limit[unit] || 1} />
      {pausedAt && <p>{describePause(inUnit(limit[pausedAt], pausedAt), status.person.isOwner)}</p>}
      {status.person.isOwner && <RaiseCap key={unit} unit={unit} />}
    </section>
  );
}

function RaiseCap({ unit }: { unit: Unit }): ReactNode {
  const raising = useAction((cap: number) => api("POST /spending/cap", { body: { [unit]: cap } }));
  const raise = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    raising.mutate(Number(new FormData(form).get("cap")), { onSuccess: () => form.reset() });
  };
  return (
    <form onSubmit={raise}>
      <div className="actions">
        <label htmlFor="new-cap">New cap for today, in {unit === "usd" ? "dollars" : "tokens"}</label>
        <input id="new-cap" name="cap" type="number" min={0} step={unit === "usd" ? 0.01 : 1} required />
        <button type="submit" disabled={raising.isPending}>
          Raise the cap
        </button>
        <span className="quiet" role="status">
          {raising.data?.text}
        </span>
      </div>
      <Problem error={raising.error} />
    </form>
  );
}
