import { Hono } from "hono";
import type { RepoView } from "../core/api.ts";
import { Refusal } from "../core/errors.ts";
import type { Repo } from "../core/repos.ts";
import type { Store } from "../store/store.ts";
import { chooseRepo, forgetRepo, listRepos } from "../work/repos.ts";
import type { Env } from "./requests.ts";

export function repoRoutes(store: Store): Hono<Env> {
  return new Hono<Env>()
    .get("/repos", async (context) =>
      context.json({ items: (await store.transact("dispatch", listRepos)).map(viewOfRepo) }),
    )
    .delete("/repos/:name", async (context) => {
      const name = context.req.param("name");
      if (context.get("caller").trust !== "owner") throw new Refusal("forbidden", "Only the owner can do that.");
      await store.transact("conversation", async (tx) => forgetRepo(tx, await chooseRepo(tx, name)));
      return context.json({ name });
    });
}

/** A variable's value may be a secret. */
function viewOfRepo({ surveyed: _, url, env, ...repo }: Repo): RepoView {
  return { ...repo, url: url ?? undefined, env: Object.keys(env) };
}
