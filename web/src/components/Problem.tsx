import type { ReactNode } from "react";
import { useIsOver } from "../connection.ts";

export function Problem({ error }: { error: Error | null | undefined }): ReactNode {
  const isOver = useIsOver(error);
  return (
    error && (
      <p className={isOver ? "problem over" : "problem"} role="alert">
        {isOver ? "The connection was lost, and is back. Try again." : error.message}
      </p>
    )
  );
}
