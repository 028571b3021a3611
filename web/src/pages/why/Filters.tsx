import { type ReactNode, useEffect, useState } from "react";
import { isVerdict, VERDICTS, type VerdictName } from "./verdicts.ts";

export interface Filter {
  verdict?: VerdictName;
  about?: string;
}

export function Filters({ filter, onChoose }: { filter: Filter; onChoose(filter: Filter): void }): ReactNode {
  const [typed, setTyped] = useState(filter.about ?? "");
  // A link or the back button changes the filter too.
  useEffect(() => setTyped(filter.about ?? ""), [filter.about]);
  const about = typed.trim();
  return (
    <search>
      <form
        className="actions"
        onSubmit={(event) => {
          event.preventDefault();
          onChoose({ ...filter, about });
        }}
      >
        <input
          type="search"
          aria-label="Search events"
          placeholder="Words, a sender, a room, a link or an id"
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            if (!target.value && filter.about) onChoose({ verdict: filter.verdict });
          }}
        />
        <button type="submit">Search</button>
        <select
          aria-label="Verdict"
          value={filter.verdict ?? ""}
          onChange={({ target: { value } }) => onChoose({ verdict: isVerdict(value) ? value : undefined, about })}
        >
          <option value="">Any verdict</option>
          {Object.entries(VERDICTS).map(([name, { label }]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </select>
      </form>
    </search>
  );
}
