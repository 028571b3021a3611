import type { ReactNode } from "react";
import type { Stage } from "../../../../src/core/api/managing-routes.ts";
import { useApi } from "../../api.ts";

const STAGES: Record<Stage, string> = {
  open: "Open",
  unmerged: "Not merged",
  merged: "Merged",
  failed: "Failed",
  ended: "Ended",
};

interface Filter {
  stage?: Stage;
  repo?: string;
  person?: string;
  words?: string;
}

export function filterIn(search: URLSearchParams): Filter {
  const given = (name: string): string | undefined => search.get(name)?.trim() || undefined;
  const stage = (Object.keys(STAGES) as Stage[]).find((each) => each === given("stage"));
  return { stage, repo: given("repo"), person: given("person"), words: given("words") };
}

interface Props {
  filter: Filter;
  repos: string[];
  onChoose(filter: Filter): void;
}

export function Filters({ filter, repos, onChoose }: Props): ReactNode {
  const { data } = useApi("GET /people", {});
  const people = [...(data?.items.map(({ name }) => name) ?? []), ...(data?.former ?? [])];
  const choice = (key: "repo" | "person", label: string, any: string, names: string[]): ReactNode =>
    (names.length > 1 || filter[key]) && (
      <select
        aria-label={label}
        value={filter[key] ?? ""}
        onChange={({ target }) => onChoose({ ...filter, [key]: target.value })}
      >
        <option value="">{any}</option>
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    );
  return (
    <search className="works-filters">
      <div className="works-stages">
        {[undefined, ...(Object.keys(STAGES) as Stage[])].map((stage) => (
          <button
            key={stage ?? "all"}
            type="button"
            aria-pressed={stage === filter.stage}
            onClick={() => onChoose({ ...filter, stage })}
          >
            {stage ? STAGES[stage] : "All"}
          </button>
        ))}
      </div>
      <input
        type="search"
        aria-label="Title or number"
        placeholder="Title or number"
        maxLength={200}
        defaultValue={filter.words}
        onChange={({ target }) => onChoose({ ...filter, words: target.value })}
      />
      {choice("repo", "Repository", "Any repository", repos)}
      {choice("person", "Asked by", "Anybody", people)}
    </search>
  );
}
