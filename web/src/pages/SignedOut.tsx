import type { ReactNode } from "react";
import { Problem } from "../components/Problem.tsx";
import mark from "../mark.svg";

export function SignedOut({ problem }: { problem: string | undefined }): ReactNode {
  return (
    <main className="page narrow centred">
      <img src={mark} alt="" width={40} height={40} />
      <h1>Sign in to Drover</h1>
      <p className="quiet">
        Run <code>drover open</code> where Drover runs, or ask its owner for a link. Each link works once.
      </p>
      <Problem error={problem ? new Error(problem) : undefined} />
    </main>
  );
}
