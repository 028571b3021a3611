import { useMutation } from "@tanstack/react-query";
import { type ReactNode, type RefObject, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import type { ViewType } from "react-diff-view";
import type { Comparison } from "../../../../src/core/api/review-routes.ts";
import type { Finding } from "../../../../src/core/evidence.ts";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import { shortCommit } from "../../../../src/core/short-commit.ts";
import { api, queries, useApi } from "../../api.ts";
import { plural } from "../../format.ts";
import { Fold } from "../Fold.tsx";
import { Problem } from "../Problem.tsx";
import type { Annotations } from "./Block.tsx";
import { Counts, FileDiff } from "./FileDiff.tsx";
import { FileTree } from "./FileTree.tsx";
import { filesOf, inReadingOrder, type ShownFile } from "./files.ts";
import { isWide } from "./is-wide.ts";

/** Passing through a change on the way to another is no look at it. */
const LOOK_MS = 2000;
const VIEW_KEY = "drover.diff-view";
const NONE: Finding[] = [];

export interface ViewerProps {
  id: string;
  commit: string;
  annotations?: Annotations;
}

export function Viewer({ id, commit, annotations }: ViewerProps): ReactNode {
  const revision = { id, commit };
  const [since, setSince] = useState("looked");
  const [view, setView] = useState(keptView);
  const { data: answer, error } = useApi(
    "GET /work/:id/revisions/:commit",
    { params: revision, query: { since: since || undefined } },
    { version: commit, keepsLast: true },
  );
  // React then lays out a long diff in slices, between which the page responds.
  const data = useDeferredValue(answer);
  const { commits = [], viewed = [] } = useApi("GET /work/:id/revisions", { params: { id } }).data ?? {};
  const { evidence } = useApi("GET /work/:id", { params: { id } }).data ?? {};
  const findings = evidence?.commit === commit ? evidence.findings : NONE;
  const parsed = useMemo(() => filesOf(data?.diff ?? ""), [data]);
  const files = useMemo(() => inReadingOrder(parsed, findings), [parsed, findings]);
  const byPath = useMemo(() => Map.groupBy(findings, ({ path }) => path), [findings]);

  const [marks, setMarks] = useState<Record<string, boolean>>({});
  const { mutate: noteLook, error: unnoted } = useMutation({
    mutationFn: (file?: { digest: string; isViewed: boolean }) =>
      api("POST /work/:id/looks", { params: { id }, body: { commit, file } }),
    onSettled: (_, __, file) => file && queries.invalidateQueries({ queryKey: ["GET /work/:id/revisions"] }),
  });
  const section = useLook(data !== undefined, noteLook);
  if (!data) return <Problem error={error} />;
  if (!data.diff && !data.since && !data.isCut) return null;

  const digests = new Map(data.digests.map(({ path, digest }) => [path, digest]));
  const digestOf = ({ path }: ShownFile): string => digests.get(path) ?? `${commit} undone`;
  const isViewed = (file: ShownFile): boolean => marks[digestOf(file)] ?? viewed.includes(digestOf(file));
  const sum = (count: (file: ShownFile) => number): number => files.reduce((total, file) => total + count(file), 0);
  const otherView = view === "split" ? "unified" : "split";
  // What has changed since a look is shown, since the person may have asked for it.
  const foldedTests = evidence?.commit === commit && !data.since ? evidence.foldedTests : [];
  let row = 0;
  return (
    <section className="changes" aria-label="Changes" ref={section}>
      <div className="actions">
        <h2>
          Changes{" "}
          <span className="quiet">
            {plural(new Set(files.map(({ path }) => path)).size + data.unshown.length, "file")}
          </span>
          {!data.isCut && (
            <Counts additions={sum((file) => file.additions)} deletions={sum((file) => file.deletions)} />
          )}
        </h2>
        {commits.length > 1 && !data.isCut && (
          <select aria-label="Compare with" value={data.since ?? ""} onChange={({ target }) => setSince(target.value)}>
            <option value="">The whole change</option>
            {commits.map(
              (each, index) =>
                each !== commit && (
                  <option key={each} value={each}>
                    Since revision {index + 1}, {shortCommit(each)}
                  </option>
                ),
            )}
          </select>
        )}
        <button
          type="button"
          className="wide-only"
          onClick={() => {
            localStorage.setItem(VIEW_KEY, otherView);
            setView(otherView);
          }}
        >
          Show {otherView}
        </button>
      </div>
      <Problem error={error ?? unnoted} />
      <Omissions {...data} isSinceLook={since === "looked"} />
      <div className="changes-body">
        {files.length > 1 && (
          <FileTree
            files={files}
            isViewed={isViewed}
            hasFindings={({ path }) =>
              !!byPath.get(path)?.some(({ kind }) => kind !== "generated" && kind !== "new-tests")
            }
          />
        )}
        <div className="files">
          {files.map((file) => {
            const start = row;
            row += file.hunks.reduce((total, { changes }) => total + changes.length, 2);
            const isWhole = data.whole.includes(file.path);
            return (
              <FileDiff
                key={`${data.since} ${file.key}`}
                {...{ file, revision, view, annotations, isWhole }}
                row={start}
                isNewTests={foldedTests.includes(file.path)}
                findings={byPath.get(file.path) ?? NONE}
                former={(file.isCompared && data.since) || "base"}
                isViewed={isViewed(file)}
                onViewed={(isViewed) => {
                  setMarks({ ...marks, [digestOf(file)]: isViewed });
                  noteLook({ digest: digestOf(file), isViewed });
                }}
              />
            );
          })}
        </div>
      </div>
    </section>
  );
}

/** A narrow screen has no room for two sides, and no button to leave them by. */
function keptView(): ViewType {
  return localStorage.getItem(VIEW_KEY) === "split" && isWide() ? "split" : "unified";
}

/** Gives the ref of what must stay on the screen for a moment to count as a look. */
function useLook(isShown: boolean, onLook: (file: undefined) => void): RefObject<HTMLElement | null> {
  const element = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!isShown || !element.current) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const observer = new IntersectionObserver((seen) => {
      clearTimeout(timer);
      if (seen.at(-1)?.isIntersecting) timer = setTimeout(() => document.hidden || onLook(undefined), LOOK_MS);
    });
    observer.observe(element.current);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [isShown, onLook]);
  return element;
}

/** All that a go covers, and that the lines below do not show. */
function Omissions({
  diff,
  isCut,
  unshown,
  since,
  undone,
  isSinceLook,
}: Comparison & { isSinceLook: boolean }): ReactNode {
  const names = (paths: string[], fate: string): ReactNode =>
    paths.length > 0 && (
      <Fold isOpenAtFirst summary={`${plural(paths.length, "changed file")} ${fate}`}>
        <pre className="bare">{showHidden(paths.join("\n"))}</pre>
      </Fold>
    );
  return (
    <>
      {since && (
        <p className="since">
          {diff || undone.length > 0 ? "This is only what has changed" : "Nothing has changed"} since{" "}
          {isSinceLook && "you looked at "}
          <code>{shortCommit(since)}</code>. Go and Merge cover the whole change.
        </p>
      )}
      {isCut && <p className="problem">This diff is too large to show whole. Use drover checkout to see all of it.</p>}
      {names(unshown, "not shown")}
      {names(undone, "taken out of the change")}
    </>
  );
}
