import { getAgent } from "../../agent/agents.ts";
import type { AnswerOf } from "../../core/api/routes.ts";
import { ROUTER } from "../../core/ids.ts";
import type { Repo } from "../../core/repos.ts";
import { PROVIDERS } from "../../model/providers.ts";
import { addRepo, chooseRepo, forgetRepo, listRepos, repoAt } from "../../work/repos.ts";
import { HAS_DEMO, openDemo } from "./demo.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const setupRoutes = ({ home, modelConnection, runner }: ServerParts) =>
  ({
    "GET /repos": async ({ transact }) => ({ items: (await transact(listRepos)).map(viewOfRepo) }),

    async "POST /repos"({ body, transact }) {
      const location = body.location.trim();
      await runner.places.verify(repoAt(home, location));
      return viewOfRepo(await transact((tx) => addRepo(tx, home, location, null)));
    },

    async "DELETE /repos/:name"({ params: { name }, transact }) {
      await transact(async (tx) => forgetRepo(tx, await chooseRepo(tx, name)));
      return { name };
    },

    "GET /setup": async () => ({
      providers: Object.entries(PROVIDERS).map(([name, { defaultModel = "" }]) => ({ name, defaultModel })),
      hasDemo: HAS_DEMO,
    }),
    "POST /setup/model": async ({ body, transact }) => ({
      model: await modelConnection.connect(body, await transact((tx) => getAgent(tx, ROUTER))),
    }),
    "POST /setup/demo": async ({ context }) => ({ url: await openDemo(new URL(context.req.url).origin) }),
  }) satisfies Partial<Handlers>;

function viewOfRepo({ surveyed: _, isPublic: __, url, host, forge, env, ...repo }: Repo): AnswerOf<"POST /repos"> {
  return {
    ...repo,
    url: url ?? undefined,
    host: host ?? undefined,
    forge: forge ? `${forge.channel} ${forge.room}` : undefined,
    env: Object.keys(env),
  };
}
