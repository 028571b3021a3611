import type { ReactNode } from "react";
import type { WorkDetail } from "../../api.ts";
import { Fold } from "../../components/Fold.tsx";

type Check = NonNullable<WorkDetail["checks"]>[number];

export function Checks({ checks }: { checks: Check[] }): ReactNode {
  return (
    <section>
      <h2>Checks</h2>
      {checks.length === 0 && <p className="state waiting">Not verified: no check was run</p>}
      {checks.map(({ command, by, output, ...check }) => (
        <Fold
          key={command}
          summary={
            <>
              <code>{command}</code>
              {by === "worker" && <span className="quiet">the Worker's own</span>}
              {by === "reproduction" && <span className="quiet">the reproduction, which fails without the fix</span>}
              {by === "hook" && <span className="quiet">a commit hook</span>}
              <Verdict {...check} />
            </>
          }
        >
          <pre className="bare">{by === "reproduction" ? `Without the fix:\n\n${output}` : output}</pre>
          {check.baseOutput !== undefined && <pre className="bare">{`On the base commit:\n\n${check.baseOutput}`}</pre>}
        </Fold>
      ))}
    </section>
  );
}

function Verdict({ baseOutput, doubt, flaky, couldNotRun }: Omit<Check, "command" | "by" | "output">): ReactNode {
  const shown = (state: string, text: string): ReactNode => <span className={`state aside ${state}`}>{text}</span>;
  if (couldNotRun) return shown("waiting", "Could not be run");
  if (baseOutput !== undefined) return shown("failed", "Fails, as on the base commit");
  if (doubt) return shown("failed", doubt === "fails" ? "Fails" : "Its setup fails");
  return flaky ? shown("waiting", "Passed when run again") : shown("done", "Passed");
}
