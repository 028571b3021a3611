import { memo, type ReactNode, startTransition, useEffect, useMemo, useRef, useState } from "react";
import { type ChangeData, Diff, getChangeKey, type RenderGutter, type ViewType } from "react-diff-view";
import type { Finding } from "../../../../src/core/evidence.ts";
import { asHunk, tokensOf } from "./colours.ts";
import { lineOf, pointsTo, type ShownFile } from "./files.ts";

const ROW_PIXELS = 20;
/** A diff's first rows are drawn at once. A short one follows whole, so that the browser's own search finds every line. */
const ROWS = { atOnce: 40, soon: 1500 };

export interface Line {
  path: string;
  line: number;
  /** Of a removed line: the commit that numbers it, or `base`. */
  removedFrom?: string;
}

/** What a page adds to the lines. */
export interface Annotations {
  /** Every row is drawn again when this changes. */
  onLine(line: Line): void;
  under(line: Line): ReactNode;
}

export interface Drawing {
  file: ShownFile;
  view: ViewType;
  findings: Finding[];
  /** What the old side is. */
  former: string;
  annotations?: Annotations;
}

/** `row` says how far down the diff it starts. */
export function Block({
  changes,
  row,
  annotations,
  ...drawing
}: Drawing & { changes: ChangeData[]; row: number }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [isDrawn, setIsDrawn] = useState(row < ROWS.atOnce);
  useEffect(() => {
    if (isDrawn || !element.current) return undefined;
    const draw = (): void => startTransition(() => setIsDrawn(true));
    const observer = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && draw(), {
      rootMargin: "600px",
    });
    observer.observe(element.current);
    const timer = row < ROWS.soon ? setTimeout(draw, 500 + 2 * row) : undefined;
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [isDrawn, row]);
  const height = changes.length * ROW_PIXELS;
  const added = (isDrawn ? changes : []).flatMap((change) => {
    const widget = annotations?.under(placeOf(change, drawing.file, drawing.former));
    return widget ? [[getChangeKey(change), widget]] : [];
  });
  const widgets = added.length > 0 ? Object.fromEntries(added) : undefined;
  return (
    <div ref={element} className="rows" style={isDrawn ? { containIntrinsicHeight: `auto ${height}px` } : { height }}>
      {isDrawn && <Rows {...{ changes, widgets }} onLine={annotations?.onLine} {...drawing} />}
    </div>
  );
}

function placeOf(change: ChangeData, { path }: ShownFile, former: string): Line {
  return { path, line: lineOf(change), removedFrom: change.type === "delete" ? former : undefined };
}

interface RowsProps extends Omit<Drawing, "annotations"> {
  changes: ChangeData[];
  widgets: Record<string, ReactNode> | undefined;
  onLine: Annotations["onLine"] | undefined;
}

/** Thousands of rows may be in the page, so a typed letter or news from the server must draw only those that it alters. */
const Rows = memo(({ changes, file, view, findings, former, widgets, onLine }: RowsProps): ReactNode => {
  const { path, fate } = file;
  const hunks = useMemo(() => [asHunk(changes)], [changes]);
  const tokens = useMemo(() => tokensOf(changes, path), [changes, path]);
  const isPointedTo = (change: ChangeData | undefined): boolean =>
    !!change && findings.some((finding) => pointsTo(finding, change, former));
  const renderGutter: RenderGutter = ({ change, side, renderDefault }) =>
    onLine && (side === "old") === (change.type === "delete") ? (
      <button
        type="button"
        className="line-number"
        tabIndex={-1}
        aria-label={`Comment on ${change.type === "delete" ? "removed " : ""}line ${lineOf(change)}`}
        onClick={() => onLine(placeOf(change, file, former))}
      >
        {renderDefault()}
      </button>
    ) : (
      renderDefault()
    );
  return (
    <Diff
      hunks={hunks}
      tokens={tokens}
      diffType="modify"
      viewType={fate === "modify" ? view : "unified"}
      renderGutter={renderGutter}
      generateLineClassName={({ changes }) =>
        changes.map((change) => (isPointedTo(change) ? `pointed-to-${change.type}` : "")).join(" ")
      }
      widgets={widgets}
    />
  );
});
