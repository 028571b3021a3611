import { type Component, Markdown, Text } from "@earendil-works/pi-tui";
import type { NoticeView } from "../../core/api/shapes.ts";
import { forTerminal, oneLine, paragraphs } from "../../core/text.ts";
import { bold, dim, MARKS, markdownTheme } from "../common/theme.ts";

const GUTTER = 2;

interface Item {
  mark: string;
  folded: Component;
  unfolded?: Component;
}

/** The conversation so far, each item with a mark in the gutter. */
export class History implements Component {
  readonly #items: Item[] = [];
  #lastAnswered: string | undefined;
  isUnfolded = false;

  addNotice({ kind, text, details, foldMark, work, url, replyTo, answers }: NoticeView): void {
    if (answers && replyTo !== this.#lastAnswered) this.addAside(`${answers.sender} wrote: ${oneLine(answers.text)}`);
    this.#lastAnswered = replyTo;
    const markdown = (source: string): Component =>
      new Markdown(paragraphs(forTerminal(source), work && kind !== "acceptance" && url), 0, 0, markdownTheme);
    const folded = foldMark ? text.replace(foldMark, "*Ctrl+O unfolds the rest.*") : text;
    this.#items.push({
      mark: MARKS[kind],
      folded: markdown(folded),
      unfolded: details ? markdown(details) : undefined,
    });
  }

  addOwn(text: string): void {
    this.#items.push({ mark: bold("›"), folded: new Text(bold(forTerminal(text)), 0, 0) });
  }

  addAside(text: string, paint = dim): void {
    this.#items.push({ mark: " ", folded: new Text(paint(forTerminal(text)), 0, 0) });
  }

  render(width: number): string[] {
    return this.#items.flatMap(({ mark, folded, unfolded }) => {
      const rows = ((this.isUnfolded && unfolded) || folded).render(Math.max(width - GUTTER, 1));
      const isBlank = (index: number): boolean => forTerminal(rows[index] ?? "").trim() === "";
      const tight = rows.filter((_, index) => !isBlank(index) || !isBlank(index + 1));
      return ["", ...tight.map((row, index) => `${index === 0 ? mark : " "} ${row}`)];
    });
  }

  invalidate(): void {
    for (const { folded, unfolded } of this.#items) for (const part of [folded, unfolded]) part?.invalidate();
  }
}
