import { Refusal } from "../core/errors.ts";
import type { Repo } from "../core/work.ts";

/** The name may be left out when there is only one. */
export function chooseRepo(repos: Repo[], name: string | undefined): Repo {
  const [only] = repos;
  const repo =
    name === undefined
      ? repos.length === 1 && only
      : repos.find((each) => each.name.toLowerCase() === name.toLowerCase());
  if (repo) return repo;
  if (!only)
    throw new Refusal("not_found", "Drover has no repository. Start it with `--repo PATH`, or add one to config.yaml.");
  const problem = name === undefined ? "Name the repository" : `There is no repository "${name}"`;
  throw new Refusal("not_found", `${problem}. There is ${repos.map((each) => each.name).join(", ")}.`);
}
