import { useMutation } from "@tanstack/react-query";
import { Fragment, type ReactNode, useMemo, useRef, useState } from "react";
import { type ChangeData, getChangeKey, type HunkData } from "react-diff-view";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import { api, pathOf } from "../../api.ts";
import { plural } from "../../format.ts";
import { Markdown } from "../Markdown.tsx";
import { Problem } from "../Problem.tsx";
import { Block, type Drawing } from "./Block.tsx";
import { blocksOf, type ShownFile } from "./files.ts";

const IMAGE = /\.(png|jpe?g|gif|webp)$/i;

interface Props extends Drawing {
  revision: { id: string; commit: string };
  row: number;
  isViewed: boolean;
  onViewed(isViewed: boolean): void;
  /** It could not be compared with the earlier revision. */
  isWhole: boolean;
  /** It is folded at first, as a generated file is. */
  isNewTests: boolean;
}

export function FileDiff({ revision, row, isViewed, onViewed, isWhole, isNewTests, ...drawing }: Props): ReactNode {
  const { file, findings } = drawing;
  const isGenerated = findings.some(({ kind }) => kind === "generated");
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? !(isViewed || isGenerated || isNewTests);
  const element = useRef<HTMLDivElement>(null);
  // Folding a file from far down in it would otherwise carry its reader past the files that follow.
  const backToTop = (): void => {
    if (element.current && element.current.getBoundingClientRect().top < 0) element.current.scrollIntoView();
  };
  const notes = [
    file.note,
    isGenerated && "generated",
    isNewTests && "new tests, run and reviewed",
    isWhole && "shown whole",
  ]
    .filter(Boolean)
    .join(", ");
  return (
    <div ref={element} className="file" id={file.key}>
      <div className="file-head">
        <button
          type="button"
          className="plain"
          aria-expanded={isOpen}
          onClick={() => {
            backToTop();
            setChoice(!isOpen);
          }}
        >
          <span className="path">{file.name}</span>
          {notes && <span className="quiet">{notes}</span>}
        </button>
        {file.hunks.length > 0 && <Counts {...file} />}
        <label>
          <input
            type="checkbox"
            aria-label={`Viewed ${file.path}`}
            checked={isViewed}
            onChange={({ target }) => {
              backToTop();
              setChoice(undefined);
              onViewed(target.checked);
            }}
          />
          Viewed
        </label>
      </div>
      {isOpen &&
        findings.map(({ kind, text, lines }) => (
          <div key={`${kind} ${text}`} className="file-finding">
            {kind === "review" && <strong>The Reviewer{lines?.[0] && `, on line ${lines[0].from}`}</strong>}
            <Markdown text={text} />
          </div>
        ))}
      {isOpen && file.hunks.length > 0 && <Hunks revision={revision} row={row} {...drawing} />}
      {isOpen && file.hunks.length === 0 && <NoLines revision={revision} file={file} />}
    </div>
  );
}

export function Counts({ additions, deletions }: Pick<ShownFile, "additions" | "deletions">): ReactNode {
  return (
    <span className="counts">
      <span className="add">+{additions.toLocaleString("en")}</span>{" "}
      <span className="del">−{deletions.toLocaleString("en")}</span>
    </span>
  );
}

function Hunks({ revision, row, ...drawing }: Drawing & Pick<Props, "revision" | "row">): ReactNode {
  const { path, hunks, fate } = drawing.file;
  const [opened, setOpened] = useState<number[]>([]);
  const source = useMutation({
    async mutationFn() {
      const answer = await api("GET /work/:id/revisions/:commit/file", { params: revision, query: { path } });
      return showHidden(await answer.text())
        .replace(/\n$/, "")
        .split("\n");
    },
  });
  // A gap comes before each hunk, and one after the last.
  const parts = useMemo(
    () =>
      [...hunks, undefined].map((hunk, index) => {
        const { from, shift } = endOf(hunks[index - 1]);
        const to = hunk ? hunk.newStart : source.data ? source.data.length + 1 : undefined;
        const shown = opened.includes(index) ? source.data?.slice(from - 1, to && to - 1) : undefined;
        const context = (shown ?? []).map(
          (content, at): ChangeData => ({
            type: "normal",
            isNormal: true,
            content,
            oldLineNumber: from + at + shift,
            newLineNumber: from + at,
          }),
        );
        const mayGoOn = hunks
          .at(-1)
          ?.changes.slice(-3)
          .every(({ type }) => type === "normal");
        const hidden = to === undefined ? mayGoOn && "the rest" : to > from && plural(to - from, "unchanged line");
        return { index, hidden: !shown && hidden, blocks: [...blocksOf(context), ...blocksOf(hunk?.changes ?? [])] };
      }),
    [hunks, opened, source.data],
  );
  const open = (index: number): void => {
    setOpened([...opened, index]);
    if (!source.data) source.mutate();
  };
  let next = row;
  return (
    <>
      {parts.map(({ index, hidden, blocks }) => (
        <Fragment key={index}>
          {hidden && fate === "modify" && (
            <button type="button" className="gap" disabled={source.isPending} onClick={() => open(index)}>
              Show {hidden} <span>{hunks[index]?.content.replace(/^@@.*?@@/, "")}</span>
            </button>
          )}
          {opened.at(-1) === index && <Problem error={source.error} />}
          {blocks.map((changes) => {
            next += changes.length;
            const key = getChangeKey(changes[0] as ChangeData);
            return <Block key={key} changes={changes} row={next - changes.length} {...drawing} />;
          })}
        </Fragment>
      ))}
    </>
  );
}

/** The new file's first line after it, and how far the old file's numbers are ahead there. */
function endOf(hunk: HunkData | undefined): { from: number; shift: number } {
  if (!hunk) return { from: 1, shift: 0 };
  const from = hunk.newStart + hunk.newLines;
  return { from, shift: hunk.oldStart + hunk.oldLines - from };
}

function NoLines({ revision, file }: Pick<Props, "revision" | "file">): ReactNode {
  if (!IMAGE.test(file.path))
    return <p className="quiet entry">No lines to show: the file is binary, empty or only moved.</p>;
  const addressOf = (side: string, path: string): string =>
    pathOf("GET /work/:id/revisions/:commit/file", { params: revision, query: { path, side } });
  return (
    <div className="pair entry">
      {file.fate !== "add" && <Picture caption="On the base" address={addressOf("before", file.formerPath)} />}
      {file.fate !== "delete" && <Picture caption="With the change" address={addressOf("after", file.path)} />}
    </div>
  );
}

function Picture({ caption, address }: { caption: string; address: string }): ReactNode {
  const [hasFailed, setHasFailed] = useState(false);
  return (
    <figure>
      <figcaption className="quiet">{caption}</figcaption>
      {hasFailed ? (
        <p className="problem">The file cannot be shown. It may be over 2 MB, or its host may be offline.</p>
      ) : (
        <img src={address} alt={`The image. ${caption}`} loading="lazy" onError={() => setHasFailed(true)} />
      )}
    </figure>
  );
}
