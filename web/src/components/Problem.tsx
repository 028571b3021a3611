import type { ReactNode } from "react";

export function Problem({ error }: { error: Error | null | undefined }): ReactNode {
  return (
    error && (
      <p className="problem" role="alert">
        {error.message}
      </p>
    )
  );
}
