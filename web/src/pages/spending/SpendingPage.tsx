import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { type Spending, useApi } from "../../api.ts";
import { Figures } from "../../components/Figures.tsx";
import { Problem } from "../../components/Problem.tsx";
import { inUnit, plural, type Unit, unitOf, useTitle } from "../../format.ts";
import { ByPerson } from "./ByPerson.tsx";
import { DayChart, totalOf } from "./DayChart.tsx";
import { Today } from "./Today.tsx";

export function SpendingPage(): ReactNode {
  const [days, setDays] = useState(14);
  const [chosenUnit, setUnit] = useState<Unit>();
  const { data, error } = useApi("GET /spending", { query: { days } }, { everyMs: 10_000 });
  useTitle("Spending");
  const total = (unit: Unit): number => data?.days.reduce((sum, day) => sum + totalOf(day, unit), 0) ?? 0;
  const unit = chosenUnit ?? unitOf({ usd: total("usd"), tokens: total("tokens") });
  return (
    <main id="main" className="page">
      <div className="work-head">
        <h1>Spending</h1>
        <div className="actions">
          <select aria-label="Unit" value={unit} onChange={(event) => setUnit(event.target.value as Unit)}>
            <option value="usd">Money</option>
            <option value="tokens">Tokens</option>
          </select>
          <select aria-label="Period" value={days} onChange={(event) => setDays(Number(event.target.value))}>
            {[7, 14, 30, 90].map((count) => (
              <option key={count} value={count}>
                Last {count} days
              </option>
            ))}
          </select>
        </div>
      </div>
      <Problem error={error} />
      <Today chosenUnit={chosenUnit} />
      {data && (
        <>
          <Totals spending={data} total={inUnit(total(unit), unit)} />
          <section>
            <h2>By day and role</h2>
            <DayChart days={data.days} cap={data.caps.day[unit]} unit={unit} />
          </section>
          <ByPerson people={data.people} unit={unit} />
          <ByWork spending={data} unit={unit} />
        </>
      )}
    </main>
  );
}

function Totals({
  spending: { days, inputTokens, cachedTokens, attention },
  total,
}: {
  spending: Spending;
  total: string;
}): ReactNode {
  const perTask = (amount: number): string => (attention.finished > 0 ? (amount / attention.finished).toFixed(1) : "–");
  const figures = {
    [`Spent in ${days.length} days`]: total,
    "Cache hit rate": inputTokens > 0 ? `${Math.round((100 * cachedTokens) / inputTokens)}%` : "–",
    "Notices per finished task": perTask(attention.notices),
    "Decisions per finished task": perTask(attention.decisions),
  };
  return (
    <div>
      <Figures values={figures} />
      <p className="quiet outcome">{plural(attention.finished, "task")} ended in this period.</p>
    </div>
  );
}

function ByWork({ spending: { work, caps }, unit }: { spending: Spending; unit: Unit }): ReactNode {
  return (
    <section>
      <h2>
        Costliest work <span className="quiet">against its cap, which starts at {inUnit(caps.work[unit], unit)}</span>
      </h2>
      {work.length === 0 && <p className="quiet">None yet.</p>}
      <ul className="list">
        {work.map(({ id, number, title, spent, limit }) => (
          <li key={id}>
            <Link href={`/work/${id}`} className="work-line">
              <span className="number">#{number}</span>
              <span className="title">{title}</span>
              <meter aria-label="Share of its cap" value={spent[unit]} max={limit[unit]} />
              <span className="amount">{inUnit(spent[unit], unit)}</span>
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}
