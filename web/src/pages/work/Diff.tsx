import { memo, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import { useApi } from "../../api.ts";
import { Fold } from "../../components/Fold.tsx";
import { Problem } from "../../components/Problem.tsx";
import { plural } from "../../format.ts";
import { type FileDiff, filesOf, type Row } from "./diff-rows.ts";

const BLOCK_ROWS = 100;
const ROW_PIXELS = 20;
/** A diff this short is drawn whole, so that the browser's own search finds every line. */
const DRAWN_AT_ONCE = 1500;
const SIGNS = { add: "+", del: "−", normal: " ", hunk: " " };

export const Diff = memo(({ id, commit }: { id: string; commit: string }): ReactNode => {
  const { data, error } = useApi("GET /work/:id/diff", { params: { id } }, { version: commit });
  const files = useMemo(() => filesOf(data?.diff ?? ""), [data]);
  if (!data?.diff) return <Problem error={error} />;
  const sum = (count: (file: FileDiff) => number): number => files.reduce((total, file) => total + count(file), 0);
  const { isCut } = data;
  const names = new Set(files.flatMap(({ name, formerName }) => [name, formerName]));
  const unshown = isCut ? data.files.filter((name) => !names.has(name)) : [];
  const isLong = sum((file) => file.rows.length) > DRAWN_AT_ONCE;
  return (
    <section className="diff">
      <h2>
        Changes <span className="quiet">{plural(files.length + unshown.length, "file")}</span>
        {!isCut && <Counts additions={sum((file) => file.additions)} deletions={sum((file) => file.deletions)} />}
      </h2>
      {isCut && <p className="problem">This diff is too large to show whole. Use drover checkout to see all of it.</p>}
      {unshown.length > 0 && (
        <Fold isOpenAtFirst summary={`${plural(unshown.length, "changed file")} not shown`}>
          <pre>{showHidden(unshown.join("\n"))}</pre>
        </Fold>
      )}
      {files.map((file) => (
        <Fold
          key={file.name}
          isOpenAtFirst
          summary={
            <>
              <span className="path">{file.name}</span>
              {file.note && <span className="quiet">{file.note}</span>}
              <Counts {...file} />
            </>
          }
        >
          {file.rows.length === 0 && (
            <p className="quiet entry">No lines to show: it is binary, empty or only moved.</p>
          )}
          {blocksOf(file.rows).map(({ start, rows }) => (
            <Block key={start} rows={rows} isLazy={isLong} />
          ))}
        </Fold>
      ))}
    </section>
  );
});

function Counts({ additions, deletions }: Pick<FileDiff, "additions" | "deletions">): ReactNode {
  return (
    <span className="counts aside">
      <span className="add">+{additions.toLocaleString("en")}</span>{" "}
      <span className="del">−{deletions.toLocaleString("en")}</span>
    </span>
  );
}

function blocksOf(rows: Row[]): { start: number; rows: Row[] }[] {
  const starts = Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, index) => index * BLOCK_ROWS);
  return starts.map((start) => ({ start, rows: rows.slice(start, start + BLOCK_ROWS) }));
}

/** In a long diff, it only holds its place until it comes near the screen. */
function Block({ rows, isLazy }: { rows: Row[]; isLazy: boolean }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [isDrawn, setIsDrawn] = useState(!isLazy);
  useEffect(() => {
    if (isDrawn || !element.current) return undefined;
    const observer = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && setIsDrawn(true), {
      rootMargin: "1500px",
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [isDrawn]);
  return (
    <div ref={element} className="rows" style={isDrawn ? undefined : { height: rows.length * ROW_PIXELS }}>
      {isDrawn && rows.map(drawRow)}
    </div>
  );
}

function drawRow({ kind, before, after, text, changed }: Row, index: number): ReactNode {
  return (
    <div key={index} className={`row ${kind}`}>
      <span className="gutter">{before}</span>
      <span className="gutter">{after}</span>
      <span className="sign">{SIGNS[kind]}</span>
      <span className="text">
        {changed ? text.slice(0, changed[0]) : text}
        {changed && <mark>{text.slice(...changed)}</mark>}
        {changed && text.slice(changed[1])}
      </span>
    </div>
  );
}
