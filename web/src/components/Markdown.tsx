// Markdown becomes React elements, never HTML, so tags in anybody's text show as they were typed.

import { isValidElement, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { showHidden } from "../../../src/core/hidden-characters.ts";
import { Anchor } from "./Anchor.tsx";

const PLUGINS = [remarkGfm];

// Text has no place in the page's own outline.
const Heading = ({ children }: { children?: ReactNode }): ReactNode => <p className="heading">{children}</p>;

const COMPONENTS: Components = {
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
  a: ({ href, children }) => <Anchor href={href}>{children}</Anchor>,
  // Loading an image would tell its server that, and when, the text was read.
  img: ({ src, alt }) => <Anchor href={String(src ?? "")}>Image: {alt || "no description"}</Anchor>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  code: ({ className, children }) =>
    className === "language-diff" ? (
      <code>{showHidden(String(children)).trimEnd().split("\n").map(diffLine)}</code>
    ) : (
      <code>{showHidden(String(children ?? ""))}</code>
    ),
};

/** Leaves out a diff and the list of its files. Any other block, such as a failure's output, stays. */
const WITHOUT_DIFF: Components = {
  pre: ({ children }) =>
    isValidElement<{ className?: string }>(children) &&
    /^language-diff(stat)?$/.test(children.props.className ?? "") ? null : (
      <pre>{children}</pre>
    ),
};

export const Markdown = memo(
  ({ text, hidesDiff }: { text: string; hidesDiff?: boolean }): ReactNode => (
    <div className="markdown">
      <ReactMarkdown
        remarkPlugins={PLUGINS}
        components={{ ...COMPONENTS, ...(hidesDiff && WITHOUT_DIFF), strong: strongIn(text) }}
      >
        {text}
      </ReactMarkdown>
    </div>
  ),
);

/** Whether it has a code block in the language `diff`. */
export function hasDiff(markdown: string): boolean {
  return /^`{3,}diff$/m.test(markdown);
}

/** Among programmers, `__init__` is a name far more often than it is emphasis. */
function strongIn(source: string): Components["strong"] {
  return ({ node, children }) =>
    source[node?.position?.start.offset ?? -1] === "_" ? <>__{children}__</> : <strong>{children}</strong>;
}

function diffLine(line: string, index: number): ReactNode {
  const kind = /^(diff |index |new file|--- |\+\+\+ |@@)/.test(line)
    ? "meta"
    : line.startsWith("+")
      ? "add"
      : line.startsWith("-")
        ? "del"
        : "";
  return (
    <span key={index} className={`line ${kind}`}>
      {line}
      {"\n"}
    </span>
  );
}
