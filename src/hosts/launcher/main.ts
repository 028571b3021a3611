// The launcher's process. It ends with the server, however that ends.
import { type Execution, execute, type Outcome } from "./execute.ts";

export type Launch = { id: number; execution: Execution };
export type Answer = "ready" | { id: number; outcome: Outcome };

for (const ending of ["disconnect", "error"]) process.on(ending, () => process.exit());
process.on("message", async ({ id, execution }: Launch) => {
  process.send?.({ id, outcome: await execute(execution) } satisfies Answer);
});
process.send?.("ready" satisfies Answer);
