import { consult, reportOfWatchdog } from "../../roles/watchdog/consultations.ts";
import { revertPromptChange } from "../../roles/watchdog/prompt-changes.ts";
import type { Handlers } from "./handlers.ts";

export const watchingRoutes = {
  "GET /watchdog": ({ transact }) => transact(reportOfWatchdog),
  "POST /watchdog": async ({ body, transact }) => ({ id: await transact((tx) => consult(tx, body.text)) }),
  "DELETE /amendments/:id": async ({ params, transact }) => ({
    text: await transact((tx) => revertPromptChange(tx, params.id)),
  }),
} satisfies Partial<Handlers>;
