import type { ReactNode } from "react";
import type { Spending } from "../../api.ts";
import { inUnit, type Unit } from "../../format.ts";

/** These are spent before anybody has asked for anything. */
const NOBODY = new Map([
  ["shared", "Triage of members' messages"],
  ["guesses", "Working ahead"],
  ["outsiders", "Triage of outsiders' messages"],
]);

export function ByPerson({ people, unit }: { people: Spending["people"]; unit: Unit }): ReactNode {
  const total = people.reduce((sum, { spent }) => sum + spent[unit], 0);
  return (
    <section aria-labelledby="by-person">
      <h2 id="by-person">By person</h2>
      {people.length === 0 && <p className="quiet">Nothing yet.</p>}
      <ul className="list">
        {people
          .toSorted((a, b) => b.spent[unit] - a.spent[unit])
          .map(({ name, spent }) => (
            <li key={name} className="work-line">
              <span className={NOBODY.has(name) ? "title quiet" : "title"}>{NOBODY.get(name) ?? name}</span>
              <meter aria-label="Share of all spending" value={spent[unit]} max={total || 1} />
              <span className="amount">{inUnit(spent[unit], unit)}</span>
            </li>
          ))}
      </ul>
    </section>
  );
}
