import { type FormEvent, type ReactNode, useId, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { SEARCH_KINDS } from "../../../src/core/search.ts";
import { useApi } from "../api.ts";
import { Problem } from "../components/Problem.tsx";
import { useTitle } from "../format.ts";

export function SearchPage(): ReactNode {
  // In the address, so that the way back from a hit finds the same list.
  const [search, setSearch] = useSearchParams();
  const [searches, setSearches] = useState(0);
  useTitle("Search");
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const typed = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
    setSearch(typed.filter(([, value]) => value));
    // The same words may find more by now.
    setSearches(searches + 1);
  };
  const field = (name: string): { name: string; defaultValue: string } => ({
    name,
    defaultValue: search.get(name) ?? "",
  });
  return (
    <main id="main" className="page narrow why">
      <h1>Search</h1>
      <search>
        <form key={search.toString()} className="filters" onSubmit={submit}>
          <div className="actions">
            <input {...field("q")} type="search" aria-label="Words" placeholder="Words, a name or an identifier" />
            <button type="submit">Search</button>
          </div>
          <div className="actions">
            <input {...field("person")} aria-label="Person" placeholder="Person" />
            <input {...field("since")} type="date" aria-label="Since" title="Since" />
            <input {...field("before")} type="date" aria-label="Before" title="Before" />
            <select {...field("kind")} aria-label="Kind">
              <option value="">Any kind</option>
              {SEARCH_KINDS.map((kind) => (
                <option key={kind}>{kind}</option>
              ))}
            </select>
          </div>
        </form>
      </search>
      {search.size > 0 && <Hits key={searches} query={Object.fromEntries(search)} />}
    </main>
  );
}

function Hits({ query }: { query: Record<string, string> }): ReactNode {
  // A search may cost a model call, so it is not made again at every change.
  const { data, error } = useApi("GET /search", { query: { ...query, limit: 30 } }, { version: useId() });
  return (
    <div className="events">
      <Problem error={error} />
      {data?.items.length === 0 && <p className="quiet">Nothing that you may see matches.</p>}
      {data?.items.map(({ id, kind, title, at, text }) => (
        <article key={id} className="card event" aria-label={title}>
          <Link href={`/objects/${id}`} className="quiet">
            {new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" })} · {kind} · {title}
          </Link>
          <p className="as-typed">{text}</p>
        </article>
      ))}
    </div>
  );
}
