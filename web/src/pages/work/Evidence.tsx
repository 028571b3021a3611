import type { ReactNode } from "react";
import type { WorkDetail } from "../../api.ts";

export function Evidence({ evidence }: { evidence: NonNullable<WorkDetail["evidence"]> }): ReactNode {
  const { risk, reasons, findings } = evidence;
  if (reasons.length + findings.length === 0) return null;
  return (
    <section>
      <h2>Evidence</h2>
      {reasons.length > 0 && (
        <p>
          <strong>{risk === "sensitive" ? "Sensitive" : "Needs a look"}:</strong> {reasons.join("; ")}.
        </p>
      )}
      <ul>
        {findings.map(({ kind, path, text, excerpt }) => (
          <li key={`${kind} ${path} ${text}`}>
            {path && <code>{path}</code>} {text}
            {excerpt && <pre>{excerpt}</pre>}
          </li>
        ))}
      </ul>
    </section>
  );
}
