import type { ReactNode } from "react";
import { useRefusals } from "./held-answers.ts";
import { Problem } from "./Problem.tsx";

/** Held answers that did not go through. They float above the page, so that they move nothing. */
export function Refusals(): ReactNode {
  return (
    <div className="refusals">
      {useRefusals().map(({ id, name, error, dismiss }) => (
        <div key={id} className="card">
          <p className="heading">{name} did not go through</p>
          <Problem error={error} />
          <button type="button" onClick={dismiss}>
            Close
          </button>
        </div>
      ))}
    </div>
  );
}
