// The launcher's process. It ends with the server, however that ends.
import { type Execution, execute, type Outcome } from "./execute.ts";

export type Order = { id: number; execution: Execution };
export type Answer = { id: number; outcome: Outcome };

process.on("disconnect", () => process.exit());
process.on("message", async ({ id, execution }: Order) => {
  process.send?.({ id, outcome: await execute(execution) } satisfies Answer);
});
