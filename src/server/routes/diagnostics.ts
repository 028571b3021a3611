import { callsIn } from "../../context/window/window.ts";
import type { Diagnostics } from "../../core/api/shapes.ts";
import { redact } from "../../core/secrets.ts";
import type { Tx } from "../../store/store.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

const LATEST = 200;

export const diagnosticsRoutes = ({ models, modelConnection, runner }: ServerParts) =>
  ({
    "GET /diagnostics": ({ transact }) =>
      transact(async (tx) => ({
        sandboxProblem: runner.condition().problems[0],
        outages: models.outages().map(({ model, reason, remedy }) => ({ model, reason: redact(reason), remedy })),
        caveats: modelConnection.caveats(),
        calls: await latestCalls(tx),
        answers: await latestAnswers(tx),
      })),
  }) satisfies Partial<Handlers>;

async function latestCalls({ db }: Tx): Promise<Diagnostics["calls"]> {
  const rows = await db
    .selectFrom("modelCalls")
    .select(["at", "role", "model", "outcome", "ms", "inputTokens", "cachedTokens", "outputTokens"])
    .orderBy("seq", "desc")
    .limit(LATEST)
    .execute();
  return rows.reverse().map(({ at, outcome, ms, ...call }) => ({
    at: at.toISOString(),
    ...call,
    outcome: outcome ?? undefined,
    ms: ms ?? undefined,
  }));
}

async function latestAnswers({ db }: Tx): Promise<Diagnostics["answers"]> {
  const rows = await db
    .selectFrom("entries")
    .innerJoin("agents", "agents.id", "entries.agent")
    .select(["role", "body"])
    .orderBy("entries.seq", "desc")
    .limit(LATEST)
    .execute();
  return rows
    .reverse()
    .flatMap(({ role, body }) =>
      body.kind === "answer" ? { role, tools: callsIn(body.message).map(({ tool }) => tool) } : [],
    );
}
