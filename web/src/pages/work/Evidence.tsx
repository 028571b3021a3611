import type { ReactNode } from "react";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import type { WorkDetail } from "../../api.ts";
import { Fold } from "../../components/Fold.tsx";
import { Markdown } from "../../components/Markdown.tsx";
import { Risk } from "../../components/Warnings.tsx";

type Shown = NonNullable<WorkDetail["evidence"]>;
type Finding = Shown["findings"][number];

export function Evidence({ evidence: { risk, reasons, findings } }: { evidence: Shown }): ReactNode {
  const generated = findings.filter(({ kind }) => kind === "generated");
  return (
    <section className="evidence">
      <h2>Evidence</h2>
      <p>
        <Risk risk={risk} /> {reasons.length > 0 && `${reasons.join("; ")}.`}
      </p>
      <List findings={findings.filter((each) => !generated.includes(each))} />
      {generated.length > 0 && (
        <Fold summary="Generated files">
          <List findings={generated} />
        </Fold>
      )}
    </section>
  );
}

function List({ findings }: { findings: Finding[] }): ReactNode {
  return (
    <ul>
      {findings.map(({ kind, path, text, excerpt, confirmedBy }) => (
        <li key={`${kind} ${path} ${text}`}>
          {kind === "review" && <strong>{confirmedBy ? "A fault, shown by a command " : "An opinion "}</strong>}
          {path && <code>{showHidden(path)}</code>}
          <Markdown text={text} />
          {excerpt && <pre>{showHidden(excerpt)}</pre>}
          {confirmedBy && <pre>{showHidden(`$ ${confirmedBy.command}\n${confirmedBy.output}`)}</pre>}
        </li>
      ))}
    </ul>
  );
}
