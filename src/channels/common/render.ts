import type { List, Nodes } from "mdast";
import { isIdentifier, isWebLink, parseMarkdown, plainText, tableText } from "./markdown.ts";

/** A platform's own markup. `text`, `code` and `codeBlock` get raw text and a link a raw address; all else is rendered. */
export interface Dialect {
  text(raw: string): string;
  code(raw: string): string;
  codeBlock(raw: string, language?: string): string;
  link(url: string, label: string): string;
  bold(inner: string): string;
  italic(inner: string): string;
  struck(inner: string): string;
  quote(inner: string): string;
}

/** For a platform with no headings, lists or tables: they become bold lines, bullets and code. */
export function renderMarkdown(markdown: string, dialect: Dialect): string {
  /** No style is nested in itself, which platforms either refuse or read as its end. */
  function render(node: Nodes, within: (keyof Dialect)[]): string {
    const inner = (separator = "", styles = within): string =>
      "children" in node ? node.children.map((child) => render(child, styles)).join(separator) : "";
    const styled = (style: "bold" | "italic" | "struck" | "quote", separator = ""): string => {
      const content = inner(separator, [...within, style]);
      return within.includes(style) || !content.trim() ? content : dialect[style](content);
    };

    switch (node.type) {
      case "root":
        return inner("\n\n");
      case "paragraph":
        return inner();
      case "heading":
        return styled("bold");
      case "strong": {
        const source = markdown.slice(node.position?.start.offset, node.position?.end.offset);
        return isIdentifier(source) ? dialect.code(source) : styled("bold");
      }
      case "emphasis":
        return styled("italic");
      case "delete":
        return styled("struck");
      case "blockquote":
        return styled("quote", "\n\n");
      case "list":
        return node.children.map((item, index) => bullet(node, index) + render(item, within)).join("\n");
      case "listItem":
        return node.children
          .map((child) =>
            child.type === "list" ? render(child, within).replace(/^/gm, "    ") : render(child, within),
          )
          .join("\n");
      case "inlineCode":
        return node.value.trim() ? dialect.code(node.value) : node.value;
      case "code":
        return node.value.trim() ? dialect.codeBlock(node.value, node.lang ?? undefined) : "";
      case "table":
        return dialect.codeBlock(tableText(node));
      case "thematicBreak":
        return "———";
      case "link":
      case "image": {
        if (!isWebLink(node.url)) return dialect.text(plainText(node));
        const label = node.type === "link" ? node.children.map(plainText).join("") : node.alt;
        return dialect.link(node.url, dialect.text(label?.trim() || node.url));
      }
      default:
        return dialect.text(plainText(node));
    }
  }

  // Markup with no words in it would become an empty message, which no platform takes.
  return render(parseMarkdown(markdown), []).trim() || dialect.text(markdown);
}

function bullet(list: List, index: number): string {
  const checked = list.children[index]?.checked;
  if (typeof checked === "boolean") return checked ? "☑ " : "☐ ";
  return list.ordered ? `${(list.start ?? 1) + index}. ` : "• ";
}
