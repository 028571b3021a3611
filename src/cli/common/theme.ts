import { styleText } from "node:util";
import type { EditorTheme, MarkdownTheme } from "@earendil-works/pi-tui";
import type { NoticeKind } from "../../core/messages.ts";

type Paint = (text: string) => string;

const paint =
  (format: Parameters<typeof styleText>[0]): Paint =>
  (text) =>
    styleText(format, text);

export const bold = paint("bold");
export const dim = paint("dim");
const accent = paint("cyan");
export const warning = paint("yellow");
export const danger = paint("red");
const success = paint("green");

export const MARKS: Record<NoticeKind, string> = {
  acceptance: accent("→"),
  decision: warning("?"),
  blocked: warning("!"),
  failure: danger("✗"),
  abandoned: dim("✗"),
  answer: success("●"),
};

export const markdownTheme: MarkdownTheme = {
  heading: bold,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: String,
  codeBlockBorder: () => "",
  quote: dim,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic: paint("italic"),
  strikethrough: paint("strikethrough"),
  underline: paint("underline"),
  highlightCode: (code, language) => code.split("\n").map(language === "diff" ? paintDiffLine : String),
};

export const editorTheme: EditorTheme = {
  borderColor: dim,
  selectList: { selectedPrefix: accent, selectedText: accent, description: dim, scrollInfo: dim, noMatch: dim },
};

function paintDiffLine(line: string): string {
  if (/^(diff |index |--- |\+\+\+ |@@)/.test(line)) return dim(line);
  if (line.startsWith("+")) return success(line);
  return line.startsWith("-") ? danger(line) : line;
}
