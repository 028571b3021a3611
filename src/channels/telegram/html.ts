import { type Dialect, renderMarkdown } from "../common/render.ts";

const WORD_JOINER = "\u2060";

function escaped(raw: string): string {
  return raw.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}

const tag = (name: string) => (inner: string) => `<${name}>${inner}</${name}>`;

const HTML: Dialect = {
  // Telegram itself finds mentions in any text but code, and cannot be told not to. An email address is none.
  text: (raw) => escaped(raw).replace(/(?<![a-z0-9])@/gi, `@${WORD_JOINER}`),
  code: (raw) => `<code>${escaped(raw)}</code>`,
  codeBlock: (raw, language) =>
    language
      ? `<pre><code class="language-${escaped(language)}">${escaped(raw)}</code></pre>`
      : `<pre>${escaped(raw)}</pre>`,
  link: (url, label) => `<a href="${escaped(url)}">${label}</a>`,
  bold: tag("b"),
  italic: tag("i"),
  struck: tag("s"),
  quote: tag("blockquote"),
};

/** Markdown in the subset of HTML that Telegram reads. */
export function toHtml(markdown: string): string {
  return renderMarkdown(markdown, HTML);
}

export function mentionOf(user: number, name: string): string {
  return HTML.link(`tg://user?id=${user}`, HTML.text(name));
}
